#include "control/source/source.h"

#include "api/names.h"
#include "api/reason.h"
#include "base/log.h"
#include "control/runtime/publish.h"
#include "control/runtime/shards.h"
#include "control/runtime/tenants.h"
#include "control/source/access.h"
#include "io/loop.h"

#define DEFAULT_INTERVAL MINUTE
#define LEAST_INTERVAL ((Millis)100)
#define SILENT_AFTER (2 * SECOND)
#define SIFT_TIMEOUT (10 * SECOND)
#define ANNOTATION_PUSHED "convoy.kumodo.io/push-relayed"

Reconciler *sources_of_kind(const Controller *controller, const SourceKind *kind)
{
    const SourceSet *set = controller->sources;
    while (set->kind != kind)
        set++;
    return set->reconciler;
}

Source *source_find(const Controller *controller, const SourceKind *kind, const char *key)
{
    return map_get(&sources_of_kind(controller, kind)->objects, key);
}

const SourceKind *source_kind_of(const Source *source)
{
    return ((const SourceSet *)source->managed.reconciler->ops)->kind;
}

json_t *source_selector(const Source *source, json_t *declared)
{
    return declared || !source ? declared : source->selector;
}

/* One for all sources, so that a ticket of one that was made again is not taken for a later one. */
static uint64_t last_ticket;

uint64_t source_last_ticket(void)
{
    return last_ticket;
}

uint64_t source_ask(Source *source)
{
    managed_wake(&source->managed);
    return source->asked = ++last_ticket;
}

uint64_t source_ask_after(Source *source, uint64_t ticket)
{
    if (source->answered > ticket)
        return source->answered;
    return source->asked > ticket ? source->asked : source_ask(source);
}

void source_note_push(Source *source)
{
    const Controller *controller = source->managed.controller;
    source->owes_relay = shard_set_size(controller->held) < controller->shard_count;
    source_ask(source);
}

/* If this fails, the others find the commit at their next poll. */
static void relay_push(Source *source, const json_t *object)
{
    char token[17];
    random_hex(token, sizeof token - 1);
    source->owes_relay = false;
    str_assign(&source->push, token);
    AUTO_FREE char *path =
        resource_path(&source_kind_of(source)->resource, json_text(object, "metadata.namespace"),
                      json_text(object, "metadata.name"));
    AUTO_JSON json_t *patch =
        json_pack("{s:{s:{s:s}}}", "metadata", "annotations", ANNOTATION_PUSHED, token);
    KubeRequest request = {"PATCH",
                           path,
                           patch,
                           .content_type = CONTENT_MERGE_PATCH,
                           .accept = ACCEPT_METADATA,
                           .unfenced = true};
    Err err;
    if (!kube_do(source->managed.controller->kube, &request, &err) && err.kind != ERR_CANCELLED)
        log_warn("cannot tell the other replicas of a push to %s: %s", source->managed.key,
                 err.text);
}

bool source_is_resting(const Source *source)
{
    return source->tried_at && clock_steady() < source->tried_at + source->min_interval;
}

bool source_want(Source *source, const char *release_key, json_t *selector)
{
    if (!selector || !source_kind_serving(source_kind_of(source), source->url)->covers)
        return false;
    source->wanted = source->wanted ?: json_object();
    bool is_new = !json_equal(json_object_get(source->wanted, release_key), selector);
    json_object_set(source->wanted, release_key, selector);
    /* A listing that is under way was begun without it. */
    bool covered = source->listing && listing_covers(source->listing, selector);
    return is_new && (!covered || source->is_listing);
}

/* Each once, and in an order that does not depend on the Releases. */
static json_t *wanted_selectors(Source *source)
{
    AUTO_JSON json_t *distinct = json_object();
    AUTO_STRLIST StrList texts = {0};
    AUTO_JSON json_t *before = TAKE(source->wanted);
    source->wanted = before ? json_object() : NULL;
    REFERRERS_EACH (&source->managed, user) {
        json_t *selector = json_object_get(before, user->from->key);
        if (!selector)
            continue;
        json_object_set(source->wanted, user->from->key, selector);
        AUTO_FREE char *text = json_to_text(selector);
        if (!json_object_get(distinct, text))
            strlist_add(&texts, text);
        json_object_set(distinct, text, selector);
    }
    strlist_sort(&texts);
    json_t *selectors = texts.count ? json_array() : NULL;
    for (size_t i = 0; i < texts.count; i++)
        json_array_append(selectors, json_object_get(distinct, texts.items[i]));
    return selectors;
}

void source_add_reader(Source *source, const char *release_key)
{
    source->readers = source->readers ?: json_object();
    json_object_set_new(source->readers, release_key, json_true());
}

static void tell_releases(Source *source, bool news)
{
    managed_notify(&source->managed, news ? NOTICE_CONTENT : NOTICE_STATE);
    if (news)
        json_decref(TAKE(source->readers));
}

/* Says whether they have changed. */
static bool read_allowed_namespaces(Source *source, const json_t *object)
{
    const json_t *names = json_at(object, "spec.allowedNamespaces");
    AUTO_STRLIST StrList before = source->allowed_namespaces;
    bool changed = before.count != json_array_size(names);
    source->allowed_namespaces = (StrList){0};
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = str_or(json_string_value(json_array_get(names, i)), "");
        changed = changed || !str_eq(before.items[i], name);
        strlist_add(&source->allowed_namespaces, name);
    }
    return changed;
}

/* Likewise. It has the name that it has in a Release. */
static bool read_selector(Source *source, const json_t *object)
{
    const char *key = strrchr(source_kind_of(source)->selector_path, '.') + 1;
    AUTO_JSON json_t *before = source->selector;
    source->selector = json_incref(json_at(json_at(object, "spec"), key));
    return before != source->selector && !json_equal(before, source->selector);
}

static void forget_access(Source *source)
{
    remote_free(&source->remote);
    listing_unref(TAKE(source->listing));
}

static void source_forget(Source *source)
{
    forget_access(source);
    free(TAKE(source->failure));
    source->tried_at = 0;
    source->epoch++;
    managed_wake(&source->managed);
}

void sources_forget(const Controller *controller)
{
    SOURCE_SETS_EACH (controller, set)
        MAP_EACH (&set->reconciler->objects, slot)
            source_forget(slot->value);
}

static void source_changed(Managed *managed, const json_t *object)
{
    Source *source = (Source *)managed;
    const char *request = json_annotation(object, ANNOTATION_SYNC_REQUESTED);
    int64_t generation = json_int(object, "metadata.generation", 0);
    Digest access = source_access_digest(object);
    bool moved = !digest_eq(&access, &source->access);
    if (moved) {
        source->access = access;
        str_assign(&source->url, json_str(object, "spec.url"));
        str_assign(&source->ignore, json_str(object, "spec.ignore"));
        source_forget(source);
    }
    if (!json_at(object, "spec.webhook"))
        free(TAKE(source->webhook_secret));
    Err err;
    duration_at(object, "spec.minSyncInterval", 0, &source->min_interval, &err);
    if (generation != source->generation || !str_eq(request, source->request) ||
        !str_eq(json_annotation(object, ANNOTATION_PUSHED), source->push))
        source_ask(source);
    str_assign(&source->push, json_annotation(object, ANNOTATION_PUSHED));
    source->generation = generation;
    str_assign(&source->request, request);
    moved |= read_selector(source, object);
    moved |= source->reports_commits != (json_at(object, "spec.commitStatus") != NULL);
    source->reports_commits = json_at(object, "spec.commitStatus");
    if (read_allowed_namespaces(source, object) || moved)
        tell_releases(source, true);
}

/* Several objects may name one repository, and a commit must reach their Releases together. */
static void tell_twins(const Source *source)
{
    if (source->wanted)
        return; /* each lists other names */
    MAP_EACH (&source->managed.reconciler->objects, slot) {
        Source *twin = slot->value;
        if (twin != source && twin->listing && twin->stale_until <= twin->answered &&
            str_eq(twin->url, source->url) && !listing_equal(twin->listing, source->listing)) {
            twin->stale_until = source_ask(twin);
            managed_notify(&twin->managed, NOTICE_STALE);
        }
    }
}

/* A cluster that does not answer leaves the secret as it was. */
static void read_webhook_secret(Source *source, const json_t *object)
{
    char *secret = NULL;
    Err err;
    bool ok = source_read_reference(source->managed.controller, object, "spec.webhook.secretRef",
                                    &resource_secrets, &secret, &err);
    str_assign(&source->webhook_failure, ok ? NULL : err.text);
    if (ok || err.kind == ERR_INPUT) {
        free(source->webhook_secret);
        source->webhook_secret = secret;
    }
}

static void report_silence(void *context)
{
    Source *source = context;
    if (!task_sleep(SILENT_AFTER))
        return;
    source->is_silent = true;
    managed_notify(&source->managed, NOTICE_STATE);
}

static Listing *list_with(Source *source, const Remote *remote, Err *err)
{
    AUTO_JSON json_t *wanted = wanted_selectors(source);
    Remote asked = *remote;
    asked.wanted = wanted;
    source->is_listing = true;
    Task *reporter = task_start(report_silence, source);
    Listing *listing = source_list(source->managed.controller->cache, &asked, source->listing, err);
    task_stop(&reporter);
    source->is_listing = source->is_silent = false;
    return listing;
}

typedef struct {
    Source *source;
    const Remote *remote;
    const Listing *listing;
    Signal done;
} Sifting;

static void run_sift(void *context)
{
    Sifting *sifting = context;
    const SourceSet *set = (const SourceSet *)sifting->source->managed.reconciler->ops;
    set->sift(sifting->source, sifting->remote, sifting->listing);
    signal_notify(&sifting->done);
}

/* False if there was nothing to sift, or nobody to do it. */
static bool sift(Source *source, const Remote *remote, const Listing *listing)
{
    static uint64_t last_sift;
    if (!((const SourceSet *)source->managed.reconciler->ops)->sift || !source->listing ||
        listing_equal(listing, source->listing))
        return false;
    Sifting sifting = {source, remote, .listing = listing};
    source->sifts = ++last_sift;
    source->is_sifting = true;
    Task *task = task_start(run_sift, &sifting);
    signal_wait(&sifting.done, SIFT_TIMEOUT);
    task_stop(&task);
    source->is_sifting = false;
    return true;
}

/* Takes over *remote, if it was read. Says whether the credentials have changed. */
static bool adopt_remote(Source *source, Remote **remote, const Err *err)
{
    if (!*remote) {
        /* What was fetched with a Secret is not to be had once that is gone. */
        bool revoked = err->kind == ERR_INPUT && source->remote;
        if (revoked)
            forget_access(source);
        return revoked;
    }
    Digest before = source->remote ? remote_key(source->remote) : (Digest){""};
    Digest after = remote_key(*remote);
    remote_free(&source->remote);
    source->remote = TAKE(*remote);
    return !digest_eq(&before, &after);
}

static void list_remote(Source *source, const json_t *object, Millis interval)
{
    unsigned epoch = source->epoch;
    uint64_t ticket = source->asked;
    read_webhook_secret(source, object);
    Err err;
    AUTO_REMOTE Remote *remote =
        source_read_remote(source->managed.controller, source_kind_of(source), object, &err);
    Listing *listing = remote ? list_with(source, remote, &err) : NULL;
    bool sifted = listing && sift(source, remote, listing);
    if (epoch != source->epoch || task_cancelled()) {
        listing_unref(listing);
        return;
    }
    bool news = adopt_remote(source, &remote, &err);
    sifted &= !news; /* other signers, say, concern every Release */
    news |=
        listing ? !source->listing || !listing_equal(listing, source->listing) : !source->listing;
    bool recovers_or_fails = !listing != (source->failure != NULL);
    bool was_asked = source->answered != ticket;
    source->answered = ticket;
    source->tried_at = clock_steady();
    source->failures = listing ? 0 : source->failures + 1;
    source->due_in = listing ? interval : backoff_delay(source->failures, SECOND, interval);
    str_assign(&source->failure, listing ? NULL : err.text);
    if (listing) {
        listing_unref(source->listing);
        source->listing = listing;
    }
    if (news && listing)
        tell_twins(source);
    source->tells_of_sifted = sifted;
    if (news || recovers_or_fails || was_asked)
        tell_releases(source, news);
    source->tells_of_sifted = false;
}

void source_list_now(Source *source, const json_t *object)
{
    list_remote(source, object, DEFAULT_INTERVAL);
}

/* How long until the next listing. */
static Millis time_to_listing(const Source *source)
{
    Millis wait = source->asked > source->answered ? 0 : source->due_in;
    return source->tried_at ? source->tried_at + MAX(wait, source->min_interval) - clock_steady()
                            : 0;
}

static bool publish(Source *source, json_t *object, const char *failure, Err *err)
{
    AUTO_JSON json_t *status = status_new(object);
    const json_t *ready = json_condition(object, "Ready");
    bool flips =
        str_eq(json_str(ready, "status"), failure ? "True" : "False") || (!ready && failure);
    const char *reason = failure ? REASON_FETCH_FAILED : REASON_FETCHED;
    AUTO_FREE char *message =
        xasprintf("%s%s%s", str_or(failure, "the source answers"),
                  source->webhook_failure ? "; " : "", str_or(source->webhook_failure, ""));
    status_add_condition(status, object, "Ready", failure ? CONDITION_FALSE : CONDITION_TRUE,
                         reason, message);
    json_set_text(status, "lastHandledSyncAt",
                  source->answered == source->asked
                      ? json_annotation(object, ANNOTATION_SYNC_REQUESTED)
                      : json_str(object, "status.lastHandledSyncAt"));
    json_t *commits = source->commit_status ?: json_at(object, "status.commitStatus");
    if (source->reports_commits && json_object_size(commits))
        json_object_set(status, "commitStatus", commits);
    tenancy_publish(source->managed.controller, status);
    if (!managed_write_status(&source->managed, object, status, err))
        return false;
    if (flips)
        managed_event(&source->managed, object, reason, message);
    return true;
}

static Millis source_reconcile(Managed *managed, json_t *object)
{
    Source *source = (Source *)managed;
    Millis interval;
    Err invalid, err;
    bool valid = duration_at(object, "spec.interval", DEFAULT_INTERVAL, &interval, &invalid);
    if (source->owes_relay)
        relay_push(source, object);
    if (controller_stands_by(managed->controller)) {
        read_webhook_secret(source, object);
        return json_at(object, "spec.webhook") ? clock_now() + MAX(interval, SECOND) : NEVER;
    }
    if (time_to_listing(source) <= 0)
        list_remote(source, object, MAX(interval, LEAST_INTERVAL));
    if (!source->tried_at)
        return NEVER; /* its spec changed meanwhile, which has woken it */
    Millis wait = time_to_listing(source);
    AUTO_FREE char *failure = xstrdup(valid ? source->failure : invalid.text);
    if (!publish(source, object, failure, &err) && err.kind != ERR_CANCELLED) {
        log_warn("%s", err.text);
        wait = MIN(wait, 5 * SECOND);
    }
    return clock_now() + wait;
}

static void source_clear(Managed *managed)
{
    Source *source = (Source *)managed;
    forget_access(source);
    strlist_free(&source->allowed_namespaces);
    json_decref(source->selector);
    json_decref(source->wanted);
    json_decref(source->readers);
    json_decref(source->commit_status);
    free(source->webhook_secret);
    free(source->webhook_failure);
    free(source->url);
    free(source->ignore);
    free(source->failure);
    free(source->request);
    free(source->push);
}

void sources_open(Controller *controller)
{
    size_t count = 0;
    while (source_kinds[count])
        count++;
    controller->sources = xcalloc(count + 1, sizeof(SourceSet));
    for (size_t i = 0; i < count; i++) {
        SourceSet *set = &controller->sources[i];
        set->kind = source_kinds[i];
        set->ops = (KindOps){.resource = &set->kind->resource,
                             .size = sizeof(Source),
                             .workers = set->kind->workers,
                             .changed = source_changed,
                             .reconcile = source_reconcile,
                             .clear = source_clear,
                             .runs_on_standby = true};
        set->reconciler = reconciler_new(&set->ops, controller);
    }
    controller->git_repositories = sources_of_kind(controller, &git_source);
}
