#include "control/preview/stream.h"

#include "control/preview/idle_controller.h"
#include "control/stream/stream.h"

/* One of the two. */
struct StreamPreview {
    Stream *folder;
    ServedGraph *served;
};

static bool list_repository(Controller *controller, const json_t *object, Err *err)
{
    const json_t *ref = json_at(object, "spec.gitRepository");
    AUTO_JSON json_t *found = NULL;
    if (ref && !idle_fetch_referent(controller->git_repositories, object, ref, &found, err))
        return false;
    if (found)
        source_list_now((Source *)reconciler_take(controller->git_repositories, found), found);
    return true;
}

static StreamPreview *load(Controller *controller, json_t *object, Err *err)
{
    if (!list_repository(controller, object, err))
        return NULL;
    UpdateStream *stream = (UpdateStream *)reconciler_take(controller->update_streams, object);
    Gate gate = update_stream_load(stream, object);
    if (!update_stream_graph(stream)) {
        err_set(err, "%s", str_or(gate.message, "the stream has no graph"));
        return NULL;
    }
    StreamPreview *preview = NEW(StreamPreview);
    *preview = (StreamPreview){TAKE(stream->folder.stream), TAKE(stream->served)};
    return preview;
}

StreamPreview *stream_preview_load(Kube *kube, json_t *object, bool allow_file_sources, Err *err)
{
    Controller *controller = idle_controller_new(kube, allow_file_sources, err);
    if (!controller)
        return NULL;
    StreamPreview *preview = load(controller, object, err);
    idle_controller_free(controller);
    return preview;
}

const Graph *stream_preview_graph(const StreamPreview *preview)
{
    return preview->folder ? stream_graph(preview->folder, NULL, false)
                           : served_graph(preview->served);
}

void stream_preview_free(StreamPreview *preview)
{
    if (!preview)
        return;
    stream_release(&preview->folder);
    served_graph_free(preview->served);
    free(preview);
}
