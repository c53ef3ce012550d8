/* The sources, graphs and Clusters of a plan. The branch that the commit goes into is listed as if
 * it were there. */
#include "control/plan/proposal.h"

#include "control/fleet/fleet.h"
#include "control/runtime/tenants.h"
#include "io/loop.h"
#include "source/git/local.h"
#include "source/git/refs.h"
#include "source/git/url.h"

#define HEADS "refs/heads/"
#define CONNECT_TIMEOUT (10 * SECOND)

static void unlock(Mutex **mutex)
{
    if (*mutex)
        mutex_unlock(*mutex);
}

/* NULL if the task is cancelled. */
static Mutex *lock(Proposal *proposal, const char *key)
{
    if (!map_get(&proposal->locks, key))
        map_put(&proposal->locks, key, NEW(Mutex));
    Mutex *mutex = map_get(&proposal->locks, key);
    return mutex_lock(mutex, &(Err){0}) ? mutex : NULL;
}

static bool is_proposed(const Proposal *proposal, const Source *source)
{
    AUTO_FREE char *url = git_url_bare(str_or(source->url, ""), strlen(str_or(source->url, "")));
    return source_kind_of(source) == &git_source && str_eq(url, proposal->url);
}

static void move_branch(Proposal *proposal, Source *source)
{
    if (!source->listing || !proposal->branch || !is_proposed(proposal, source))
        return;
    listing_unref(map_put(&proposal->listings, source->managed.key, source->listing));
    source->listing =
        git_refs_with_branch_at(source->listing, proposal->branch, &proposal->revision);
}

static bool is_barred(const Proposal *proposal, Source *source)
{
    AUTO_FREE char *key = key_with_kind(&source->managed);
    const char *why = json_string_value(json_object_get(proposal->barred, key));
    if (why) {
        str_assign(&source->failure, why);
        source->tried_at = clock_steady();
    }
    return why;
}

static void list_source(Proposal *proposal, Source *source, const json_t *selector)
{
    AUTO_FREE char *key = key_with_kind(&source->managed);
    CLEANUP(unlock) Mutex *held = lock(proposal, key);
    bool lacks = selector && source->listing && !listing_covers(source->listing, selector);
    if (!held || is_barred(proposal, source) || (source->tried_at && !lacks))
        return;
    AUTO_JSON json_t *object = managed_object(&source->managed);
    source_list_now(source, object);
    move_branch(proposal, source);
}

void reach_source(Proposal *proposal, Source *source)
{
    if (source)
        list_source(proposal, source, NULL);
}

typedef struct {
    Proposal *proposal;
    const Pass *pass;
    bool is_proposed;
} Reading;

static Source *usable_repository(const Reading *reading, const json_t *ref)
{
    const json_t *object = reading->pass->object;
    AUTO_FREE char *key = reference_key(object, ref);
    Source *source = source_find(reading->proposal->controller, &git_source, key);
    return source && reference_is_allowed(&source->managed, json_text(object, "metadata.namespace"))
               ? source
               : NULL;
}

static bool reach_repository(void *context, const json_t *ref, Err *err UNUSED)
{
    const Reading *reading = context;
    reach_source(reading->proposal, usable_repository(reading, ref));
    return true;
}

static void read_logins(Proposal *proposal, const char *namespace)
{
    AUTO_FREE char *prefix = xasprintf("%s/", namespace);
    SOURCE_SETS_EACH (proposal->controller, set) {
        AUTO_STRLIST StrList keys = map_keys(&set->reconciler->objects);
        for (size_t i = 0; set->kind->serves_charts && i < keys.count; i++) {
            Source *registry = map_get(&set->reconciler->objects, keys.items[i]);
            if (!str_starts(keys.items[i], prefix) || is_barred(proposal, registry))
                continue;
            AUTO_JSON json_t *object = managed_object(&registry->managed);
            idle_read_login(registry, object);
        }
    }
}

bool reach_sources_of(Proposal *proposal, const Pass *pass, Err *err)
{
    Release *release = pass->release;
    Source *source = release_source(release);
    json_t *selector = release_selector(release, pass->object);
    if (source) {
        source_want(source, release->managed.key, selector);
        list_source(proposal, source, selector);
    }
    if (str_eq(json_str(pass->object, "spec.content.helm.dependencyMode"), "resolve"))
        read_logins(proposal, json_text(pass->object, "metadata.namespace"));
    return idle_each_file_source(pass, reach_repository, &(Reading){proposal, .pass = pass}, err);
}

/* First as it is now, so that it is known to change, and its serial is checked. */
static bool load_stream(Proposal *proposal, UpdateStream *stream, const json_t *object)
{
    Source *source = source_find(proposal->controller, &git_source, str_or(stream->source.key, ""));
    reach_source(proposal, source);
    Listing *now = source ? map_get(&proposal->listings, source->managed.key) : NULL;
    if (now)
        update_stream_load_listed(stream, object, now);
    const Stream *before = stream->folder.stream;
    Gate gate = update_stream_load(stream, object);
    if (now && before && gate.answer != GATE_GO)
        proposal_note_problem(proposal, &stream->managed, &gate);
    return now && stream->folder.stream != before;
}

bool reach_stream(Proposal *proposal, UpdateStream *stream)
{
    if (!stream)
        return false;
    AUTO_FREE char *key = key_with_kind(&stream->managed);
    CLEANUP(unlock) Mutex *held = lock(proposal, key);
    AUTO_JSON json_t *object = managed_object(&stream->managed);
    if (held && !json_object_get(proposal->new_graphs, stream->managed.key) &&
        !json_object_get(proposal->barred, key))
        json_object_set_new(proposal->new_graphs, stream->managed.key,
                            json_boolean(load_stream(proposal, stream, object)));
    return json_is_true(json_object_get(proposal->new_graphs, stream->managed.key));
}

typedef struct {
    Cluster *cluster;
    Err err;
    bool is_done;
    Signal done;
} Connecting;

static void connect_cluster(void *context)
{
    Connecting *connecting = context;
    Cluster *cluster = connecting->cluster;
    AUTO_JSON json_t *object = managed_object(&cluster->managed);
    cluster->reachable = cluster_connect(cluster, object, &connecting->err) &&
                         kube_do(connection_kube(cluster->connection),
                                 &(KubeRequest){.path = "/api", .once = true}, &connecting->err);
    connecting->is_done = !task_cancelled();
    signal_notify(&connecting->done);
}

bool reach_cluster(Proposal *proposal, Cluster *cluster, Err *err)
{
    AUTO_FREE char *key = key_with_kind(&cluster->managed);
    CLEANUP(unlock) Mutex *held = lock(proposal, key);
    if (held && cluster->remote && !cluster->reachable && !json_object_get(proposal->barred, key)) {
        Connecting connecting = {.cluster = cluster};
        Task *task = task_start(connect_cluster, &connecting);
        signal_wait(&connecting.done, CONNECT_TIMEOUT);
        task_stop(&task);
        if (!cluster->reachable)
            json_object_set_new(
                proposal->barred, key,
                json_string(connecting.is_done ? connecting.err.text : "it does not answer"));
    }
    const char *why = json_string_value(json_object_get(proposal->barred, key));
    return held ? !why || err_set(err, "Cluster %s: %s", cluster->managed.key, why)
                : err_cancelled(err);
}

static bool same_at(const json_t *a, const json_t *b, const char *path)
{
    return json_at(a, path) == json_at(b, path) || json_equal(json_at(a, path), json_at(b, path));
}

/* Up to its path. */
static bool same_server(const char *a, const char *b)
{
    const char *host = strstr(a, "://");
    size_t len = host ? (size_t)(strchrnul(host + strlen("://"), '/') - a) : strcspn(a, ":");
    return strncmp(a, b, len) == 0 && (a[len] == b[len] || (host && strchr("/", b[len])));
}

static bool login_is_known(const Proposal *proposal, const Managed *source, const json_t *spec)
{
    const char *type = json_str(spec, "auth.type"), *url = json_text(spec, "url"), *key;
    /* Argo CD's Secrets say themselves which URLs they are for. */
    if (!type || str_eq(type, "none") ||
        (str_eq(type, "argocd") && !json_at(spec, "tls") &&
         same_server(str_or(json_str(spec, "auth.argocd.repoURL"), url), url)))
        return true;
    size_t namespace_len = strcspn(source->key, "/") + 1;
    json_t *live;
    json_object_foreach (proposal->live, key, live)
        if (strncmp(strchr(key, '/') + 1, source->key, namespace_len) == 0 &&
            same_server(json_text(live, "url"), url) && same_at(live, spec, "auth") &&
            same_at(live, spec, "tls") && same_at(live, spec, "plainHTTP"))
            return true;
    return false;
}

void reach_check_edit(Proposal *proposal, const Managed *managed, const json_t *before,
                      const json_t *after)
{
    const json_t *spec = json_at(after, "spec");
    const char *why = NULL;
    if (json_at(spec, "url") && !login_is_known(proposal, managed, spec))
        why = "a plan sends no login to a server that the commit has chosen";
    else if (json_at(spec, "cincinnati.tokenRef") && !same_at(before, after, "spec.cincinnati"))
        why = "a plan sends no token to a server that the commit has chosen";
    else if (json_at(spec, "agentless") && !same_at(before, after, "spec.agentless"))
        why = "a plan does not connect in a way that the commit has chosen";
    AUTO_FREE char *key = key_with_kind(managed);
    if (why)
        json_object_set_new(proposal->barred, key, json_string(why));
}

static void add_followed(const Source *source, const json_t *selector, StrList *branches)
{
    CLEANUP(revision_free) Revision revision = {0};
    if (!listing_resolve(source->listing, selector, &revision, &(Err){0}) || !revision.name)
        return;
    AUTO_FREE char *ref = xasprintf(HEADS "%s", revision.name);
    if (listing_find(source->listing, ref) && !strlist_has(branches, revision.name))
        strlist_add(branches, revision.name);
}

static const json_t *object_of(const Proposal *proposal, const Managed *managed)
{
    AUTO_FREE char *key = key_with_kind(managed);
    return json_object_get(json_at(proposal->outlook, "objects"), key);
}

/* The only one that is followed, or else the default one. */
static bool choose_branch(Proposal *proposal, const Source *source, Err *err)
{
    const char *into = proposal->proposed->into, *usual = source->listing->default_branch;
    AUTO_STRLIST StrList followed = {0};
    REFERRERS_EACH (&source->managed, user)
        if (!into && user->from->reconciler == proposal->controller->releases)
            add_followed(source,
                         source_selector(source, json_at(object_of(proposal, user->from),
                                                         git_source.selector_path)),
                         &followed);
    usual = str_starts(usual, HEADS) ? usual + strlen(HEADS) : NULL;
    if (!into && followed.count == 1)
        into = followed.items[0];
    if (!into && usual && (!followed.count || strlist_has(&followed, usual)))
        into = usual;
    if (!into)
        return err_input(err, "it is not clear which branch the commit goes into; give --into");
    AUTO_FREE char *ref = xasprintf(HEADS "%s", into);
    proposal->branch = xstrdup(into);
    if (!proposal->proposed->into && (followed.count != 1 || !str_eq(into, usual)))
        outlook_assume(proposal->outlook, "The commit goes into %s, %s; see --into.", into,
                       followed.count == 0   ? "which no Release follows"
                       : followed.count == 1 ? "the only branch that Releases follow"
                                             : "and Releases follow other branches too");
    return listing_find(source->listing, ref) ||
           err_input(err, "--into: the repository has no branch \"%s\"", into);
}

static bool find_revision(Proposal *proposal, const Source *source, Err *err)
{
    const Proposed *proposed = proposal->proposed;
    SourceCache *cache = proposal->controller->cache;
    if (proposed->folder) {
        AUTO_FREE char *top = local_top(proposed->folder, &(Err){0});
        return local_commit(str_or(top, proposed->folder), source_cache_dir(cache),
                            &proposal->revision, err) ||
               err_wrap(err, "--checkout");
    }
    /* As CI systems and clones name it. */
    static const char *const forms[][2] = {
        {"", "revision"}, {HEADS, "branch"}, {"refs/tags/", "tag"}, {"origin/", "branch"}};
    const char *given = proposed->revision;
    for (size_t i = 0; i < COUNT(forms); i++) {
        if (!str_starts(given, forms[i][0]))
            continue;
        AUTO_JSON json_t *selector = json_pack(
            "{ss}", is_commit_hash(given) ? "commit" : forms[i][1], given + strlen(forms[i][0]));
        if (selector && listing_resolve(source->listing, selector, &proposal->revision, err))
            return true;
    }
    return err_input(
        err,
        "--revision: the repository has no such branch or tag as \"%s\", and that is no "
        "full hash of a commit",
        given);
}

static bool note_reader(void *context, const json_t *ref, Err *err UNUSED)
{
    Reading *reading = context;
    const Source *source = usable_repository(reading, ref);
    reading->is_proposed |= source && is_proposed(reading->proposal, source);
    return true;
}

static void make_readers_due(Proposal *proposal)
{
    const Controller *controller = proposal->controller;
    AUTO_STRLIST StrList streams = map_keys(&controller->update_streams->objects);
    for (size_t i = 0; i < streams.count; i++) {
        UpdateStream *stream = update_stream_find(controller, streams.items[i]);
        const Source *source = source_find(controller, &git_source, str_or(stream->source.key, ""));
        if (source && is_proposed(proposal, source) && reach_stream(proposal, stream))
            REFERRERS_EACH (&stream->managed, user)
                prospect_of(proposal, (Release *)user->from)->is_due = true;
    }
    MAP_EACH (&controller->releases->objects, slot) {
        Release *release = slot->value;
        const Source *source = release_source(release);
        Pass pass = {release, .object = (json_t *)object_of(proposal, &release->managed)};
        Reading reading = {proposal, &pass, source && is_proposed(proposal, source)};
        if (!reading.is_proposed)
            idle_each_file_source(&pass, note_reader, &reading, &(Err){0});
        if (reading.is_proposed && !release->managed.deleting)
            prospect_of(proposal, release)->is_due = true;
    }
    MAP_EACH (&controller->fleets->objects, slot)
        if (json_at(object_of(proposal, slot->value), "spec.generators"))
            json_object_set_new(proposal->due_fleets, slot->key, json_null());
}

bool proposal_fetch_commit(Proposal *proposal, Err *err)
{
    const Proposed *proposed = proposal->proposed;
    AUTO_FREE char *key = xasprintf("%s/%s", proposed->namespace, proposed->source);
    Source *source = source_find(proposal->controller, &git_source, key);
    if (!source)
        return err_input(err, "--source: there is no GitRepository %s", key);
    reach_source(proposal, source);
    if (!source->listing)
        return err_set(err, "GitRepository %s: %s", key, str_or(source->failure, "no answer"));
    proposal->url = git_url_bare(source->url, strlen(source->url));
    if (!find_revision(proposal, source, err))
        return false;
    Checkout *checkout =
        source_checkout(proposal->controller->cache, source->remote, &proposal->revision, err);
    if (!checkout)
        return err_wrap(err, "GitRepository %s", key);
    checkout_release(checkout);
    proposal->source = source;
    return true;
}

bool proposal_place_commit(Proposal *proposal, Err *err)
{
    Source *source = proposal->source;
    if (!choose_branch(proposal, source, err))
        return false;
    move_branch(proposal, source);
    AUTO_JSON json_t *object = managed_object(&source->managed);
    if (!json_at(object, "status"))
        outlook_assume(proposal->outlook,
                       "The controller has no tenants. It has not said so, as "
                       "it has not looked at GitRepository %s.",
                       source->managed.key);
    make_readers_due(proposal);
    return true;
}
