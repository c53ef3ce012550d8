#include "cli/nodes/cycle_watch.h"

#include "base/log.h"
#include "cli/nodes/cycle_view.h"
#include "cli/term/live_block.h"
#include "kube/informer.h"
#include "nodes/spec.h"

typedef struct {
    Informer *requests, *statuses;
    CycleView *views;
    size_t count;
    bool ready, out_of_date;
    LiveBlock block;
    Signal changed;
} Watcher;

static bool has_ended(const CycleView *view)
{
    return view->deleted || cycle_is_finished(view->request);
}

static void add_ending(const CycleView *view, Text *out)
{
    const char *name = json_text(view->request, "metadata.name");
    const char *phase = view->deleted ? "Deleted" : json_text(view->request, "status.phase");
    const char *detail = view->deleted ? "" : cycle_detail(view->request);
    text_add(out, str_eq(phase, PHASE_SUCCESSFUL) ? GREEN : RED, "%s %s", name, phase);
    text_add(out, PLAIN, ": %zu of %zu node%s replaced%s%s\n", view->done, view->count,
             str_plural(view->count), *detail ? ": " : "", detail);
}

/* For every event, so that no step goes unseen. */
static void refresh(Watcher *watcher)
{
    AUTO_JSON json_t *statuses = json_array();
    INFORMER_EACH (watcher->statuses, object)
        json_array_append(statuses, object);
    LiveBlock *block = &watcher->block;
    for (size_t i = 0; i < watcher->count; i++) {
        CycleView *view = &watcher->views[i];
        if (has_ended(view))
            continue;
        json_t *object = informer_get(watcher->requests, json_text(view->request, "metadata.name"));
        /* On a terminal, the steps are in the block. */
        AUTO_TEXT Text unshown = {0};
        view->deleted =
            !json_equal(json_at(object, "metadata.uid"), json_at(view->request, "metadata.uid"));
        if (!view->deleted)
            cycle_view_update(view, object, statuses, block->painter ? &unshown : &block->pending);
        if (has_ended(view))
            add_ending(view, &block->pending);
    }
    if (!block->painter)
        output_write(block->stream, &block->pending);
    signal_notify(&watcher->changed);
}

static void on_change(void *context)
{
    Watcher *watcher = context;
    if (!watcher->ready)
        return;
    bool out_of_date = informer_failure(watcher->requests) != NULL;
    if (out_of_date && !watcher->out_of_date)
        log_warn("the cluster does not answer, so progress is out of date");
    watcher->out_of_date = out_of_date;
    refresh(watcher);
}

static void watcher_free(Watcher *watcher)
{
    watcher->ready = false;
    informer_stop(watcher->requests);
    informer_stop(watcher->statuses);
    for (size_t i = 0; i < watcher->count; i++)
        cycle_view_free(&watcher->views[i]);
    free(watcher->views);
    text_free(&watcher->block.pending);
}

static size_t count_running(const Watcher *watcher)
{
    size_t running = 0;
    for (size_t i = 0; i < watcher->count; i++)
        running += !has_ended(&watcher->views[i]);
    return running;
}

static void draw(void *context, ScreenSize size, bool ended UNUSED, Text *frame)
{
    const Watcher *watcher = context;
    size_t left = size.rows - 1, each = MAX(left / MAX(count_running(watcher), 1), 1);
    for (size_t i = 0; watcher->ready && i < watcher->count && left >= each; i++) {
        if (has_ended(&watcher->views[i]))
            continue;
        cycle_view_draw(&watcher->views[i], (ScreenSize){size.columns, each}, frame);
        left -= each;
    }
}

static bool follow(Watcher *watcher, Err *err)
{
    if (!informer_ready(watcher->requests, err))
        return err_wrap(err, "the cycle goes on, but cannot be followed");
    if (!informer_ready(watcher->statuses, err) && !task_cancelled())
        log_warn("the steps of each drain are left out: %s", err->text);
    watcher->ready = true;
    refresh(watcher);
    while (count_running(watcher))
        if (!signal_wait(&watcher->changed, NEVER))
            return err_cancelled(err);
    return true;
}

Outcome cycle_watch(const Connection *connection, const json_t *requests)
{
    size_t count = json_array_size(requests);
    CLEANUP(watcher_free)
    Watcher watcher = {.views = xcalloc(count, sizeof(CycleView)), .count = count};
    for (size_t i = 0; i < count; i++)
        watcher.views[i].request = json_incref(json_array_get(requests, i));
    const char *namespace = json_text(json_array_get(requests, 0), "metadata.namespace");
    InformerOptions handlers = {&watcher, .wake = on_change};
    Collection collection = {&resource_cycle_requests, .namespace = namespace};
    watcher.requests = informer_start(connection->kube, &collection, &handlers);
    collection.resource = &resource_cycle_statuses;
    watcher.statuses = informer_start(connection->kube, &collection, &handlers);
    live_block_start(&watcher.block, stderr, draw, &watcher);
    Err err;
    bool ended = follow(&watcher, &err);
    live_block_end(&watcher.block);
    if (!ended && task_cancelled()) {
        Gate gate = connection_cut_short(connection, "the cycle goes on; 'convoy why cnr/NAME' "
                                                     "shows its progress");
        return outcome_of_gate(&gate);
    }
    if (!ended)
        return outcome_of_error(&err);
    for (size_t i = 0; i < count; i++)
        if (!str_eq(json_str(watcher.views[i].request, "status.phase"), PHASE_SUCCESSFUL))
            return OUTCOME_FAILED;
    return OUTCOME_DONE;
}
