#include "sync/history.h"

#include "sync/plan/plan.h"
#include "sync/store/store.h"

static const char *outcome_of(const Run *run, bool current)
{
    if (run->state == RUN_APPLIED)
        return run->healthy_at ? "Healthy" : "Applied";
    return run->state == RUN_FAILED ? "Failed" : current ? "InProgress" : "Superseded";
}

json_t *history_list(const Inventory *inventory)
{
    const Record *record = &inventory->record;
    json_t *list = json_array();
    for (size_t age = 0; age <= record->history_count; age++) {
        const Run *run = record_run(record, age);
        if (!*run->id.hex)
            continue;
        json_t *entry =
            json_pack("{s:I,s:s#,s:s,s:s,s:b,s:s}", "number", (json_int_t)run->number, "renderRef",
                      run->id.hex, RENDER_REF_DIGITS, "kind", run_kind_name(run->kind), "outcome",
                      outcome_of(run, age == 0), "current", age == 0, "startedAt",
                      time_text(run->started_at).text);
        json_set_text(entry, "revision", run->revision);
        if (run->commit.id)
            json_object_set_new(entry, "commit",
                                json_pack("{ssss*ss*ss*}", "id", run->commit.id, "subject",
                                          run->commit.subject, "author", run->commit.author, "url",
                                          run->commit.url));
        json_set_text(entry, "requestedBy", run->requested_by);
        json_set_text(entry, "override", run->override);
        json_set_text(entry, "approvedBy", run->approved_by);
        json_set_text(entry, "reason", run->reason);
        json_set_text(entry, "message", run->message);
        json_array_append_new(list, entry);
    }
    return list;
}

const Run *history_last(const Inventory *inventory)
{
    return &inventory->record.run;
}

const char *history_revision_at(const Inventory *inventory, Millis instant)
{
    for (size_t age = 0; age <= inventory->record.history_count; age++) {
        const Run *run = record_run(&inventory->record, age);
        if (run->started_at <= instant)
            return run->revision;
    }
    return NULL;
}

static int compare_times(const void *left, const void *right)
{
    Millis a = *(const Millis *)left, b = *(const Millis *)right;
    return (a > b) - (a < b);
}

bool history_sync_time(const Inventory *inventory, SyncTime *out)
{
    enum { MOST_SYNCS = 9 };
    Millis applied[MOST_SYNCS], ready[MOST_SYNCS];
    size_t count = 0;
    for (size_t age = 0; age <= inventory->record.history_count && count < MOST_SYNCS; age++) {
        const Run *run = record_run(&inventory->record, age);
        if (!run->applied_at || run->retries || (run->assessed && !run->healthy_at))
            continue;
        applied[count] = MAX(run->applied_at - run->started_at, 0);
        ready[count] = MAX(run->healthy_at - run->started_at, applied[count]);
        count++;
    }
    if (count == 0)
        return false;
    qsort(applied, count, sizeof *applied, compare_times);
    qsort(ready, count, sizeof *ready, compare_times);
    *out = (SyncTime){applied[(count - 1) / 2], ready[(count - 1) / 2]};
    return true;
}

bool history_answers(const Inventory *inventory, const char *request, bool rollback)
{
    for (size_t age = 0; age <= inventory->record.history_count; age++) {
        const Run *run = record_run(&inventory->record, age);
        if (run->request && (run->kind == RUN_ROLLBACK) == rollback)
            return str_eq(run->request, request);
    }
    return false;
}

bool history_ends_in_rollback(const Inventory *inventory)
{
    return inventory->record.run.kind == RUN_ROLLBACK;
}

const Run *inventory_find_run(Inventory *inventory, const char *ref, Err *err)
{
    if (!inventory_load(inventory, err))
        return NULL;
    const Run *run = plan_find_run(&inventory->record, ref);
    if (inventory->record.run.state == RUN_REMOVING) {
        err_input(err, "%s is being deleted", inventory->release);
        return NULL;
    }
    if (!run)
        err_input(err, "%s has no stored render%s%s; `convoy release history` lists those it has",
                  inventory->release, ref ? " " : "", str_or(ref, ""));
    return run;
}

const Run *inventory_find_rollback(Inventory *inventory, const char *ref, Err *err)
{
    const Run *run = inventory_find_run(inventory, ref, err);
    if (run && !ref && !(run = plan_previous_good(&inventory->record)))
        err_input(err, "%s has no earlier healthy render to roll back to", inventory->release);
    if (!run)
        return NULL;
    if (digest_eq(&run->id, &inventory->record.run.id))
        err_input(err, "%s is at that render already", inventory->release);
    else if (!plan_was_applied(&inventory->record, &run->id))
        err_input(err,
                  "that render of %s was never applied whole, and a rollback would skip its hooks; "
                  "deploy it again, or pin a Release to it",
                  inventory->release);
    else
        return run;
    return NULL;
}

char *history_resolve_rollback(Inventory *inventory, const char *ref, Err *err)
{
    const Run *run = inventory_find_rollback(inventory, ref, err);
    return run ? xstrndup(run->id.hex, RENDER_REF_DIGITS) : NULL;
}

char *history_resolve(Inventory *inventory, const char *ref, Err *err)
{
    const Run *run = inventory_find_run(inventory, ref, err);
    return run ? xstrndup(run->id.hex, RENDER_REF_DIGITS) : NULL;
}

bool history_load_schedule(Inventory *inventory, json_t **out, Err *err)
{
    AUTO_BUNDLE Bundle bundle = {0};
    bool ok = inventory_load(inventory, err) &&
              inventory_load_bundle(inventory, &inventory->record.run, &bundle, err);
    *out = TAKE(bundle.schedule);
    return ok;
}
