/* Input: releases.json, updates.json and policy.yaml, parted by "|". Or a server's reply. */
#include "graph/draw/draw.h"
#include "graph/model/wariness.h"
#include "graph/reply.h"
#include "graph/review/compare.h"
#include "graph/review/lint.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use_graph(const Graph *graph)
{
    Epoch start = forecast_start(graph, 0);
    AUTO_BUF Buf picture = {0};
    GraphView view = {"title", 0.5, .now = start};
    draw_graph_svg(graph, &view, &picture);
    draw_graph_dot(graph, &view, &picture);
    AUTO_JSON json_t *reply = graph_reply(graph, view.wariness, start);
    AUTO_GRAPH Graph again = {0};
    Err err;
    if (!graph_from_reply(reply, &again, &err))
        abort();
    AUTO_NOTES Notes notes = {0};
    compare_graphs(graph, &again, &notes);
    size_t first = 0;
    ForecastPlan plan = {&first, 1, 3, .start = start, .span = forecast_span(graph, start)};
    if (graph->node_count == 0)
        return;
    AUTO_FORECAST Forecast forecast;
    forecast_run(graph, &plan, &forecast);
    draw_forecast_svg(&forecast, "title", &picture);
}

static void read_as_stream(const char *text, size_t len)
{
    AUTO_STREAM_FILES StreamFiles files = {0};
    for (size_t i = 0, file = 0; i < len && file < STREAM_FILE_COUNT; i++) {
        if (text[i] == '|') {
            file++;
        } else {
            files.present[file] = true;
            buf_add(&files.bytes[file], &text[i], 1);
        }
    }
    Err err;
    AUTO_STREAM Stream *stream = stream_parse(NULL, "data", &files, &err);
    if (!stream)
        return;
    AUTO_NOTES Notes notes = {0};
    compare_streams(stream, stream, 0, &notes);
    if (notes.list)
        abort();
    lint_stream(stream, 0, &notes);
    use_graph(&stream->graphs[stream_first_served(stream)]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    double wariness;
    if (wariness_parse(text, &wariness) && !(wariness >= 0 && wariness <= 1))
        abort();
    read_as_stream((const char *)data, size);
    Err err;
    AUTO_JSON json_t *reply = json_parse(text, strlen(text), &err);
    AUTO_GRAPH Graph graph = {0};
    if (reply && graph_from_reply(reply, &graph, &err))
        use_graph(&graph);
    return 0;
}
