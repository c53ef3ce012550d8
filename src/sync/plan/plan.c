#include "sync/plan/plan.h"

#include "manifest/render.h"

#include <math.h>

enum { MOST_NAMED = 5 };
static const RetryPolicy refused_write_retry = {SECOND, 2 * MINUTE, 2};

static bool is_good(const Run *run)
{
    return run->state == RUN_APPLIED && run->bundle_stored && (run->healthy_at || !run->assessed);
}

static const Run *newest_good(const Record *record, const Digest *except)
{
    for (size_t age = 0; age <= record->history_count; age++) {
        const Run *run = record_run(record, age);
        if (is_good(run) && !(except && digest_eq(&run->id, except)))
            return run;
    }
    return NULL;
}

const Run *plan_fallback(const Record *record)
{
    const Run *good = newest_good(record, NULL);
    /* If this very render has been good, an older one would not be going back but further. */
    return record->run.kind == RUN_SYNC && good && !digest_eq(&good->id, &record->run.id) ? good
                                                                                          : NULL;
}

const Run *plan_previous_good(const Record *record)
{
    size_t age = 0;
    /* Rollbacks in a row go ever further back, and not to and fro. */
    while (age <= record->history_count && record_run(record, age)->kind == RUN_ROLLBACK)
        age++;
    for (; age <= record->history_count; age++) {
        const Run *run = record_run(record, age);
        if (is_good(run) && !digest_eq(&run->id, &record->run.id) &&
            !digest_eq(&run->id, &record->rejected))
            return run;
    }
    return NULL;
}

bool plan_was_applied(const Record *record, const Digest *render)
{
    for (size_t age = 0; age <= record->history_count; age++) {
        const Run *run = record_run(record, age);
        if (digest_eq(&run->id, render) &&
            (run->applied_at || run->repairs_only || run->kind != RUN_SYNC))
            return true;
    }
    return false;
}

Run plan_coming_run(const Record *record, RunKind kind)
{
    const Run *good = plan_previous_good(record);
    return (Run){.kind = kind, .undo_after = good ? good->number : UINT32_MAX};
}

const Run *plan_find_run(const Record *record, const char *ref)
{
    int64_t number = -1;
    if (ref && strlen(ref) < RENDER_REF_DIGITS)
        str_to_int(ref, &number);
    for (size_t age = 0; age <= record->history_count; age++) {
        const Run *run = record_run(record, age);
        if (*run->id.hex && (!ref || run->number == number || str_eq(run->revision, ref) ||
                             (strlen(ref) >= RENDER_REF_DIGITS && str_starts(run->id.hex, ref))))
            return run;
    }
    return NULL;
}

static void note_garbage(Record *record, const BlobRef *bundle)
{
    if (bundle->parts)
        *ARRAY_PUSH(record->garbage, record->garbage_count) = *bundle;
}

static void drop_from_history(Record *record, size_t index)
{
    Run *history = record_history(record);
    note_garbage(record, &history[index].bundle);
    run_clear(&history[index]);
    record->history_count--;
    memmove(&history[index], &history[index + 1], (record->history_count - index) * sizeof(Run));
}

static void retire_current_run(Record *record)
{
    Run *run = &record->run;
    if (!*run->id.hex) {
        note_garbage(record, &run->bundle);
        run_clear(run);
        return;
    }
    run_clear_waves(run);
    run_clear_hooks(run);
    Run *history = record_history(record);
    /* Repeats of one render would crowd the others out. */
    for (size_t i = record->history_count; i-- > 0;)
        if (digest_eq(&history[i].id, &run->id) && (is_good(run) || !is_good(&history[i])))
            drop_from_history(record, i);
    *ARRAY_PUSH(record->history, record->history_count) = *run;
    *run = (Run){0};
}

/* Two runs are kept whatever the limit. A rollback needs the newest good one, and without the
 * rejected one a chart with a random value would be rendered anew, and pass for another. */
static void trim_history(Record *record, size_t keep)
{
    const Run *good = newest_good(record, NULL);
    uint32_t spared = good ? good->number : 0;
    for (size_t i = 0; i < record->history_count && record->history_count >= keep;) {
        const Run *run = record_run(record, record->history_count - i);
        if (run->number == spared || digest_eq(&run->id, &record->rejected))
            i++;
        else
            drop_from_history(record, i);
    }
}

/* What an earlier sync created and saw through stays, even if that sync was never healthy. */
static uint32_t undo_limit(const Record *record, const Run *next)
{
    const Run *last = &record->run;
    if (next->kind == RUN_ROLLBACK) {
        const Run *good = newest_good(record, &last->id);
        return MAX(last->undo_after, good ? good->number : last->number);
    }
    bool repeats = last->kind == RUN_SYNC && digest_eq(&next->id, &last->id);
    return last->state == RUN_APPLIED && !repeats ? last->number : last->undo_after;
}

static void note_rejection(Record *record)
{
    const Run *last = &record->run;
    /* Going further back does not make what the source offers any better. */
    if (last->kind != RUN_SYNC && *record->rejected.hex)
        return;
    record->rejected = last->id;
    free(record->rejection);
    record->rejection =
        last->state == RUN_FAILED
            ? xasprintf("revision %s failed (%s)", str_or(last->revision, ""),
                        str_or(last->message, ""))
            : xasprintf("revision %s was rolled back by hand", str_or(last->revision, ""));
}

void plan_begin(Record *record, Run run, const World *world, const SyncPolicy *policy)
{
    Run *last = &record->run;
    run.undo_after = undo_limit(record, &run);
    if (run.kind == RUN_ROLLBACK)
        note_rejection(record);
    if (run.kind == RUN_SYNC) {
        record->rejected = (Digest){""};
        free(TAKE(record->rejection));
    }
    bool same = *run.id.hex && digest_eq(&run.id, &last->id);
    run.mass_prune_allowed = policy->allow_mass_prune || (same && last->mass_prune_allowed);
    run.number = last->number + 1;
    if (same && last->state == RUN_GOING && last->kind == run.kind) {
        run.number = last->number;
        run.undo_after = last->undo_after;
        run.hook_count = last->hook_count;
        run.hooks = TAKE(last->hooks);
        last->hook_count = 0;
        last->id = (Digest){""};
    }
    retire_current_run(record);
    record->run = run;
    trim_history(record, policy->keep_history ? policy->keep_history : DEFAULT_KEEP_HISTORY);

    MAP_EACH (&record->entries, slot) {
        Entry *entry = slot->value;
        entry->orphaned = !world->is_rendered(world->context, entry);
        entry->deferred &= entry->orphaned;
        /* A Job that failed and has vanished gets another try. */
        if (!entry->orphaned && entry->failed && !world->live(world->context, entry))
            entry->hash = (Digest){""};
    }
}

void plan_set_bundle(Record *record, const BlobRef *bundle, const Digest *inputs)
{
    Run *run = &record->run;
    bool stored = false;
    for (size_t age = 0; age <= record->history_count; age++)
        stored |= record_run(record, age)->bundle_stored &&
                  blob_ref_eq(&record_run(record, age)->bundle, bundle);
    note_garbage(record, &run->bundle);
    run->bundle = *bundle;
    run->inputs = *inputs;
    run->bundle_stored = stored;
}

Entry *plan_intend(Record *record, const ObjectId *id)
{
    Entry *entry = record_ensure(record, id);
    entry->hash = (Digest){""};
    entry->orphaned = false;
    entry->leftover = LEFTOVER_UNKNOWN;
    if (!entry->uid && !entry->since) {
        entry->since = record->run.number;
        entry->adopted = true; /* until the write shows otherwise */
    }
    return entry;
}

void plan_written(Record *record, Entry *entry, const char *uid, bool created)
{
    if (str_eq(entry->uid, uid))
        return;
    /* One that was ours before, and is made again, is as old as it was. */
    if (!entry->uid && !entry->since)
        entry->since = record->run.number;
    entry->adopted = !created;
    str_assign(&entry->uid, uid);
}

void plan_applied(Record *record, Millis now)
{
    record->run.state = RUN_APPLIED;
    record->run.applied_at = now;
    record->installed = true;
}

void plan_fail(Record *record, const char *reason, const char *message, Millis now)
{
    Run *run = &record->run;
    run->state = RUN_FAILED;
    run->failed_at = now;
    str_assign(&run->reason, reason);
    str_assign(&run->message, message);
}

Millis plan_retry_at(const Run *run, const RetryPolicy *policy)
{
    if (!policy->initial && !str_eq(run->reason, REASON_APPLY_FAILED))
        return NEVER;
    policy = policy->initial ? policy : &refused_write_retry;
    double delay = (double)policy->initial * pow(MAX(policy->factor, 1), run->retries);
    return run->failed_at + (Millis)MIN(delay, (double)MAX(policy->max, policy->initial));
}

void plan_retry(Record *record, Millis now)
{
    Run *run = &record->run;
    run->state = RUN_GOING;
    run->retries++;
    run->tried_at = now;
    run->applied_at = 0;
    free(TAKE(run->reason));
    free(TAKE(run->message));
    WaveRecord *last = run->waves_started ? &run->waves[run->waves_started - 1] : NULL;
    if (last && last->completed_at && last->state != WAVE_COMPLETED) {
        free(TAKE(last->message));
        last->state = WAVE_COMPLETED;
        last->started_at = now; /* the next wave's limit runs from here */
    }
    size_t kept = 0;
    for (size_t i = 0; i < run->hook_count; i++) {
        HookRecord *hook = &run->hooks[i];
        if (hook->state == HOOK_FAILED && hook->point != HOOK_SYNC_FAILED)
            hook_record_clear(hook);
        else
            run->hooks[kept++] = *hook;
    }
    run->hook_count = kept;
}

StrayPlan plan_stray(const Run *run, const Entry *entry, const SyncPolicy *policy)
{
    if (run->kind != RUN_ROLLBACK)
        return policy->prune ? STRAY_DELETE : STRAY_LEAVE;
    /* A hook that failed is left to be looked at. */
    if (entry->since <= run->undo_after || entry->hook)
        return STRAY_LEAVE;
    return entry->adopted ? STRAY_RETURN : STRAY_DELETE;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const ObjectId *const *)left)->key, (*(const ObjectId *const *)right)->key);
}

static Gate protected_gate(const ObjectId **ids, size_t count)
{
    qsort(ids, count, sizeof *ids, compare_names);
    AUTO_BUF Buf names = {0};
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++)
        buf_addf(&names, "%s%s", i ? ", " : "", object_name(ids[i]).text);
    if (count > MOST_NAMED)
        buf_addf(&names, " and %zu more, which a diff lists", count - MOST_NAMED);
    return gate_stop(REASON_PRUNE_PROTECTED,
                     "this sync would prune what is annotated prune: never: %s. Put it back in the "
                     "render, or remove the annotation first",
                     buf_text(&names));
}

Gate plan_prune_guard(const Record *record, const World *world, const SyncPolicy *policy)
{
    AUTO_FREE const ObjectId **protected = NULL;
    size_t protected_count = 0, pruned = 0, total = 0;
    MAP_EACH (&record->entries, slot) {
        const Entry *entry = slot->value;
        total += !entry->hook;
        if (!policy->prune || entry->hook || world->is_rendered(world->context, entry))
            continue;
        const LiveObject *live = world->live(world->context, entry);
        const char *why;
        Fate fate = decide_fate(entry, live, world->owner, policy, &why);
        bool is_protected = fate == FATE_KEEP && live->keep == KEEP_PROTECTED;
        if ((fate != FATE_DELETE && !is_protected) || world->is_wanted(world->context, entry))
            continue;
        if (is_protected)
            *ARRAY_PUSH(protected, protected_count) = entry->id;
        else
            pruned += !entry->deferred; /* an earlier sync passed this guard for those */
    }
    if (protected_count)
        return protected_gate(protected, protected_count);
    if (!prune_is_massive(pruned, total) || policy->allow_mass_prune)
        return gate_go();
    return gate_stop(
        REASON_MASS_PRUNE,
        "this sync would prune %zu of %zu objects, which is over half. If that is meant, "
        "give --allow-mass-prune to `convoy %s`",
        pruned, total, policy->one_shot ? "apply" : "release sync");
}
