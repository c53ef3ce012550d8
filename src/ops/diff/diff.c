#include "ops/diff/diff.h"

bool diff_step_runs_hook(const json_t *step)
{
    return str_eq(json_str(step, "action"), "hook");
}

bool diff_step_removes(const json_t *step)
{
    return str_eq(json_str(step, "action"), "prune") || str_eq(json_str(step, "action"), "keep");
}

bool diff_changes_anything(const json_t *plan)
{
    static const char *const changes[] = {"create", "update", "adopt", "replace", "prune"};
    size_t i;
    const json_t *step;
    json_array_foreach (plan, i, step)
        if (STR_IN(json_str(step, "action"), changes) && !json_bool(step, "hook", false))
            return true;
    return false;
}

static void place_hooks(json_t *plan, const Inventory *inventory)
{
    for (size_t i = 0, front = 0; i < json_array_size(plan); i++) {
        json_t *step = json_array_get(plan, i);
        if (diff_step_removes(step) && inventory_lists_hook(inventory, step)) {
            json_object_set_new(step, "hook", json_true());
            json_set_text(step, "note", str_or(json_str(step, "note"), "left by a hook"));
        } else if (diff_step_runs_hook(step) && str_starts(json_str(step, "note"), "pre")) {
            json_array_insert(plan, front++, step);
            json_array_remove(plan, i + 1);
        }
    }
}

json_t *diff_of_sync(const Connection *connection, const Inventory *inventory, Sync *sync,
                     Gate *gate)
{
    Err err;
    json_t *plan = sync_preview(sync, gate, &err);
    if (!plan || task_cancelled())
        *gate = connection_failure(connection, &err);
    place_hooks(plan, inventory);
    return plan;
}

json_t *diff_of_release(const Connection *connection, const Inventory *inventory, json_t *release,
                        const PreviewOptions *options, Gate *gate)
{
    json_t *plan = release_preview(connection->target, release, options, gate);
    if (task_cancelled())
        *gate = connection_cut_short(connection,
                                     "the source is not fetched, rendered and compared yet");
    place_hooks(plan, inventory);
    return plan;
}
