/* A Sync's life, and its way of speaking to its host. */
#include "sync/hooks.h"

#include "gate/order.h"
#include "io/loop.h"
#include "sync/chart_watch.h"
#include "sync/object/refusal.h"
#include "sync/run.h"

const char *change_name(ChangeType type)
{
    static const char *const names[] = {"created", "updated", "adopted", "repaired", "deleted",
                                        "kept",    "started", "warning", "ran",      "overrode"};
    return names[type];
}

static void take_policy(Sync *sync, const SyncPolicy *policy)
{
    sync->policy = *policy;
    json_incref(policy->health_rules);
    if (sync->purpose == SYNC_REMOVE) {
        sync->policy.prune = sync->policy.removing = true;
        sync->policy.health = false;
    }
}

Sync *sync_alloc(SyncPurpose purpose, Inventory *inventory, const SyncPolicy *policy,
                 const SyncHost *host)
{
    Sync *sync = NEW(Sync);
    sync->purpose = purpose;
    sync->inventory = inventory;
    take_policy(sync, policy);
    sync->restart = policy->one_shot;
    if (host)
        sync->host = *host;
    observe_begin(sync);
    return sync;
}

Sync *sync_new_removal(Inventory *inventory, const json_t *lifecycle, const SyncPolicy *policy,
                       const SyncHost *host)
{
    Sync *sync = sync_alloc(SYNC_REMOVE, inventory, policy, host);
    sync->lifecycle = json_deep_copy(lifecycle);
    return sync;
}

Sync *sync_new_observer(Inventory *inventory, const SyncHost *host)
{
    return sync_alloc(SYNC_OBSERVE, inventory, &(SyncPolicy){.health = true}, host);
}

void sync_free(Sync *sync)
{
    MAY_WAIT();
    if (!sync)
        return;
    task_stop(&sync->explainer);
    hook_deactivate(sync);
    observe_end(sync);
    for (size_t i = 0; i < sync->all.count; i++)
        item_clear(&sync->all.items[i]);
    for (size_t i = 0; i < sync->hook_count; i++)
        item_clear(&sync->hooks[i].item);
    chart_watch_free(sync->chart);
    free(sync->hooks);
    json_decref(sync->lifecycle);
    json_decref(sync->policy.health_rules);
    if (sync->unstored)
        bundle_free(sync->unstored);
    free(sync->unstored);
    buf_free(&sync->packed_bundle);
    free(sync->all.items);
    free(sync->waves);
    free(sync->revision);
    free(sync->namespace);
    json_decref(sync->schedule);
    free(sync->failure);
    map_free(&sync->items_by_key);
    map_free(&sync->spared);
    redactor_free(&sync->redactor);
    free(sync);
}

static int compare_items(const void *left, const void *right)
{
    const Item *a = left, *b = right;
    if (a->rule.number != b->rule.number)
        return a->rule.number < b->rule.number ? -1 : 1;
    if (a->phase != b->phase)
        return a->phase < b->phase ? -1 : 1;
    /* By key, so that the order of files has no say in a sync's id. */
    int by_key = strcmp(a->id->key, b->id->key);
    return by_key ? by_key : (a->position > b->position) - (a->position < b->position);
}

void sync_arrange(Sync *sync)
{
    if (sync->all.count == 0)
        return;
    qsort(sync->all.items, sync->all.count, sizeof(Item), compare_items);
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        if (i == 0 || item->rule.number != item[-1].rule.number)
            *ARRAY_PUSH(sync->waves, sync->wave_count) = (Wave){item->rule, {item, 0}};
        Wave *wave = &sync->waves[sync->wave_count - 1];
        wave_rule_merge(&wave->rule, &item->rule);
        wave->span.count++;
    }
}

Record *sync_record(const Sync *sync)
{
    return &sync->inventory->record;
}

Kube *sync_kube(const Sync *sync)
{
    return sync->inventory->target->kube;
}

bool sync_matches_record(const Sync *sync)
{
    return *sync->id.hex && digest_eq(&sync_record(sync)->run.id, &sync->id);
}

bool sync_is_recorded(const Sync *sync)
{
    return sync_matches_record(sync) && !sync->restart;
}

bool sync_has_health_gate(const Sync *sync)
{
    for (size_t i = 1; i < sync->wave_count; i++)
        if (sync->waves[i].rule.strategy != WAIT_FOR_APPLIED)
            return true;
    return false;
}

static void forget_verdicts(Sync *sync)
{
    sync->failures = 0;
    free(TAKE(sync->failure));
    map_free(&sync->spared);
}

void sync_restart(Sync *sync)
{
    sync->restart = true;
    forget_verdicts(sync);
}

void sync_set_policy(Sync *sync, const SyncPolicy *policy)
{
    SyncPolicy old = sync->policy;
    take_policy(sync, policy);
    if (old.prune != sync->policy.prune || old.skip_hooks != policy->skip_hooks ||
        old.prune_namespaces != policy->prune_namespaces || old.prune_crds != policy->prune_crds)
        forget_verdicts(sync);
    bool had_rules = json_array_size(old.health_rules) > 0,
         has_rules = json_array_size(policy->health_rules) > 0;
    if ((had_rules || has_rules) && !json_equal(old.health_rules, policy->health_rules))
        drop_tracks(sync);
    json_decref(old.health_rules);
}

const json_t *sync_schedule(const Sync *sync)
{
    return sync->schedule;
}

bool sync_is_stored(const Sync *sync)
{
    return sync->stored;
}

const char *sync_revision(const Sync *sync)
{
    return str_or(sync->revision, "");
}

bool sync_renders(const Sync *sync, const char *key)
{
    return map_get(&sync->items_by_key, key) != NULL;
}

const Digest *sync_id(const Sync *sync)
{
    return &sync->id;
}

Millis sync_health_deadline(const Sync *sync, Millis limit)
{
    const Run *run = &sync_record(sync)->run;
    Millis last_wave_at = run->waves_started ? run->waves[run->waves_started - 1].started_at : 0;
    Millis since = run->applied_at ?: last_wave_at;
    return limit && since && !run->healthy_at ? plan_deadline(run, since, limit) : NEVER;
}

static bool world_is_rendered(const void *sync, const Entry *entry)
{
    return !is_stray(sync, entry);
}

static const LiveObject *world_live(const void *sync, const Entry *entry)
{
    return track_find(entry_track(sync, entry), entry->id)
               ?: map_get(&((const Sync *)sync)->unseen, entry->id->key);
}

static bool world_is_wanted(const void *sync, const Entry *entry)
{
    const SyncHost *host = &((const Sync *)sync)->host;
    return host->wanted_by && host->wanted_by(host->context, entry->id->key);
}

World sync_world(const Sync *sync)
{
    return (World){sync, &sync->inventory->owner, world_is_rendered, world_live, world_is_wanted};
}

void sync_wake(const Sync *sync)
{
    if (sync->host.wake)
        sync->host.wake(sync->host.context);
}

void sync_tell(const Sync *sync, ChangeType type, const ObjectId *id, int32_t wave,
               const char *note)
{
    if (!sync->host.changed)
        return;
    ObjectName name = id ? object_name(id) : (ObjectName){""};
    char shown[MESSAGE_SIZE];
    message_format(shown, "%s", str_or(note, ""));
    if (*shown)
        redactor_apply(&sync->redactor, shown);
    const Entry *entry = id ? record_find(sync_record(sync), id) : NULL;
    sync->host.changed(sync->host.context,
                       &(Change){type, id ? name.text : NULL, wave, shown, entry && entry->hook});
}

Gate sync_permit(const Sync *sync, SyncAct act)
{
    bool writes = act == ACT_BEGIN || act == ACT_CONTINUE || act == ACT_REPAIR;
    Gate gate = writes ? chart_watch_gate(sync, act == ACT_BEGIN) : gate_go();
    return gate.answer == GATE_GO && sync->host.permit ? sync->host.permit(sync->host.context, act)
                                                       : gate;
}

/* A cluster that is not there just now, or a webhook or a new CRD's API that is not there yet. */
static bool may_pass(const Err *err)
{
    return err->kind == ERR_FAILED &&
           (err->status == 0 || err->status == HTTP_NOT_FOUND || err->status == HTTP_CONFLICT ||
            err->status == HTTP_TOO_MANY_REQUESTS || err->status >= 500 ||
            refusal_is_too_early(err));
}

Gate sync_failed(Sync *sync, const char *reason, const Err *err)
{
    Gate gate = gate_stop(reason, "%s", err->text);
    Millis longest = sync->policy.one_shot ? 5 * SECOND : 2 * MINUTE;
    gate.look_again = clock_now() + backoff_delay(++sync->failures, 500, longest);
    /* A passing fault fails no run; only a command that has not begun gives up on it. */
    if ((sync->begun || !sync->policy.one_shot) && may_pass(err))
        gate.answer = GATE_WAIT;
    return gate;
}
