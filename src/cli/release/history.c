#include "cli/flags/command.h"
#include "cli/status/status_view.h"
#include "ops/kube/release.h"

static Gate ask(const Connection *connection, const Subject *subject, const Args *args)
{
    Inventory *inventory = inventory_open(connection->target, subject->namespace, subject->name);
    Gate gate = release_load_inventory(connection, inventory, subject->name);
    AUTO_JSON json_t *history = gate.answer == GATE_GO ? history_list(inventory) : NULL;
    inventory_close(inventory);
    if (history)
        output_result(args_want_json(args), history, status_render_history);
    return gate;
}

const Command release_history_command = {
    .path = "release history",
    .usage = "NAME [flags]",
    .summary = "List the syncs that can be gone back to",
    .description = "List the remembered syncs of a Release, or of what apply deployed, newest "
                   "first; * marks the current one. The number, the render or the revision of each "
                   "can be given to rollback and pin as --to.",
    .examples = "release history web -n shop",
    .name = NAME_REQUIRED,
    .flags = {FLAGS(namespace_flags), FLAGS(timeout_flags), FLAGS(output_flags)},
    .ask = ask,
};
