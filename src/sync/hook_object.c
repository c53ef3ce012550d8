/* The object of one run of one hook: making it, reading its outcome and cleaning it up. */
#include "sync/hooks.h"

#include "io/loop.h"
#include "sync/delete/dependents.h"
#include "sync/observe/observe.h"
#include "sync/run.h"
#include "sync/state/chart_watch.h"
#include "sync/state/hands_off.h"
#include "sync/write/apply.h"

bool hook_runs(const Hook *hook)
{
    return hook->item.phase == PHASE_WORKLOAD;
}

static bool runs_to_an_end(const ObjectId *id)
{
    return health_runs_to_an_end(id->group, id->kind);
}

void hook_deactivate(Sync *sync)
{
    if (!sync->active_hook)
        return;
    task_stop(&sync->explainer);
    sync->explaining = NULL;
    item_clear(sync->active_hook);
    free(TAKE(sync->active_hook));
}

static Item *activate(Sync *sync, const Hook *hook, const HookRecord *record)
{
    if (sync->active_hook && str_contains(sync->active_hook->body, record->token))
        return sync->active_hook;
    hook_deactivate(sync);
    Item *item = NEW(Item);
    *item = hook->item;
    item->id = hook_object_id(hook, record);
    item->position = xstrdup(hook->item.position);
    item->crd = hook_crd(sync, hook);
    AUTO_JSON json_t *object = item_object(&hook->item);
    json_set_text(json_at(object, "metadata"), "name", item->id->name);
    json_set_text(json_at(object, "metadata.annotations"), ANNOTATION_HOOK_RUN, record->token);
    item->body = apply_body(object);
    item->hash = digest_of_text(item->body);
    return sync->active_hook = item;
}

/* What an earlier tool left under this name may go if it is a hook, or has run to its end. */
static bool is_leftover(const Item *item, const json_t *existing)
{
    return object_hook(existing) != HOOK_NONE || json_annotation(existing, ANNOTATION_HOOK_RUN) ||
           (runs_to_an_end(item->id) &&
            health_assess(item->id->group, item->id->kind, existing).final);
}

/* What runs has to be made anew to run again. The rest is if its delete policy says so, but for
 * what would lose more than itself: all objects of a CRD, or a password that the chart will look
 * up. */
static bool is_made_anew(const Sync *sync, const Hook *hook, const json_t *existing)
{
    const Item *item = &hook->item;
    return runs_to_an_end(item->id) ||
           (hook->rule.delete_before && is_leftover(item, existing) &&
            item->phase != PHASE_FOUNDATION && !sync_looks_up(sync, item->id));
}

/* Only an immutable one has no other way to change than to be gone for a moment. */
static bool spare_if_used(Sync *sync, Removal *removal, const json_t *existing, Err *err)
{
    AUTO_DEPENDENTS Dependents dependents = {.sync = sync};
    Use use = {0};
    if (removal->fate == FATE_DELETE && !runs_to_an_end(removal->entry->id) &&
        !json_bool(existing, "immutable", false) && !find_use(&dependents, removal, &use, err))
        return false;
    removal->fate = use.level == USE_NONE ? removal->fate : FATE_KEEP;
    return true;
}

/* What need not run, and may not be deleted, is applied in place. */
static Gate make_room(Sync *sync, const Item *item, Entry *entry, const json_t *existing)
{
    Entry claimed = *entry;
    if (is_leftover(item, existing))
        claimed.uid = (char *)json_text(existing, "metadata.uid");
    Removal removal = {.entry = &claimed};
    Err err;
    Gate gate = gate_go();
    if (!removal_inspect(sync, &removal, &err) || !spare_if_used(sync, &removal, existing, &err) ||
        !removal_delete(sync, &removal, &err))
        gate = sync_failed(sync, REASON_APPLY_FAILED, &err);
    else if (removal.fate == FATE_TERMINATING)
        gate = gate_wait(REASON_WAITING_FOR_DELETION, clock_now() + SECOND,
                         "waits for the earlier %s to be deleted", object_name(item->id).text);
    else if (removal.fate != FATE_GONE && runs_to_an_end(item->id))
        gate = gate_stop(REASON_HOOK_FAILED,
                         "an object of that name exists, and is not deleted: %s", removal.note);
    removal_clear(&removal);
    return gate;
}

static Gate create(Sync *sync, const Hook *hook, Item *item, const HookRecord *record)
{
    Gate gate = check_ownership(sync, (Span){item, 1});
    if (gate.answer != GATE_GO)
        return gate;
    Entry *entry = entry_prepare(sync, item);
    item->repairing = false;
    AUTO_JSON json_t *existing = NULL;
    Err err;
    if (!sync_lock(sync, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    if (!item_read(sync, item, NULL, &existing, &err))
        return sync_failed(sync, REASON_APPLY_FAILED, &err);
    /* We made it, and were stopped before we could note that. */
    if (str_eq(json_annotation(existing, ANNOTATION_HOOK_RUN), record->token)) {
        bool created = hook_runs(hook) || made_by_us_since(existing, record->started_at);
        return item_written(sync, item, existing, created, &err)
                   ? gate
                   : sync_failed(sync, REASON_APPLY_FAILED, &err);
    }
    if (!hook_runs(hook) && object_is_left_alone(item, existing)) {
        sync_tell(sync, CHANGE_KEPT, item->id, item->rule.number,
                  "it is annotated to be left as it is");
        return gate;
    }
    if (existing && is_made_anew(sync, hook, existing) &&
        (gate = make_room(sync, item, entry, existing)).answer != GATE_GO)
        return gate;
    if (!inventory_may_write(sync->inventory, &err) || !apply_item(sync, item, &err))
        return sync_failed(sync, REASON_APPLY_FAILED, &err);
    /* What a hook made stays subject to its delete policy, whichever tool ran that hook. */
    entry->adopted &= !existing || !is_leftover(item, existing);
    return gate;
}

static Gate await_outcome(Sync *sync, const Hook *hook, Item *item, HookRecord *record)
{
    if (object_id_is_crd(item->id))
        return hook_await_established(sync, item);
    /* Helm waits for no other kind, whose controller the chart may yet have to install. */
    if (!hook_runs(hook) || (!hook->rule.needs_health && !runs_to_an_end(item->id)))
        return gate_go();
    if (item_state(sync, item) == STATE_MISSING)
        return gate_stop(REASON_HOOK_FAILED, "it was deleted before its outcome was read");
    SyncHealth health = span_health(sync, (Span){item, 1});
    const LiveObject *live = item_live(item);
    if (health.healthy &&
        (!runs_to_an_end(item->id) || track_has_rule(item->track) || (live && live->final)))
        return gate_go();
    Verdict verdict = item_verdict(sync, item);
    static const char said[] = "failed: "; /* by whoever quotes this */
    if (health.worst.health == HEALTH_DEGRADED && health.worst.final)
        return gate_stop(REASON_HOOK_FAILED, "%s",
                         verdict.message + (str_starts(verdict.message, said) ? strlen(said) : 0));
    Millis limit = plan_deadline(&sync_record(sync)->run, record->started_at, hook->rule.timeout);
    record->timed_out = clock_now() >= limit;
    if (record->timed_out)
        return gate_stop(REASON_HOOK_FAILED, "it did not finish within %s: %s",
                         duration_text(hook->rule.timeout).text, verdict.message);
    return gate_wait(REASON_WAITING_FOR_HOOK, MIN(limit, health.look_again),
                     "waits for the %s hook %s: %s", hook_point_name(record->point), record->object,
                     str_or(verdict.message, "it is running"));
}

Gate hook_drive(Sync *sync, const Hook *hook, HookRecord *record)
{
    Item *item = activate(sync, hook, record);
    Err err;
    item->track = NULL; /* the Sync may have dropped it since the last step */
    if (!observe_span(sync, (Span){item, 1}, &err))
        return sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    if (record->state == HOOK_INTENDED) {
        Gate gate = create(sync, hook, item, record);
        if (gate.answer != GATE_GO)
            return gate;
        record->state = HOOK_RUNNING;
    }
    return await_outcome(sync, hook, item, record);
}

static bool restore_time_to_live(Sync *sync, const Hook *hook, const Entry *entry, Err *err)
{
    AUTO_FREE char *path =
        resource_path(hook->item.resource, entry->id->namespace, entry->id->name);
    path_add_query(&path, "fieldManager", FIELD_MANAGER);
    AUTO_JSON json_t *patch = json_pack("{s:{s:s},s:{s:I}}", "metadata", "uid", entry->uid, "spec",
                                        "ttlSecondsAfterFinished", (json_int_t)hook->time_to_live);
    KubeRequest request = {
        .method = "PATCH", .path = path, .body = patch, .content_type = CONTENT_MERGE_PATCH};
    return kube_do(sync_kube(sync), &request, err) || err->status == HTTP_NOT_FOUND ||
           err->status == HTTP_CONFLICT || err->status == HTTP_UNPROCESSABLE;
}

bool hook_wants_deletion(const Hook *hook, const HookRecord *record)
{
    if (object_id_is_crd(hook->item.id)) /* as in Helm */
        return false;
    /* One that ran out of time must not go on behind a rollback's back. */
    if (record->timed_out)
        return hook->rule.delete_on_success || hook->rule.delete_on_failure;
    return record->state == HOOK_SUCCEEDED ? hook->rule.delete_on_success
                                           : hook->rule.delete_on_failure;
}

bool hook_clean_up(Sync *sync, const Hook *hook, const HookRecord *record, Err *err)
{
    AUTO_FREE ObjectId *id = hook_object_id(hook, record);
    Entry *entry = record_find(sync_record(sync), id);
    if (!entry || !entry->uid || !entry->hook || entry->adopted)
        return true;
    if (!hook_wants_deletion(hook, record))
        return hook->time_to_live < 0 || restore_time_to_live(sync, hook, entry, err);
    Removal removal = {.entry = entry};
    bool ok = removal_inspect(sync, &removal, err) && removal_delete(sync, &removal, err);
    if (ok && removal.fate == FATE_GONE)
        record_remove(sync_record(sync), entry);
    removal_clear(&removal);
    return ok;
}
