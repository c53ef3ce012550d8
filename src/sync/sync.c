/* A Sync's life. */
#include "sync/hooks.h"

#include "sync/observe/observe.h"
#include "sync/run.h"
#include "sync/state/chart_watch.h"
#include "sync/state/holders.h"

static void take_policy(Sync *sync, const SyncPolicy *policy)
{
    sync->policy = *policy;
    json_incref(policy->health_rules);
    json_incref(policy->ignored);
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
    holders_remove(sync);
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
    json_decref(sync->policy.ignored);
    drop_unstored(sync);
    free(sync->all.items);
    free(sync->waves);
    free(sync->revision);
    json_decref(sync->commit);
    free(sync->namespace);
    json_decref(sync->schedule);
    json_decref(sync->namespace_metadata);
    free(sync->failure);
    map_free(&sync->items_by_key);
    map_free(&sync->spared);
    redactor_free(&sync->redactor);
    free(sync);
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
    json_decref(old.ignored);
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

void sync_set_revision(Sync *sync, const char *revision)
{
    str_assign(&sync->revision, revision);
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
