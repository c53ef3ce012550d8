/* What a Release says of its updates, and what the others learn from that. */
#include "api/names.h"
#include "control/release/release.h"
#include "control/runtime/publish.h"
#include "control/stream/stream.h"
#include "graph/update.h"
#include "io/loop.h"
#include "sync/history.h"

void release_updates_clear(Updates *updates)
{
    walk_clear(&updates->walk);
    walk_clear(&updates->stream.published);
    json_decref(updates->selector);
    reference_clear(&updates->stream.reference);
    free(updates->chosen);
    free(updates->available);
    free(updates->answer);
}

static bool same_versions(const StrList *a, const StrList *b)
{
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (!str_eq(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

void release_updates_seen(Managed *managed, const json_t *object)
{
    Release *release = (Release *)managed;
    Updates *updates = &release->updates;
    const json_t *ref = json_at(object, "spec.updates.streamRef");
    if (!ref && !updates->stream.reference.key)
        return;
    AUTO_FREE char *old_key = xstrdup(updates->stream.reference.key);
    CLEANUP(walk_clear) Walk old = updates->stream.published;
    AUTO_FREE char *key = ref ? reference_key(object, ref) : NULL;
    reference_set(&updates->stream.reference, managed, managed->controller->update_streams, key);
    updates->stream.cluster = &release->spec.cluster;
    updates->stream.published = (Walk){0};
    walk_read(&updates->stream.published, ref ? json_at(object, "status.updates") : NULL);
    const Walk *walk = &updates->stream.published;
    bool switched = !str_eq(old_key, updates->stream.reference.key);
    bool failures_changed =
        !same_versions(&old.failed, &walk->failed) || (switched && walk->failed.count);
    bool moved = switched || failures_changed || !str_eq(old.version, walk->version);
    /* Another replica's Release tells of a pin or an outage only this way. */
    if (moved || managed->foreign)
        summary_announce(release);
    if (!moved)
        return;
    if (switched)
        update_stream_recount(update_stream_find(managed->controller, old_key), failures_changed);
    update_stream_recount(update_stream_find(managed->controller, updates->stream.reference.key),
                          failures_changed);
}

void release_updates_note_health(Release *release, bool healthy, bool unhealthy)
{
    Walk *walk = &release->updates.walk;
    if (release->updates.phase != UPDATES_PLACED)
        return;
    release_updates_follow(release);
    const Run *last = history_last(release->link.inventory);
    bool proved = last->state == RUN_APPLIED && last->healthy_at;
    /* Until a rollback is through, what is unhealthy is left over from the version that it undoes.
     */
    bool undoing =
        !proved &&
        (history_ends_in_rollback(release->link.inventory) ||
         (walk->failed.count && walk->version &&
          graph_version_compare(walk->failed.items[walk->failed.count - 1], walk->version) > 0));
    if (last->state == RUN_FAILED || (unhealthy && !undoing))
        walk_set_failed(walk, walk->version, true);
    else if (healthy && proved)
        walk_set_failed(walk, walk->version, false);
}

Millis release_updates_due(const Release *release)
{
    const Updates *updates = &release->updates;
    return updates->phase == UPDATES_PLACED && updates->answer ? updates->answer->look_again
                                                               : NEVER;
}

static void add_awaited(json_t *status, Release *release)
{
    const Updates *updates = &release->updates;
    const char *reason = updates->answer->reason;
    const Release *awaited = NULL;
    if (reason_is_about(updates->answer->reason, TOPIC_STAGE))
        releases_of(release)->fleets.version_gate(release, updates->available, true, &awaited);
    if (awaited)
        status_set_waiting(status, resource_releases.kind, awaited->managed.key, NEVER);
    else if (str_eq(reason, REASON_WAITING_FOR_STREAM) && updates->stream.reference.key)
        status_set_waiting(status, resource_update_streams.kind, updates->stream.reference.key,
                           NEVER);
    else
        status_set_waiting(status, NULL, NULL, updates->opens_at);
}

/* What was said last, where this reconcile has not come as far as a decision. */
static void keep_answer(json_t *status, const json_t *object)
{
    json_t *condition = json_condition(object, CONDITION_UP_TO_DATE);
    if (condition && json_at(object, "spec.updates"))
        json_array_append(json_at(status, "conditions"), condition);
}

void release_updates_add_status(Release *release, const json_t *object, bool ready, json_t *status)
{
    const Updates *updates = &release->updates;
    json_t *before = json_at(object, "status.updates");
    if (updates->phase == UPDATES_OFF)
        return;
    if (updates->phase == UPDATES_UNREAD) {
        if (before)
            json_object_set(status, "updates", before);
        keep_answer(status, object);
        return;
    }
    json_t *shown = walk_to_json(&updates->walk);
    json_object_set_new(status, "updates", shown);
    if (updates->phase == UPDATES_LEFT) {
        json_object_del(shown, "target");
        return;
    }
    AUTO_FREE char *wariness = xasprintf("%.6g", updates->wariness);
    json_set_text(shown, "wariness", wariness);
    const Gate *answer = updates->answer;
    json_set_text(shown, "available", answer ? updates->available : json_str(before, "available"));
    if (!answer) {
        keep_answer(status, object);
        return;
    }
    status_add_condition(status, object, CONDITION_UP_TO_DATE,
                         str_eq(answer->reason, REASON_UP_TO_DATE) ? CONDITION_TRUE
                                                                   : CONDITION_FALSE,
                         answer->reason, answer->message);
    if (ready)
        add_awaited(status, release);
}
