#include "graph/model/forecast.h"

enum { DAY = 86400, LONGEST_TICK = 300 * DAY };

/* A pause without an end does not keep the rest of the valve from being looked at. */
static Epoch settles(const Valve *valve)
{
    Valve ended = *valve;
    AUTO_FREE const GraphPause **pauses = xcalloc(valve->pause_count + 1, sizeof(GraphPause *));
    ended.pauses = pauses;
    ended.pause_count = 0;
    for (size_t i = 0; i < valve->pause_count; i++)
        if (valve->pauses[i]->until != NEVER)
            pauses[ended.pause_count++] = valve->pauses[i];
    return valve_settles(&ended);
}

Epoch forecast_start(const Graph *graph, Epoch now)
{
    Epoch earliest_running = NEVER, latest = 0;
    for (size_t i = 0; i < graph->valve_count; i++) {
        const Valve *valve = &graph->valves[i];
        bool running = settles(valve) > now;
        for (size_t j = 0; j < valve->limit_count; j++) {
            Epoch start = valve->limits[j]->start;
            if (start <= 0 || start > LAST_EPOCH)
                continue;
            latest = MAX(latest, start);
            earliest_running = running ? MIN(earliest_running, start) : earliest_running;
        }
    }
    return earliest_running != NEVER ? earliest_running : latest ? latest : now;
}

int64_t forecast_span(const Graph *graph, Epoch start)
{
    static const int ticks[] = {5,    15,   30,    60,    120,   300,   600,   900, 1800,
                                3600, 7200, 10800, 14400, 21600, 28800, 43200, DAY};
    int64_t needed = 0;
    for (size_t i = 0; i < graph->valve_count; i++) {
        Epoch end = settles(&graph->valves[i]);
        needed = end == NEVER ? needed : MAX(needed, end - start);
    }
    if (needed == 0)
        return DAY;
    for (size_t i = 0; i < COUNT(ticks); i++)
        if ((int64_t)ticks[i] * FORECAST_TICKS > needed)
            return (int64_t)ticks[i] * FORECAST_TICKS;
    int64_t tick = (needed / FORECAST_TICKS / DAY + 1) * DAY;
    return MIN(tick, LONGEST_TICK) * FORECAST_TICKS;
}

/* The graph with its open pauses dated. All else is borrowed. */
typedef struct {
    Graph graph;
    GraphPause *pauses;
    const GraphPause **pointers;
} Dated;

static Dated date_pauses(const Graph *graph)
{
    size_t total = 1, used = 0;
    for (size_t i = 0; i < graph->valve_count; i++)
        total += graph->valves[i].pause_count;
    Dated dated = {*graph, xcalloc(total, sizeof(GraphPause)),
                   xcalloc(total, sizeof(GraphPause *))};
    dated.graph.valves = xcalloc(graph->valve_count, sizeof(Valve));
    for (size_t i = 0; i < graph->valve_count; i++) {
        Valve *valve = &dated.graph.valves[i];
        *valve = graph->valves[i];
        valve->pauses = dated.pointers + used;
        for (size_t j = 0; j < valve->pause_count; j++) {
            GraphPause *pause = &dated.pauses[used++];
            *pause = *graph->valves[i].pauses[j];
            if (pause->since != NEVER)
                pause->until = MIN(pause->until, LAST_EPOCH);
            valve->pauses[j] = pause;
        }
    }
    return dated;
}

/* counts has a row of samples for each node. */
static void count_client(const GraphRoute *route, size_t node, const Epoch *times, uint32_t *counts)
{
    for (size_t sample = 0, step = 0; sample < FORECAST_SAMPLES; sample++) {
        while (step < route->count && route->steps[step].at <= times[sample])
            node = route->steps[step++].to;
        counts[node * FORECAST_SAMPLES + sample]++;
    }
}

static void add_shares(const Graph *graph, const ForecastPlan *plan, Forecast *out)
{
    AUTO_FREE uint32_t *counts = xcalloc(graph->node_count + 1, FORECAST_SAMPLES * sizeof *counts);
    GraphClient client = plan->client;
    for (size_t i = 0; i < plan->clients; i++) {
        client.wariness = ((double)i + 0.5) / (double)plan->clients;
        for (size_t j = 0; j < plan->from_count; j++) {
            AUTO_GRAPH_ROUTE GraphRoute route =
                graph_follow(graph, plan->from[j], &client, plan->start, plan->hop_time);
            count_client(&route, plan->from[j], out->times, counts);
        }
    }
    for (size_t i = 0; i < graph->node_count; i++) {
        ForecastSeries series = {.version = graph->nodes[i].version};
        bool run = false;
        for (size_t j = 0; j < FORECAST_SAMPLES; j++) {
            uint32_t count = counts[i * FORECAST_SAMPLES + j];
            series.values[j] = count / (double)(plan->clients * plan->from_count);
            run = run || count;
        }
        if (run)
            *ARRAY_PUSH(out->shares, out->share_count) = series;
    }
}

/* Where the edges into a release differ, the highest of those that are restricted at all. */
static void add_level(const Graph *graph, const GraphNode *node, Forecast *out)
{
    ForecastSeries series = {.version = node->version};
    bool held = false;
    for (size_t i = 0, previous = 0; i < node->in_count; i++) {
        uint32_t valve = graph->edges[node->in[i]].valve;
        if (valve == 0 || valve == previous)
            continue;
        for (size_t j = 0; j < FORECAST_SAMPLES; j++) {
            double level = valve_level(&graph->valves[valve], out->times[j]);
            series.values[j] = previous ? MAX(series.values[j], level) : level;
        }
        previous = valve;
        held = true;
    }
    for (size_t j = 0; held && j < FORECAST_SAMPLES; j++) {
        if (series.values[j] < 1) {
            *ARRAY_PUSH(out->levels, out->level_count) = series;
            return;
        }
    }
}

void forecast_run(const Graph *graph, const ForecastPlan *plan, Forecast *out)
{
    *out = (Forecast){0};
    for (int64_t i = 0; i < FORECAST_SAMPLES; i++)
        out->times[i] = plan->start + plan->span * i / (FORECAST_SAMPLES - 1);
    Dated dated = date_pauses(graph);
    add_shares(&dated.graph, plan, out);
    for (size_t i = 0; i < graph->node_count; i++)
        add_level(&dated.graph, &graph->nodes[i], out);
    free(dated.graph.valves);
    free(dated.pauses);
    free(dated.pointers);
}

void forecast_free(Forecast *forecast)
{
    free(forecast->shares);
    free(forecast->levels);
    *forecast = (Forecast){0};
}
