#include "cli/graph/input.h"
#include "cli/term/table.h"
#include "graph/draw/draw.h"
#include "graph/model/wording.h"

enum { MOST_CLIENTS = 1000000 };

typedef struct {
    Args args;
    GraphChoice graph;
    GraphClientFlags client;
    Millis span;
    int64_t clients;
} Options;

static const Flag flags[] = {
    {"span", 0, FLAG_DURATION, OPTION(span), "DURATION",
     .help = "How far to look; by default, until the last rollout has ended"},
    {"clients", 0, FLAG_INTEGER, OPTION(clients), "N", "How many clients begin at each --from",
     "1000"},
    {"output", 'o', FLAG_CHOICE, ARG(output), "text|json|svg", "The form of the result", "text"},
    {0},
};

static json_t *series_json(const ForecastSeries *series, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *values = json_array();
        for (size_t j = 0; j < FORECAST_SAMPLES; j++)
            json_array_append_new(values, series[i].values[j] < 0 ? json_null()
                                                                  : json_real(series[i].values[j]));
        json_array_append_new(list,
                              json_pack("{ssso}", "version", series[i].version, "values", values));
    }
    return list;
}

static void print_json(const Forecast *forecast)
{
    json_t *times = json_array();
    for (size_t i = 0; i < FORECAST_SAMPLES; i++)
        json_array_append_new(times, json_string(epoch_text(forecast->times[i]).text));
    AUTO_JSON json_t *result = json_pack(
        "{sososo}", "times", times, "running", series_json(forecast->shares, forecast->share_count),
        "offered", series_json(forecast->levels, forecast->level_count));
    output_json(result);
}

/* "2.2.0 25%, 2.1.0 75%". */
static void add_cell(Table *table, const ForecastSeries *series, size_t count, size_t sample,
                     bool with_zero)
{
    AUTO_BUF Buf cell = {0};
    for (size_t i = count; i-- > 0;) {
        double value = series[i].values[sample];
        if (value != 0 || with_zero)
            buf_addf(&cell, "%s%s %s", cell.len ? ", " : "", series[i].version,
                     value < 0 ? "paused" : percent_text(value).text);
    }
    table_add(table, PLAIN, "%s", str_or(buf_text(&cell), "-"));
}

static void print_table(const Forecast *forecast)
{
    AUTO_TABLE Table table = {0};
    table_heading(&table, "TIME OFFERED RUNNING");
    for (size_t i = 0; i < FORECAST_SAMPLES; i += FORECAST_STRIDE) {
        table_add(&table, PLAIN, "%s", epoch_text(forecast->times[i]).text);
        add_cell(&table, forecast->levels, forecast->level_count, i, true);
        add_cell(&table, forecast->shares, forecast->share_count, i, false);
    }
    AUTO_TEXT Text text = output_text(stdout);
    table_render(&table, &text);
    output_write(stdout, &text);
}

/* from has room for one more than --from names. */
static bool find_origins(const GraphInput *input, const StrList *names, size_t *from, Err *err)
{
    for (size_t i = 0; i < names->count; i++)
        if (!graph_input_node(input, "--from", names->items[i], &from[i], err))
            return false;
    while (names->count == 0 && *from + 1 < input->graph->node_count &&
           input->graph->nodes[*from].out_count == 0)
        ++*from;
    return input->graph->node_count > 0 || err_input(err, "%s has no release", input->title);
}

static Outcome run(const Args *args)
{
    const Options *options = (const Options *)args;
    size_t from_count = MAX(options->client.from.count, 1);
    if (options->clients < 1 || (size_t)options->clients > MOST_CLIENTS / from_count)
        return outcome_of_misuse("--clients: there must be from 1 to %d in all", MOST_CLIENTS);
    if (args_given(args, "span") && options->span < SECOND)
        return outcome_of_misuse("--span: must be at least 1s");
    Err err;
    AUTO_GRAPH_INPUT GraphInput input = {0};
    AUTO_FREE size_t *from = xcalloc(from_count, sizeof *from);
    ForecastPlan plan = {from, from_count, (size_t)options->clients,
                         .hop_time = options->client.hop_time / SECOND};
    if (!graph_input_open(&options->graph, &input, &err) ||
        !graph_input_client(&input, &options->client, &plan.client, &err) ||
        !find_origins(&input, &options->client.from, from, &err))
        return outcome_of_error(&err);
    plan.start = options->graph.at.given ? input.now : forecast_start(input.graph, input.now);
    plan.span = options->span ? options->span / SECOND : forecast_span(input.graph, plan.start);
    AUTO_FORECAST Forecast forecast;
    forecast_run(input.graph, &plan, &forecast);
    if (str_eq(args->output, "svg")) {
        AUTO_BUF Buf picture = {0};
        draw_forecast_svg(&forecast, input.title, &picture);
        output_raw(buf_text(&picture));
    } else {
        (args_want_json(args) ? print_json : print_table)(&forecast);
    }
    return OUTCOME_DONE;
}

const Command graph_simulate_command = {
    .path = "graph simulate",
    .usage = "--data DIR [flags]",
    .summary = "Show a fleet's share of each version over time",
    .description = "Follow clients of evenly spread wariness through the rollouts, if the policy "
                   "stays as it is and every update succeeds. They begin at the oldest release "
                   "that has an update, or in equal parts at each --from. Without --at, time "
                   "begins with the rollout that is under way or due, or else with the last one.",
    .examples = "graph simulate --data updates --stream shop\n"
                "# Plot a fleet whose clients update once a day at most\n"
                "graph simulate --data updates --stream shop --from 1.0.0 --from 2.1.0 --hop-time "
                "24h --span 144h -o svg",
    .flags = {FLAGS_AT(graph_source_flags, graph.source), FLAGS_AT(graph_choice_flags, graph),
              FLAGS_AT(graph_client_flags, client), FLAGS_AT(at_flags, graph.at), FLAGS(flags)},
    .options_size = sizeof(Options),
    .run = run,
};
