#include "sync/hooks.h"

#include "io/loop.h"
#include "sync/observe/kinds.h"
#include "sync/run.h"

/* The hooks that run together. */
typedef struct {
    HookPoint point;
    int64_t from, to; /* for HOOK_SYNC: the weights in [from, to) */
    Span before;      /* what those that need health wait for */
} Group;

static bool is_in_group(const Sync *sync, const Hook *hook, const Group *group)
{
    const Record *record = sync_record(sync);
    return (hook->rule.occasions[group->point] &
            occasion_of(record->run.kind, record->installed)) &&
           (group->point != HOOK_SYNC ||
            (hook->rule.weight >= group->from && hook->rule.weight < group->to));
}

static Gate may_start(Sync *sync, const Hook *hook, const Group *group)
{
    /* In its own wave, Argo CD starts a hook beside the objects and not after them. */
    bool beside = group->point == HOOK_SYNC && hook->rule.weight == group->from;
    if (hook->rule.needs_health && sync->policy.health && !beside) {
        SyncHealth health = span_health(sync, group->before);
        if (sync->policy.one_shot && health.worst.health == HEALTH_DEGRADED && health.worst.final)
            return gate_stop(REASON_WAVE_FAILED, "the %s hook %s is not run: %s",
                             hook_point_name(group->point), object_name(hook->item.id).text,
                             health.worst.message);
        if (health.worst.health > HEALTH_SUSPENDED)
            return gate_wait(REASON_WAITING_FOR_WAVE_HEALTH, health.look_again,
                             "the %s hook %s waits for health: %s", hook_point_name(group->point),
                             object_name(hook->item.id).text, health.worst.message);
    }
    return group->point >= HOOK_SYNC_FAILED ? gate_go() : sync_permit(sync, ACT_WAVE);
}

static HookRecord *add_record(Sync *sync, const Hook *hook, HookPoint point)
{
    Run *run = &sync_record(sync)->run;
    HookRecord *record = ARRAY_PUSH(run->hooks, run->hook_count);
    *record = (HookRecord){.hook = hook->item.hash, .point = point, .started_at = clock_now()};
    random_hex(record->token, sizeof record->token - 1);
    AUTO_FREE ObjectId *id = hook_object_id(hook, record);
    record->object = xstrdup(object_name(id).text);
    sync->inventory->dirty = true;
    return record;
}

static void note_outcome(Sync *sync, const Hook *hook, HookRecord *record, Gate *outcome)
{
    bool failed = outcome->answer == GATE_STOP;
    redactor_apply(&sync->redactor, outcome->message);
    record->state = failed ? HOOK_FAILED : HOOK_SUCCEEDED;
    str_assign(&record->message, failed ? outcome->message : NULL);
    sync->inventory->dirty = true;
    hook_deactivate(sync);
    if (!hook_runs(hook) && !failed)
        return;
    AUTO_FREE ObjectId *id = hook_object_id(hook, record);
    AUTO_FREE char *note = xasprintf("the %s hook %s%s", hook_point_name(record->point),
                                     failed ? "failed: " : "succeeded", outcome->message);
    sync_tell(sync, failed ? CHANGE_WARNING : CHANGE_HOOK_RAN, id, hook->item.rule.number, note);
}

/* The namespace waits for this deletion, and takes no new object. */
static bool has_lost_its_namespace(const Sync *sync, const Gate *outcome)
{
    return sync->purpose == SYNC_REMOVE && str_eq(outcome->reason, REASON_APPLY_FAILED) &&
           str_contains(outcome->message, "because it is being terminated");
}

static void skip_hook(Sync *sync, const Hook *hook, HookRecord *record)
{
    sync_tell(sync, CHANGE_WARNING, hook->item.id, hook->item.rule.number,
              "the hook is skipped, as its namespace is being deleted");
    record->state = HOOK_SUCCEEDED;
    record->cleaned = sync->inventory->dirty = true;
    hook_deactivate(sync);
}

static Gate run_hook(Sync *sync, const Hook *hook, const Group *group)
{
    HookRecord *record = hook_record(sync, hook, group->point);
    /* Charts give an early copy of an object as a hook; once the real one is there, it stays. */
    const Item *regular = map_get(&sync->items_by_key, hook->item.id->key);
    if (!record && regular && item_live(regular))
        return gate_go();
    if (!record) {
        Gate gate = may_start(sync, hook, group);
        if (gate.answer == GATE_GO)
            gate = hook_await_kind(sync, hook);
        if (gate.answer == GATE_GO && group->point < HOOK_POST_SYNC)
            gate = hook_provide_crds(sync, hook);
        if (gate.answer != GATE_GO)
            return gate;
        record = add_record(sync, hook, group->point);
    }
    if (record->state < HOOK_SUCCEEDED) {
        Gate outcome = hook_drive(sync, hook, record);
        bool refused = str_eq(outcome.reason, REASON_APPLY_FAILED) ||
                       str_eq(outcome.reason, REASON_HOOK_FAILED);
        /* A create that was cut short says nothing about the hook, which may be running. */
        if (outcome.answer == GATE_WAIT ||
            (outcome.answer == GATE_STOP && (!refused || task_cancelled())))
            return outcome;
        if (has_lost_its_namespace(sync, &outcome))
            skip_hook(sync, hook, record);
        else
            note_outcome(sync, hook, record, &outcome);
    }
    if (record->state == HOOK_SUCCEEDED || hook->rule.may_fail || group->point == HOOK_SYNC_FAILED)
        return gate_go();
    return gate_stop(REASON_HOOK_FAILED, "the %s hook %s failed: %s", hook_point_name(group->point),
                     record->object, str_or(record->message, ""));
}

/* Only after the whole group, as a later hook may need what an earlier one made. */
static bool clean_up(Sync *sync, const Group *group, Err *err)
{
    bool stored = false;
    for (size_t i = sync->hook_count; i-- > 0;) {
        const Hook *hook = &sync->hooks[i];
        HookRecord *record =
            is_in_group(sync, hook, group) ? hook_record(sync, hook, group->point) : NULL;
        if (!record || record->cleaned || record->state < HOOK_SUCCEEDED ||
            (!hook_wants_deletion(hook, record) && hook->time_to_live < 0))
            continue;
        if ((!stored && !sync_lock(sync, err)) || !hook_clean_up(sync, hook, record, err))
            return false;
        stored = record->cleaned = sync->inventory->dirty = true;
    }
    return true;
}

static Gate run_group(Sync *sync, const Group *group)
{
    Gate gate = gate_go();
    if (sync->policy.skip_hooks || sync_record(sync)->run.repairs_only)
        return gate;
    for (size_t i = 0; i < sync->hook_count && gate.answer == GATE_GO; i++)
        if (is_in_group(sync, &sync->hooks[i], group))
            gate = run_hook(sync, &sync->hooks[i], group);
    bool over = gate.answer == GATE_GO || str_eq(gate.reason, REASON_HOOK_FAILED);
    Err err;
    if (over && !clean_up(sync, group, &err) && gate.answer == GATE_GO)
        return sync_failed(sync, REASON_PRUNE_FAILED, &err);
    return gate;
}

Gate run_hooks(Sync *sync, HookPoint point)
{
    Gate gate = run_group(
        sync, &(Group){.point = point, .before = point == HOOK_POST_SYNC ? sync->all : (Span){0}});
    if (point != HOOK_PRE_SYNC || gate.answer != GATE_GO)
        return gate;
    return run_group(sync, &(Group){HOOK_SYNC, INT64_MIN, sync->waves[0].rule.number, {0}});
}

Gate run_hooks_after_wave(Sync *sync, size_t index)
{
    const Wave *wave = &sync->waves[index];
    int64_t next = index + 1 < sync->wave_count ? wave[1].rule.number : INT64_MAX;
    return run_group(sync, &(Group){HOOK_SYNC, wave->rule.number, next, wave->span});
}

void hooks_prepare_retry(Sync *sync)
{
    for (size_t i = 0; i < sync->hook_count; i++) {
        for (HookPoint point = 0; point < HOOK_SYNC_FAILED; point++) {
            HookRecord *record = hook_record(sync, &sync->hooks[i], point);
            if (record && record->cleaned && !hook_runs(&sync->hooks[i]))
                record->state = HOOK_FAILED;
        }
    }
}
