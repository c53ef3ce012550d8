#include "cli/graph/input.h"
#include "graph/draw/draw.h"
#include "graph/reply.h"

typedef struct {
    Args args;
    GraphChoice graph;
    WarinessFlags wariness;
} Options;

static const Flag flags[] = {
    {"output", 'o', FLAG_CHOICE, ARG(output), "json|dot|svg", "The form of the result", "json"},
    {0},
};

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    Err err;
    AUTO_GRAPH_INPUT GraphInput input = {0};
    double wariness;
    if (!wariness_of_flags(&options->wariness, 0, &wariness, &err) ||
        !graph_input_open(&options->graph, &input, &err))
        return outcome_of_error(&err);
    const Graph *graph = input.graph;
    if (args_want_json(args)) {
        AUTO_JSON json_t *reply =
            graph->reply ? json_incref(graph->reply) : graph_reply(graph, wariness, input.now);
        output_json(reply);
        return OUTCOME_DONE;
    }
    AUTO_BUF Buf picture = {0};
    GraphView view = {.title = input.title, .wariness = wariness, .now = input.now};
    (str_eq(args->output, "svg") ? draw_graph_svg : draw_graph_dot)(graph, &view, &picture);
    output_raw(buf_text(&picture));
    return OUTCOME_DONE;
}

const Command graph_show_command = {
    .path = "graph show",
    .usage = "--data DIR [flags]",
    .summary = "Print or draw the update graph that a client gets",
    .description = "Print the reply that a server would give, or draw it. Without --wariness or "
                   "--node-uuid the client has wariness 0, and sees every edge that is not paused. "
                   "The SVG also shows the edges that the client does not get, and why.",
    .examples = "graph show --data updates --stream stable --basearch x86_64 --wariness 0.5\n"
                "# Draw it as it will be on Tuesday\n"
                "graph show --data updates --stream shop --at 2027-01-12T12:00:00Z -o svg\n"
                "graph show --openshift-graph raw.json --openshift-data graph-data --stream "
                "stable-4.7 -o dot",
    .flags = {FLAGS_AT(graph_source_flags, graph.source), FLAGS_AT(graph_choice_flags, graph),
              FLAGS_AT(graph_wariness_flags, wariness), FLAGS_AT(at_flags, graph.at), FLAGS(flags)},
    .options_size = sizeof(Options),
    .run = run,
};
