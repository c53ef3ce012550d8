/* Syncs of stored renders, which need no source. */

#include "sync/history.h"
#include "sync/run.h"

Sync *sync_new_stored(Inventory *inventory, StoredUse use, const char *ref,
                      const SyncPolicy *policy, const SyncHost *host, Err *err)
{
    const Run *run = use == STORED_ROLLBACK ? inventory_find_rollback(inventory, ref, err)
                                            : inventory_find_run(inventory, ref, err);
    if (!run)
        return NULL;
    RunKind kind = use == STORED_ROLLBACK ? RUN_ROLLBACK : use == STORED_PIN ? RUN_PIN : run->kind;
    AUTO_BUNDLE Bundle bundle = {0};
    if (!inventory_load_bundle(inventory, run, &bundle, err))
        return NULL;
    if (!bundle.revision) {
        err_input(err, "the Secrets that held that render of %s are gone", inventory->release);
        return NULL;
    }
    Sync *sync = sync_reopen(inventory, &bundle, policy, host, err);
    if (sync)
        sync->kind = kind;
    return sync;
}

static bool policy_rolls_back(const Sync *sync)
{
    bool unhealthy = str_eq(sync_record(sync)->run.reason, REASON_UNHEALTHY);
    return sync->policy.rollback >=
           (unhealthy ? ROLLBACK_ON_RELEASE_FAILURE : ROLLBACK_ON_WAVE_FAILURE);
}

bool falls_back(const Sync *sync)
{
    return policy_rolls_back(sync) && plan_fallback(sync_record(sync));
}

Sync *sync_fall_back(Sync *sync, Err *err)
{
    const Run *run = &sync_record(sync)->run;
    *err = (Err){0};
    if (!sync->failure_settled || !sync_is_recorded(sync) || run->state != RUN_FAILED ||
        run->kind != RUN_SYNC || !policy_rolls_back(sync))
        return NULL;
    Sync *rollback = NULL;
    if (!falls_back(sync))
        err_input(err, "not rolled back: there is no other healthy render to go to");
    else if (!(rollback = sync_new_stored(sync->inventory, STORED_ROLLBACK, NULL, &sync->policy,
                                          &sync->host, err)))
        err_wrap(err, "revision %s is still deployed, and cannot be rolled back",
                 sync_revision(sync));
    return rollback;
}

void learn_deployed_secrets(Sync *sync)
{
    const Run *run = &sync_record(sync)->run;
    AUTO_BUNDLE Bundle deployed = {0};
    Err err;
    /* A stored render that is damaged must not hold up the one that replaces it. */
    if ((run->masks_values || (*run->inputs.hex && !run->masks_nothing)) &&
        inventory_load_bundle(sync->inventory, run, &deployed, &err))
        redactor_add_all(&sync->redactor, &deployed.secrets);
}
