#include "cli/flags/command.h"
#include "cli/flags/schedule.h"
#include "cli/graph/flags.h"
#include "cli/term/output.h"
#include "source/graph/mirror.h"
#include "source/graph/openshift_folder.h"

static const Flag flags[] = {
    {"out", 0, FLAG_TEXT, OPTION(graph_serve.out), "DIR",
     .help = "The folder to write: a new or empty one, or an earlier export"},
    {0},
};

static bool export(const Options *options, json_t **index, Err *err)
{
    const GraphOptions *given = &options->graph;
    GraphMirror mirror = {0};
    Millis at;
    /* Every client of a mirror gets the same file, so by default only what all may have. */
    if (!wariness_of_flags(options, 1, &mirror.wariness, err) ||
        !instant_of_flags(options, &at, err))
        return false;
    mirror.at = at / SECOND;
    AUTO_GRAPH_FOLDER GraphFolder folder = {0};
    GraphOrigin origin = {.path = given->data, .allowed_signers = given->allowed_signers};
    if (given->data && !graph_folder_load(&folder, &origin, err))
        return false;
    OpenShiftGraph *openshift = NULL;
    if (given->openshift_graph &&
        !(openshift = openshift_load(given->openshift_graph, given->openshift_data, err)))
        return false;
    mirror.streams = &folder;
    mirror.openshift = openshift;
    *index = graph_mirror_write(&mirror, options->graph_serve.out, err);
    openshift_free(openshift);
    return *index != NULL;
}

static Outcome run(const Options *options)
{
    const char *out = options->graph_serve.out, *misuse = graph_inputs_misuse(&options->graph);
    if (misuse || str_empty(out))
        return outcome_of_misuse("%s", misuse ?: "give the folder to write in --out");
    Err err;
    AUTO_JSON json_t *index = NULL;
    if (!export(options, &index, &err))
        return outcome_of_error(&err);
    size_t count = json_array_size(json_at(index, "files"));
    if (options_want_json(options))
        output_json(index);
    else
        output_line("Wrote %zu graph%s to %s, for wariness %g at %s", count, str_plural(count), out,
                    json_number_value(json_at(index, "wariness")), json_text(index, "at"));
    return OUTCOME_DONE;
}

const Command graph_export_command = {
    .path = "graph export",
    .usage = "(--data DIR | --openshift-graph FILE --openshift-data DIR) --out DIR [flags]",
    .summary = "Write every graph as a static file, for a mirror",
    .description = "Write the replies of 'graph serve' as files that any web server can serve. A "
                   "file cannot tell clients apart, so it holds only the updates that are open to "
                   "all, unless --wariness says otherwise. Export again after each change.",
    .examples = "graph export --data streams --out /srv/graphs",
    .flags = {graph_data_flags, graph_signers_flags, graph_openshift_flags, flags,
              graph_wariness_flags, at_flags, output_flags},
    .run = run,
};
