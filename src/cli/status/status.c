#include "ops/status/status.h"
#include "api/names.h"
#include "cli/status/fleet.h"
#include "cli/status/status_view.h"

#define KINDS "release|fleet"

typedef struct {
    Args args;
    bool all_namespaces;
} Options;

static const Flag flags[] = {
    {"all-namespaces", 'A', FLAG_BOOL, OPTION(all_namespaces), .help = "Look in every namespace"},
    {0},
};

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (args->name && options->all_namespaces)
        return outcome_of_misuse("a NAME belongs to one namespace; give -n in place of -A");
    Err err;
    AUTO_CONNECTION Connection connection = {0};
    Subject subject;
    if (!args_connect_to(args, KINDS, &connection, &subject, &err))
        return outcome_of_error(&err);
    if (subject.resource == &resource_fleets)
        return outcome_of_answer(status_show_fleet(&connection, &subject, args_want_json(args)));
    const char *namespace = options->all_namespaces ? NULL : connection.namespace;
    bool incomplete, as_json = args_want_json(args);
    AUTO_JSON json_t *entries = status_list(&connection, namespace, args->name, &incomplete, &err);
    if (!entries)
        return connection_report(&connection, &err);
    const json_t *first = json_array_get(entries, 0);
    if (args->name && !first)
        return outcome_of_answer(gate_not_deployed(args->name, namespace));
    AUTO_TEXT Text out = output_text(stdout);
    if (as_json)
        output_json(args->name ? first : entries);
    else if (args->name)
        status_render_detail(first, &out);
    else if (first)
        status_render_table(entries, !namespace, &out);
    else
        output_line("Nothing is deployed%s%s.", namespace ? " in namespace " : "",
                    str_or(namespace, ""));
    output_write(stdout, &out);
    return incomplete ? OUTCOME_FAILED : OUTCOME_DONE;
}

const Command status_command = {
    .path = "status",
    .usage = "[[fleet/]NAME] [-n NAMESPACE | -A] [flags]",
    .summary = "Show what is deployed, and what it waits for",
    .description = "List the Releases, and what apply has deployed, each with what it is waiting "
                   "for. With NAME, also show its waves and objects. For a Fleet, show its stages, "
                   "and when its rollout is expected to end.",
    .examples = "# Everything in the cluster\n"
                "status -A\n"
                "# One in detail\n"
                "status shop -n shop",
    .name = NAME_OPTIONAL,
    .kinds = KINDS,
    .flags = {FLAGS(namespace_flags), FLAGS(flags), FLAGS(timeout_flags), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
