#include "cli/graph/input.h"
#include "cli/term/table.h"
#include "graph/model/hop.h"
#include "graph/model/wording.h"

typedef struct {
    Args args;
    GraphChoice graph;
    GraphClientFlags client;
    WarinessFlags wariness;
} Options;

static const char *const hold_names[] = {
    [EDGE_ROLLOUT] = "Rollout", [EDGE_THROTTLED] = "Throttled", [EDGE_PAUSED] = "Paused"};

static json_t *ending(const char *reason, json_t *message)
{
    return json_pack("{ssso}", "reason", reason, "message", message);
}

static json_t *describe_hold(const char *target, const EdgeState *state)
{
    const char *colon = state->reason ? ": " : "", *reason = str_or(state->reason, "");
    if (state->hold == EDGE_PAUSED)
        return ending("Paused", json_sprintf("%s is paused%s%s", target, colon, reason));
    return ending(hold_names[state->hold],
                  json_sprintf("%s does not reach this wariness without a change of policy%s%s",
                               target, colon, reason));
}

static json_t *describe_end(const Graph *graph, const GraphRoute *route)
{
    const GraphNode *node = &graph->nodes[route->last];
    const char *target = route->end.to == NO_NODE ? "" : graph->nodes[route->end.to].version;
    switch (route->end.kind) {
    case HOP_WAIT:
        return describe_hold(target, &route->end.state);
    case HOP_EXCLUDED:
        return ending("Excluded", json_sprintf("%s is excluded", target));
    case HOP_CAPPED:
        return ending("Capped", json_sprintf("%s is above --max-version", target));
    case HOP_DEADEND:
        return ending("DeadEnd", json_sprintf("it is a dead end: %s", node->deadend));
    default:
        break;
    }
    for (size_t i = 0; i < node->out_count; i++)
        if (graph->edges[node->out[i]].conditional)
            return ending("Conditional", json_string("only conditional edges lead on"));
    for (size_t i = graph->node_count; --i > route->last;)
        if (graph->nodes[i].in_count > 0 && !graph->nodes[i].deadend)
            return ending("NoEdge", json_sprintf("no edge leads on, though %s is released",
                                                 graph->nodes[i].version));
    return ending("UpToDate", json_string("no newer release is offered"));
}

static json_t *route_json(const Graph *graph, size_t from, const GraphRoute *route, double wariness)
{
    json_t *hops = json_array(), *end = describe_end(graph, route);
    const char *first = graph->nodes[from].version, *version = first;
    for (size_t i = 0; i < route->count; i++) {
        const RouteStep *step = &route->steps[i];
        const GraphNode *node = &graph->nodes[step->to];
        json_t *hop = json_pack("{ssssss}", "from", version, "to", node->version, "at",
                                epoch_text(step->at).text);
        json_set_text(hop, "barrier", node->barrier);
        json_set_text(hop, "waitsFor", hold_names[step->waited.hold]);
        json_array_append_new(hops, hop);
        version = node->version;
    }
    json_set_text(end, "version", version);
    return json_pack("{sssfsbsoso}", "from", first, "wariness", wariness, "automatic",
                     graph->automatic, "hops", hops, "end", end);
}

static void render_route(const json_t *route, Text *out)
{
    AUTO_TABLE Table table = {0};
    const json_t *hops = json_at(route, "hops");
    table_heading(&table, "AT FROM TO NOTE");
    for (size_t i = 0; i < json_array_size(hops); i++) {
        const json_t *hop = json_array_get(hops, i);
        const char *barrier = json_str(hop, "barrier"), *waits = json_str(hop, "waitsFor");
        table_add_fields(&table, hop, "at from");
        table_add(&table, BOLD, "%s", json_text(hop, "to"));
        table_add(&table, PLAIN, "%s%s%s%s",
                  !waits                    ? ""
                  : str_eq(waits, "Paused") ? "waits out a pause"
                                            : "waits for its turn",
                  waits && barrier ? "; " : "", barrier ? "barrier: " : "", str_or(barrier, ""));
    }
    if (json_array_size(hops) > 0)
        table_render(&table, out);
    bool current = str_eq(json_str(route, "end.reason"), "UpToDate");
    text_add(out, current ? GREEN : YELLOW, "With wariness %.6g it %s at %s: %s\n",
             json_number_value(json_at(route, "wariness")),
             json_array_size(hops) ? "ends" : "stays", json_text(route, "end.version"),
             json_text(route, "end.message"));
    if (!json_bool(route, "automatic", true))
        text_add(out, PLAIN,
                 "The stream is not automatic: a Release waits to be asked for each hop.\n");
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    if (options->client.from.count != 1)
        return outcome_of_misuse("--from %s", options->client.from.count ? "is given more than once"
                                                                         : "is missing");
    Err err;
    AUTO_GRAPH_INPUT GraphInput input = {0};
    GraphClient client;
    size_t from;
    if (!graph_input_open(&options->graph, &input, &err) ||
        !graph_input_client(&input, &options->client, &client, &err) ||
        !wariness_of_flags(&options->wariness, 1, &client.wariness, &err) ||
        !graph_input_node(&input, "--from", options->client.from.items[0], &from, &err))
        return outcome_of_error(&err);
    AUTO_GRAPH_ROUTE GraphRoute route =
        graph_follow(input.graph, from, &client, input.now, options->client.hop_time / SECOND);
    AUTO_JSON json_t *result = route_json(input.graph, from, &route, client.wariness);
    output_result(args_want_json(args), result, render_route);
    return OUTCOME_DONE;
}

const Command graph_path_command = {
    .path = "graph path",
    .usage = "--data DIR --from VERSION [flags]",
    .summary = "List one client's updates, and when each comes",
    .description =
        "Follow a client that always takes the newest release open to it, and say why it goes no "
        "further. Without --wariness or --node-uuid it has wariness 1, and is the last to update.",
    .examples =
        "graph path --data updates --stream shop --from 1.0.0\n"
        "# When is it this machine's turn?\n"
        "graph path --data updates --stream stable --basearch x86_64 --from 42.20261214.3.0 "
        "--node-uuid 5f0c2a7d91e34b68a1d7c3e9b2f46a80",
    .flags = {FLAGS_AT(graph_source_flags, graph.source), FLAGS_AT(graph_choice_flags, graph),
              FLAGS_AT(graph_client_flags, client), FLAGS_AT(graph_wariness_flags, wariness),
              FLAGS_AT(at_flags, graph.at), FLAGS(output_flags)},
    .options_size = sizeof(Options),
    .run = run,
};
