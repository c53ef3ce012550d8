/* An UpdateStream's graph as a picture, marked with the versions of its Releases. */
#include "web/dashboard/answers.h"

#include "control/preview/stream.h"
#include "graph/draw/draw.h"
#include "graph/update.h"
#include "io/loop.h"

/* A server's graph can change without a trace in the status. */
#define KEEP_FOR MINUTE

typedef struct {
    StreamPreview *preview;
    char *edition;
    Millis loaded_at; /* steady clock */
} Loaded;

static void loaded_free(Loaded *loaded)
{
    if (!loaded)
        return;
    stream_preview_free(loaded->preview);
    free(loaded->edition);
    free(loaded);
}

void viewer_free_graphs(Viewer *viewer)
{
    MAP_FREE_VALUES(&viewer->graphs, loaded_free);
}

static void forget_old(Viewer *viewer)
{
    MAP_EACH (&viewer->graphs, slot)
        if (clock_steady() - ((Loaded *)slot->value)->loaded_at > KEEP_FOR)
            loaded_free(map_remove(&viewer->graphs, slot->key));
}

/* It may be replaced at any wait. */
static const Graph *graph_of(const Question *question, json_t *stream, Err *err)
{
    const char *uid = json_text(stream, "metadata.uid");
    AUTO_FREE char *edition =
        xasprintf("%lld %s", (long long)json_int(stream, "metadata.generation", 0),
                  json_text(stream, "status.revision"));
    forget_old(question->viewer);
    Loaded *loaded = map_get(&question->viewer->graphs, uid);
    if (loaded && str_eq(loaded->edition, edition))
        return stream_preview_graph(loaded->preview);
    StreamPreview *preview = stream_preview_load(
        question->connection.kube, stream, question->answerer->settings->allow_file_sources, err);
    if (!preview)
        return NULL;
    loaded = NEW(Loaded);
    *loaded = (Loaded){preview, TAKE(edition), clock_steady()};
    loaded_free(map_put(&question->viewer->graphs, uid, loaded));
    return stream_preview_graph(preview);
}

static GraphMark *marks_of(const Graph *graph, const json_t *stream, size_t *count)
{
    GraphMark *marks = NULL;
    *count = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        const char *version = graph->nodes[i].version, *plain = update_version(version);
        const json_t *tally =
            plain ? json_find(json_at(stream, "status.versions"), "version", plain) : NULL;
        int64_t here = json_int(tally, "releases", 0), failed = json_int(tally, "failed", 0);
        if (here > 0)
            *ARRAY_PUSH(marks, *count) = (GraphMark){version, "here", (size_t)here, false};
        if (failed > 0)
            *ARRAY_PUSH(marks, *count) = (GraphMark){version, "failed", (size_t)failed, true};
        if (json_bool(tally, "halted", false))
            *ARRAY_PUSH(marks, *count) = (GraphMark){version, "halted", 0, true};
    }
    return marks;
}

json_t *answer_graph(Question *question, Err *err)
{
    AUTO_JSON json_t *stream = subject_get(question->connection.kube, &question->subject, err);
    const Graph *graph = stream ? graph_of(question, stream, err) : NULL;
    if (!graph)
        return NULL;
    GraphView view = {str_or(json_str(stream, "status.stream"), question->subject.name),
                      .now = clock_now() / SECOND};
    AUTO_FREE GraphMark *marks = marks_of(graph, stream, &view.mark_count);
    view.marks = marks;
    AUTO_BUF Buf svg = {0};
    draw_graph_svg(graph, &view, &svg);
    return json_pack("{ss}", "svg", buf_text(&svg));
}
