#include "cli/graph/flags.h"
#include "source/graph/mirror.h"
#include "source/graph/openshift_folder.h"

typedef struct {
    Args args;
    GraphSources source;
    WarinessFlags wariness;
    Moment at;
    const char *out;
} Options;

static const Flag flags[] = {
    {"out", 0, FLAG_TEXT, OPTION(out), "DIR",
     .help = "The folder to write: a new or empty one, or an earlier export"},
    {0},
};

static bool export(const Options *options, json_t **index, Err *err)
{
    const GraphSources *given = &options->source;
    GraphMirror mirror = {.at = moment_or_now(options->at) / SECOND};
    /* Every client of a mirror gets the same file, so by default only what all may have. */
    if (!wariness_of_flags(&options->wariness, 1, &mirror.wariness, err))
        return false;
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
    *index = graph_mirror_write(&mirror, options->out, err);
    openshift_free(openshift);
    return *index != NULL;
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    const char *out = options->out, *misuse = graph_source_misuse(&options->source);
    if (misuse || str_empty(out))
        return outcome_of_misuse("%s", misuse ?: "give the folder to write in --out");
    Err err;
    AUTO_JSON json_t *index = NULL;
    if (!export(options, &index, &err))
        return outcome_of_error(&err);
    size_t count = json_array_size(json_at(index, "files"));
    if (args_want_json(args))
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
    .flags = {FLAGS_AT(graph_source_flags, source), FLAGS(flags),
              FLAGS_AT(graph_wariness_flags, wariness), FLAGS_AT(at_flags, at),
              FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
