/* spec.updates: which version of its source a Release renders. */
#include "api/names.h"
#include "control/cluster/cluster.h"
#include "control/release/release.h"
#include "control/runtime/tenants.h"
#include "control/stream/stream.h"
#include "graph/model/wariness.h"
#include "graph/update.h"
#include "io/loop.h"
#include "sync/history.h"

static json_t *declared_selector(const Release *release, const json_t *object)
{
    return json_at(object, release->spec.source_kind->selector_path);
}

static const char *declared_text(const Release *release, const json_t *object)
{
    return json_str(declared_selector(release, object), release->spec.source_kind->version_key);
}

json_t *release_selector(const Release *release, const json_t *object)
{
    return release->updates.selector
               ?: source_selector(release_source(release), declared_selector(release, object));
}

/* NULL is what the spec says. */
static void select_version(Release *release, const json_t *object, const char *version)
{
    json_t *selector = version ? json_copy(declared_selector(release, object)) : NULL;
    AUTO_FREE char *spelled = xasprintf(
        "%s%s", str_starts(declared_text(release, object), "v") ? "v" : "", str_or(version, ""));
    if (selector)
        json_set_text(selector, release->spec.source_kind->version_key, spelled);
    json_decref(release->updates.selector);
    release->updates.selector = selector;
}

/* A version may reach the graph before the next listing of the source shows it. */
static bool is_listed(const Release *release)
{
    const Source *source = release_source(release);
    CLEANUP(revision_free) Revision revision = {0};
    Err err;
    return !source || !source->listing ||
           listing_resolve(source->listing, release->updates.selector, &revision, &err);
}

static void render_chosen_version(Release *release, const json_t *object)
{
    Updates *updates = &release->updates;
    const char *chosen = updates->walk.target ?: updates->walk.version ?: updates->walk.declared;
    select_version(release, object, chosen);
    bool differs = updates->chosen && !str_eq(updates->chosen, chosen);
    str_assign(&updates->chosen, chosen);
    if (!differs || json_at(object, "pin"))
        return;
    /* At once: the next render may be slow to come, and this one must not begin meanwhile. */
    release_set_next(release, NULL);
    release_forget_render(release);
    (is_listed(release) ? release_note_change : release_want_listing)(release);
}

/* trusting: a target that was chosen before a restart is kept until health is known again. */
static Gate health_gate(const Pass *pass, bool trusting)
{
    Release *release = pass->release;
    const Walk *walk = &release->updates.walk;
    if (!pass->policy.health)
        return gate_stop(REASON_NO_HEALTH_ASSESSMENT,
                         "an update needs %s to be healthy, but spec.healthAssessment selects no "
                         "rule set",
                         walk->version);
    Sync *current = release->runs.current;
    bool healthy = current ? !release->runs.rollback && sync_is_recorded(current) &&
                                 history_last(release->link.inventory)->healthy_at &&
                                 sync_health(current).worst.health == HEALTH_HEALTHY
                           : trusting && walk->target && !release->runs.resumed;
    return healthy ? gate_go()
                   : gate_wait(REASON_WAITING_FOR_HEALTH, NEVER,
                               "waits for %s to be healthy before it goes on", walk->version);
}

static Gate ask_others(void *context, const char *version)
{
    Release *release = context;
    UpdateStream *stream =
        update_stream_find(release->managed.controller, release->updates.stream.reference.key);
    Gate gate = update_stream_failure_gate(stream, version);
    const Release *awaited;
    return gate.answer != GATE_GO
               ? gate
               : releases_of(release)->fleets.version_gate(
                     release, version, update_stream_failures(stream, version) > 0, &awaited);
}

/* NULL, with why, unless it has a graph that the Release may use. */
static UpdateStream *usable_stream(const Pass *pass, Gate *why)
{
    const Controller *controller = pass->release->managed.controller;
    const char *key = pass->release->updates.stream.reference.key;
    const char *namespace = json_text(pass->object, "metadata.namespace");
    UpdateStream *stream = update_stream_find(controller, key);
    if (!key)
        *why = gate_wait(REASON_WAITING_FOR_STREAM, NEVER, "its spec has just changed");
    else if (!reference_may_be_used(controller, key, stream ? &stream->managed : NULL, namespace))
        *why = gate_stop(REASON_NOT_ALLOWED,
                         "UpdateStream %s does not exist, or does not list %s in its "
                         "spec.allowedNamespaces",
                         key, namespace);
    else if (!stream || !update_stream_graph(stream))
        *why = gate_wait(REASON_WAITING_FOR_STREAM, NEVER, "waits for UpdateStream %s, which %s",
                         key, stream ? "has no graph" : "does not exist");
    else
        return stream;
    return NULL;
}

static UpdateFacts facts_for(const Pass *pass, const UpdateStream *stream)
{
    Release *release = pass->release;
    const Walk *walk = &release->updates.walk;
    const Graph *graph = update_stream_graph(stream);
    return (UpdateFacts){
        .graph = graph,
        .at = walk->version,
        .declared = walk->declared,
        .max_version = update_version(json_str(pass->object, "spec.updates.maxVersion")),
        .approved = update_version(json_annotation(pass->object, ANNOTATION_UPDATE_TO)),
        .failed = &walk->failed,
        .retry = walk->retry,
        .wariness = release->updates.wariness,
        .automatic = stream->automatic && graph->automatic,
        .health = gate_go(),
        .others = ask_others,
        .context = release};
}

static UpdateStep decide(const Pass *pass, bool trusting)
{
    Release *release = pass->release;
    const Walk *walk = &release->updates.walk;
    UpdateStep step = {.opens_at = NEVER};
    const UpdateStream *stream = usable_stream(pass, &step.gate);
    if (json_at(pass->object, "pin"))
        step.gate = gate_wait(REASON_PINNED, NEVER, "it is pinned until `convoy release unpin`");
    else if (!walk->version)
        step.gate = gate_wait(REASON_NOT_APPLIED, NEVER, "it starts at %s", walk->declared);
    if (!stream || !walk->version || json_at(pass->object, "pin"))
        return step;
    UpdateFacts facts = facts_for(pass, stream);
    facts.health = health_gate(pass, trusting);
    step = update_decide(&facts, clock_now());
    if (stream->trouble)
        message_format(step.gate.message,
                       "%s (by the last good graph; UpdateStream %s is not ready)",
                       step.gate.message, stream->managed.key);
    return step;
}

static void choose(const Pass *pass)
{
    Release *release = pass->release;
    Updates *updates = &release->updates;
    const UpdateStream *stream =
        update_stream_find(release->managed.controller, updates->stream.reference.key);
    /* After a restart its last answer stands until the stream has been read; nothing begins on it.
     */
    bool undecided = stream && !stream->loaded_at && !update_stream_graph(stream) &&
                     !json_at(pass->object, "pin") &&
                     json_condition(pass->object, CONDITION_UP_TO_DATE);
    free(TAKE(updates->answer));
    if (!undecided) {
        UpdateStep step = decide(pass, true);
        bool goes = step.gate.answer == GATE_GO;
        str_assign(&updates->walk.target, goes ? step.version : NULL);
        str_assign(&updates->available, goes ? NULL : step.version);
        updates->opens_at = step.opens_at;
        updates->answer = NEW(Gate);
        *updates->answer = step.gate;
    }
    render_chosen_version(release, pass->object);
}

void release_updates_follow(Release *release)
{
    Walk *walk = &release->updates.walk;
    AUTO_JSON json_t *history = history_list(release->link.inventory);
    /* An inventory that failed to load again says nothing. */
    if (json_array_size(history))
        walk_follow(walk, history);
    /* A version that renders the same objects as the last one is there without a sync. */
    Sync *current = release->runs.current;
    if (current && !sync_is_stored(current) && sync_is_recorded(current))
        walk_arrive(walk, sync_revision(current));
}

/* Reads the walk from the status, and brings it up to date. */
static Gate find_place(Release *release, const json_t *object)
{
    Walk *walk = &release->updates.walk;
    Err err;
    if (!inventory_load(release->link.inventory, &err))
        return gate_wait(REASON_CLUSTER_ERROR, clock_now() + 5 * SECOND, "%s", err.text);
    const char *name = json_str(declared_selector(release, object), "name");
    const json_t *stored = json_at(object, "status.updates");
    /* The versions of another chart mean nothing for this one. */
    walk_read(walk, str_eq(json_str(stored, "name"), name) ? stored : NULL);
    str_assign(&walk->name, name);
    release->updates.phase = UPDATES_PLACED;
    release_updates_follow(release);
    return gate_go();
}

/* spec.updates is gone, and with it the reason why the declared version did not matter. */
static Gate leave(Release *release, const json_t *object)
{
    Updates *updates = &release->updates;
    const Walk *walk = &updates->walk;
    const char *declared = update_version(declared_text(release, object));
    if (updates->chosen && !json_at(object, "pin")) {
        release_set_next(release, NULL);
        release_forget_render(release);
    }
    free(TAKE(updates->chosen));
    select_version(release, object, NULL);
    if (!declared || !walk->version || !str_eq(declared, walk->declared) ||
        graph_version_compare(walk->version, declared) <= 0) {
        updates->phase = UPDATES_OFF;
        return gate_go();
    }
    updates->phase = UPDATES_LEFT;
    return gate_stop(REASON_WOULD_DOWNGRADE,
                     "its updates took it to %s, and without spec.updates it would go back to %s; "
                     "set %s.%s to the version that it should have",
                     walk->version, declared, release->spec.source_kind->selector_path,
                     release->spec.source_kind->version_key);
}

static bool read_wariness(const Release *release, const json_t *object, double *out)
{
    const json_t *given = json_at(object, "spec.updates.wariness");
    if (json_is_number(given))
        *out = json_number_value(given);
    if (given)
        return json_is_number(given) || wariness_parse(json_string_value(given), out);
    const Cluster *cluster = cluster_find(release->managed.controller, release->spec.cluster.key);
    *out = cluster ? wariness_of_id(cluster->managed.uid, strlen(cluster->managed.uid)) : 1;
    return true;
}

static void take_request(Walk *walk, const json_t *object)
{
    const char *request = json_annotation(object, ANNOTATION_UPDATE_REQUESTED);
    const char *version = update_version(json_annotation(object, ANNOTATION_UPDATE_TO));
    if (!request || str_eq(request, walk->request))
        return;
    str_assign(&walk->request, request);
    bool is_retry =
        version && strlist_has(&walk->failed, version) && !str_eq(version, walk->version);
    str_assign(&walk->retry, is_retry ? version : NULL);
}

Gate release_updates_place(Release *release, const json_t *object)
{
    Updates *updates = &release->updates;
    bool wanted = json_at(object, "spec.updates") != NULL;
    if (!wanted && !json_at(object, "status.updates") && !updates->chosen)
        return gate_go();
    Gate gate = find_place(release, object);
    if (gate.answer != GATE_GO)
        return gate;
    if (!wanted)
        return leave(release, object);
    const char *declared = update_version(declared_text(release, object));
    if (!declared || !read_wariness(release, object, &updates->wariness)) {
        updates->phase = UPDATES_UNREAD;
        return declared
                   ? gate_stop(REASON_INVALID, "spec.updates.wariness: not a number from 0 to 1")
                   : gate_stop(REASON_INVALID, "spec.updates needs a whole version at %s.%s",
                               release->spec.source_kind->selector_path,
                               release->spec.source_kind->version_key);
    }
    str_assign(&updates->walk.declared, declared);
    take_request(&updates->walk, object);
    select_version(release, object, updates->walk.target ?: updates->walk.version);
    return gate;
}

void release_updates_choose(const Pass *pass)
{
    if (pass->release->updates.phase != UPDATES_PLACED)
        return;
    release_updates_follow(pass->release);
    choose(pass);
}

void release_updates_observe(const Pass *pass, ReleaseFacts *facts)
{
    const Updates *updates = &pass->release->updates;
    facts->stream = updates->stream.reference.key;
    facts->update_to = updates->walk.target;
    if (updates->phase != UPDATES_PLACED || !facts->update_to)
        return;
    const UpdateStream *stream =
        update_stream_find(pass->release->managed.controller, facts->stream);
    if (stream && !update_stream_is_fresh(stream)) {
        facts->update = UPDATE_UNCONFIRMED;
        return;
    }
    UpdateStep step = decide(pass, false);
    if (step.gate.answer != GATE_GO || !str_eq(step.version, facts->update_to))
        facts->update = UPDATE_WITHDRAWN;
}

static Gate ask_stream(void *stream, const char *version)
{
    return update_stream_failure_gate(stream, version);
}

json_t *release_updates_foresee(const Pass *pass, Millis at, Gate *end)
{
    enum { MOST_DECISIONS = 1000 };
    Release *release = pass->release;
    json_t *path = json_array();
    *end = gate_go();
    bool walks = release->updates.phase == UPDATES_PLACED && release->updates.walk.version;
    UpdateStream *stream = walks ? usable_stream(pass, end) : NULL;
    if (!stream)
        return path;
    UpdateFacts facts = facts_for(pass, stream);
    facts.others = ask_stream; /* the forecast keeps the order of the stages */
    facts.context = stream;
    for (int i = 0; i < MOST_DECISIONS && at != NEVER; i++) {
        UpdateStep step = update_decide(&facts, at);
        *end = step.gate;
        if (step.gate.answer != GATE_GO || !step.version) {
            at = step.gate.look_again > at ? step.gate.look_again : NEVER;
            continue;
        }
        json_array_append_new(
            path, json_pack("{ssss}", "version", step.version, "offeredAt", time_text(at).text));
        facts.at = step.version;
    }
    select_version(release, pass->object,
                   json_str(json_array_get(path, 0), "version") ?: release->updates.walk.version);
    return path;
}
