/* The cache: shares work between callers, and bounds what stays on disk. */
#include "source/fetch.h"

#include "base/log.h"
#include "io/file.h"
#include "source/cache_dir.h"
#include "source/checkout.h"
#include "source/files/trail.h"
#include "source/job.h"
#include "source/kinds.h"
#include "source/login/github_app.h"
#include "source/offline.h"
#include "source/remote/download.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* Of checkouts that nobody holds. */
enum { IDLE_PER_REMOTE = 3, IDLE_IN_ALL = 256 };
#define IDLE_MAX_BYTES (1024 * MIB)

/* The queues of one remote. It exists while somebody is in them. */
typedef struct {
    Digest key;
    size_t users;
    Mutex list_lock, fetch_lock;
    uint64_t lists_started, last_list; /* the number of the last that ended by itself */
    Listing *listing;                  /* its outcome, or NULL and list_error */
    Err list_error;
} Queue;

struct SourceCache {
    CacheDir dir;
    char *temporary; /* the folder around it, if that is ours */
    HttpClient *http;
    Map queues, checkouts, holds;
    json_t *app_tokens;
    uint64_t fetches;
    OfflineFn *refuse;
    void *refuse_context;
    TAILQ_HEAD(, Checkout) idle; /* the last released first */
};

void source_cache_go_offline(SourceCache *cache, OfflineFn *refuse, void *context)
{
    cache->refuse = refuse;
    cache->refuse_context = context;
}

static bool is_online(const SourceCache *cache, const char *url, Err *err)
{
    if (cache->refuse)
        cache->refuse(cache->refuse_context, url, err);
    return !cache->refuse;
}

static const SourceKind *server_kind(const Remote *remote)
{
    return source_kind_serving(remote->kind, remote->url);
}

static Queue *queue_join(SourceCache *cache, const Remote *remote)
{
    Digest key = remote_key(remote);
    if (remote->wanted && server_kind(remote)->covers) {
        AUTO_FREE char *wanted = json_to_text(remote->wanted);
        digest_add_text(&key, wanted);
    }
    Queue *queue = map_get(&cache->queues, key.hex);
    if (!queue) {
        queue = NEW(Queue);
        queue->key = key;
        map_put(&cache->queues, key.hex, queue);
    }
    queue->users++;
    return queue;
}

static void queue_leave(SourceCache *cache, Queue *queue)
{
    if (--queue->users > 0)
        return;
    map_remove(&cache->queues, queue->key.hex);
    listing_unref(queue->listing);
    free(queue);
}

static bool job_begin(SourceCache *cache, const Remote *remote, FetchJob *out, Err *err)
{
    *out = (FetchJob){.remote = remote, .http = cache->http, .holds = &cache->holds};
    if (!is_online(cache, remote->url, err) ||
        !server_kind(remote)->locate(remote, &out->address, err) ||
        !address_add_login(&out->address, remote, err))
        return false;
    out->roots = remote->ca_pem ? download_roots(remote->ca_pem) : NULL;
    if (!github_app_sign_in(out, cache->app_tokens, err))
        return false;
    out->home = cache->dir.path;
    out->scratch = cache_dir_restore(&cache->dir, err) ? dir_make_temp(out->home, err) : NULL;
    return out->scratch != NULL;
}

static void job_failed(SourceCache *cache, const FetchJob *job, Err *err)
{
    /* The address has the login that was sent. */
    remote_redact(&(Remote){.username = job->address.username, .password = job->address.password},
                  err);
    if (err->kind != ERR_CANCELLED)
        github_app_forget(job, cache->app_tokens);
}

static void job_end(FetchJob *job)
{
    if (job->scratch)
        dir_remove(job->scratch);
    free(job->scratch);
    free(job->roots);
    address_free(&job->address);
}

bool source_run_job(SourceCache *cache, const Remote *remote, SourceJobFn *run, void *context,
                    Err *err)
{
    FetchJob job;
    bool began = job_begin(cache, remote, &job, err), ok = began && run(context, &job, err);
    if (!began && err->kind == ERR_INPUT)
        err->kind = ERR_FAILED;
    if (!ok)
        job_failed(cache, &job, err);
    job_end(&job);
    return ok;
}

SourceCache *source_cache_open(const char *dir, Err *err)
{
    AUTO_FREE char *temporary = dir ? NULL : dir_make_temp(NULL, err);
    if (!dir && !temporary)
        return NULL;
    CacheDir own;
    if (!cache_dir_open(dir ?: temporary, &own, err)) {
        if (temporary)
            dir_remove(temporary);
        err_wrap(err, "source cache");
        return NULL;
    }
    SourceCache *cache = NEW(SourceCache);
    cache->dir = own;
    cache->temporary = TAKE(temporary);
    cache->http = http_client_new();
    cache->app_tokens = json_object();
    TAILQ_INIT(&cache->idle);
    return cache;
}

const char *source_cache_dir(SourceCache *cache)
{
    Err left_to_its_user;
    cache_dir_restore(&cache->dir, &left_to_its_user);
    return cache->dir.path;
}

/* It may wait, so the cache must have forgotten it. */
static void checkout_discard(Checkout *checkout)
{
    seal_free(&checkout->seal);
    if (checkout->dir && !checkout->fetched.mount)
        dir_remove(checkout->dir);
    mount_close(checkout->fetched.mount);
    free(checkout->dir);
    strlist_free(&checkout->fleet_files);
    free(checkout);
}

void source_cache_close(SourceCache *cache)
{
    if (!cache)
        return;
    MAP_FREE_VALUES(&cache->checkouts, checkout_discard);
    map_free(&cache->queues);
    download_holds_free(&cache->holds);
    json_decref(cache->app_tokens);
    http_client_free(cache->http);
    cache_dir_close(&cache->dir);
    if (cache->temporary)
        dir_remove(cache->temporary);
    free(cache->temporary);
    free(cache);
}

static Listing *list_now(SourceCache *cache, const Remote *remote, const Listing *previous,
                         Err *err)
{
    CLEANUP(job_end) FetchJob job = {0};
    if (!job_begin(cache, remote, &job, err))
        return NULL;
    Listing *listing = server_kind(remote)->list(&job, previous, err);
    if (listing)
        return listing;
    job_failed(cache, &job, err);
    err_wrap(err, "%s", job.address.shown);
    return NULL;
}

Listing *source_list(SourceCache *cache, const Remote *remote, const Listing *previous, Err *err)
{
    trail_doubt();
    /* The caller's own reference may go while we wait. */
    Listing *known = listing_ref((Listing *)previous), *listing = NULL;
    Queue *queue = queue_join(cache, remote);
    /* A listing that began before we asked may lack the push that made us ask. */
    uint64_t too_early = queue->lists_started;
    if (mutex_lock(&queue->list_lock, err)) {
        if (queue->last_list <= too_early) {
            queue->lists_started++;
            listing_unref(TAKE(queue->listing));
            queue->listing = list_now(cache, remote, known, &queue->list_error);
            bool cancelled = !queue->listing && queue->list_error.kind == ERR_CANCELLED;
            queue->last_list = cancelled ? 0 : queue->lists_started;
        }
        listing = listing_ref(queue->listing);
        if (!listing)
            *err = queue->list_error;
        mutex_unlock(&queue->list_lock);
    }
    queue_leave(cache, queue);
    listing_unref(known);
    return listing;
}

bool source_download(SourceCache *cache, const char *url, size_t limit, Buf *out, Err *err)
{
    trail_doubt();
    Remote remote = {.kind = &helm_source, .url = url};
    CLEANUP(job_end)
    FetchJob job = {.remote = &remote, .http = cache->http, .holds = &cache->holds};
    CLEANUP(http_reply_free) HttpReply reply = {0};
    if (!is_online(cache, url, err) || !address_parse_web(url, &job.address, err))
        return false;
    HttpRequest request = {.url = job.address.url, .limit = limit, .https_only = true};
    if (!download(&job, &job.address, request, &reply, err) || !download_succeeded(&reply, err))
        return err_wrap(err, "%s", job.address.shown);
    buf_add(out, buf_text(&reply.body), reply.body.len);
    return true;
}

static bool seal_checkout(Checkout *checkout, const char *dir, Err *err)
{
    seal_free(&checkout->seal);
    if (!seal_make(dir, &checkout->seal, err))
        return false;
    FileTotal found = checkout->seal.files, written = checkout->fetched.files;
    if (found.count != written.count || found.bytes != written.bytes)
        return err_set(err, "the disk cache holds %zu files of %zu bytes, not %zu of %zu",
                       found.count, found.bytes, written.count, written.bytes);
    return true;
}

/* Gives the path of its top, which the caller frees. */
static char *put_in_place(Checkout *checkout, const char *partial, Err *err)
{
    Mount *mount = checkout->fetched.mount;
    if (mount) {
        mount_attach(mount);
        return xstrdup(mount->root);
    }
    /* Numbered, as a damaged checkout of the same revision may still be held. */
    AUTO_FREE char *whole = xasprintf("%s/%" PRIu64, checkout->cache->dir.path, checkout->number);
    if (rename(partial, whole) == 0 ? seal_checkout(checkout, whole, err)
                                    : err_set(err, "%s: %s", whole, strerror(errno)))
        return TAKE(whole);
    dir_remove(whole);
    return NULL;
}

static void hold(Checkout *checkout)
{
    if (checkout->holders++ == 0)
        TAILQ_REMOVE(&checkout->cache->idle, checkout, idle_link);
}

static void release_held(Checkout **checkout)
{
    checkout_release(*checkout);
}

/* The last one of the same remote that was fetched as a mount, or NULL. */
static Checkout *hold_previous(const Checkout *next)
{
    Checkout *previous = NULL;
    MAP_EACH (&next->cache->checkouts, slot) {
        Checkout *other = slot->value;
        if (other->dir && other->fetched.mount &&
            digest_eq(&other->remote_key, &next->remote_key) &&
            (!previous || other->number > previous->number))
            previous = other;
    }
    if (previous)
        hold(previous);
    return previous;
}

static bool fetch_now(Checkout *checkout, const Remote *remote, const Revision *revision, Err *err)
{
    CLEANUP(job_end) FetchJob job = {0};
    if (!job_begin(checkout->cache, remote, &job, err))
        return false;
    CLEANUP(release_held) Checkout *previous = hold_previous(checkout);
    job.previous = previous ? previous->fetched.mount : NULL;
    checkout->number = ++checkout->cache->fetches;
    AUTO_FREE char *partial = path_join(job.scratch, "tree");
    const SourceKind *kind = source_kind_serving(remote->kind, revision->url ?: remote->url);
    if (!dir_make(partial, err) || !kind->fetch(&job, revision, partial, &checkout->fetched, err)) {
        job_failed(checkout->cache, &job, err);
        return err_wrap(err, "%s: %s", job.address.shown,
                        str_or(revision->label, str_or(revision->id, "")));
    }
    AUTO_FREE char *top = put_in_place(checkout, partial, err);
    strlist_free(&checkout->fleet_files);
    if (top && checkout_list_fleet_files(checkout, top, err))
        checkout->dir = TAKE(top);
    else
        mount_close(TAKE(checkout->fetched.mount));
    return checkout->dir != NULL;
}

static bool fetch_queued(Checkout *checkout, const Remote *remote, const Revision *revision,
                         Err *err)
{
    Queue *queue = queue_join(checkout->cache, remote);
    bool ok = mutex_lock(&queue->fetch_lock, err);
    if (ok) {
        ok = fetch_now(checkout, remote, revision, err);
        mutex_unlock(&queue->fetch_lock);
    }
    queue_leave(checkout->cache, queue);
    return ok;
}

static Checkout *checkout_hold(SourceCache *cache, const Remote *remote, const Revision *revision)
{
    Digest key = remote_key(remote);
    digest_add_text(&key, revision->id);
    digest_add_text(&key, revision->url);
    digest_add_text(&key, revision->sha256);
    Checkout *checkout = map_get(&cache->checkouts, key.hex);
    if (checkout) {
        hold(checkout);
        return checkout;
    }
    checkout = NEW(Checkout);
    *checkout =
        (Checkout){.cache = cache, .key = key, .remote_key = remote_key(remote), .holders = 1};
    map_put(&cache->checkouts, key.hex, checkout);
    return checkout;
}

Checkout *source_checkout(SourceCache *cache, const Remote *remote, const Revision *revision,
                          Err *err)
{
    Checkout *checkout = checkout_hold(cache, remote, revision);
    uint64_t failures_before = checkout->failures;
    if (!checkout->dir && mutex_lock(&checkout->lock, err)) {
        /* Those who waited share the outcome, unless the one who fetched was cancelled. */
        if (!checkout->dir && checkout->failures == failures_before &&
            !fetch_queued(checkout, remote, revision, &checkout->error))
            checkout->failures += checkout->error.kind != ERR_CANCELLED;
        if (!checkout->dir)
            *err = checkout->error;
        mutex_unlock(&checkout->lock);
    }
    if (!checkout->dir) {
        checkout_release(checkout);
        return NULL;
    }
    Trail *trail = trail_current();
    if (trail) {
        *ARRAY_PUSH(trail->checkouts, trail->checkout_count) = checkout;
        checkout->holders++;
    }
    return checkout;
}

void checkout_mark_damaged(Checkout *checkout, const Err *cause)
{
    if (checkout->damaged)
        return;
    log_warn("%s; its revision will be fetched again", cause->text);
    map_remove(&checkout->cache->checkouts, checkout->key.hex);
    checkout->damaged = true;
}

/* The one just released always stays, or a large tree would be fetched for every sync. */
static void evict_idle(SourceCache *cache, const Checkout *released)
{
    size_t count = 1, of_this_remote = 1, bytes = released->fetched.bytes;
    Map evicted = {0};
    for (Checkout *checkout = TAILQ_NEXT(released, idle_link), *next; checkout; checkout = next) {
        next = TAILQ_NEXT(checkout, idle_link);
        bool same_remote = digest_eq(&checkout->remote_key, &released->remote_key);
        if (count == IDLE_IN_ALL || bytes + checkout->fetched.bytes > IDLE_MAX_BYTES ||
            (same_remote && of_this_remote == IDLE_PER_REMOTE)) {
            TAILQ_REMOVE(&cache->idle, checkout, idle_link);
            map_put(&evicted, checkout->key.hex, map_remove(&cache->checkouts, checkout->key.hex));
            continue;
        }
        count++;
        of_this_remote += same_remote;
        bytes += checkout->fetched.bytes;
    }
    MAP_FREE_VALUES(&evicted, checkout_discard);
}

void checkout_release(Checkout *checkout)
{
    MAY_WAIT();
    if (!checkout || --checkout->holders > 0)
        return;
    if (!checkout->dir || checkout->damaged) {
        if (!checkout->damaged)
            map_remove(&checkout->cache->checkouts, checkout->key.hex);
        checkout_discard(checkout);
        return;
    }
    TAILQ_INSERT_HEAD(&checkout->cache->idle, checkout, idle_link);
    evict_idle(checkout->cache, checkout);
}
