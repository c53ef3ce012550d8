#include "cli/nodes/cycle_view.h"

#include "nodes/spec.h"

static Style style_of(NodeState state)
{
    return state == NODE_STATE_DONE ? GREEN : state == NODE_STATE_FAILED ? RED : PLAIN;
}

static char *describe(const char *name, const char *step, const char *detail)
{
    char *text = xasprintf("%s %s%s%s", name, step, *detail ? ": " : "", detail);
    text_flatten(text);
    return text;
}

static void update_row(NodeRow *row, const NodeProgress *node, const char *request, Text *changes)
{
    bool settled = row->state == NODE_STATE_DONE;
    if (settled || node->state == NODE_STATE_UNKNOWN)
        return;
    AUTO_FREE char *text = describe(node->name, node->step, node->detail);
    if (!str_eq(text, row->text) && node->state != NODE_STATE_QUEUED)
        text_line(changes, style_of(node->state), "%s: %s", request, text);
    row->state = node->state;
    str_assign(&row->text, text);
}

void cycle_view_update(CycleView *view, json_t *request, const json_t *statuses, Text *changes)
{
    json_incref(request);
    json_decref(view->request);
    view->request = request;
    const char *name = json_text(request, "metadata.name");
    const char *phase = json_str(request, "status.phase");
    AUTO_FREE char *headline =
        describe(name, str_or(phase, "New"),
                 str_empty(phase) ? "waiting for the controller" : cycle_detail(request));
    /* Its end gets a line of its own. */
    if (!str_eq(headline, view->headline) && !cycle_is_finished(request))
        text_add(changes, PLAIN, "%s\n", headline);
    str_assign(&view->headline, headline);

    size_t count;
    AUTO_FREE NodeProgress *nodes = cycle_progress(request, statuses, &count);
    view->done = 0;
    for (size_t i = 0; i < count; i++) {
        NodeRow *row = i < view->count ? &view->rows[i] : ARRAY_PUSH(view->rows, view->count);
        update_row(row, &nodes[i], name, changes);
        view->done += row->state == NODE_STATE_DONE;
    }
}

static void add_cut(Text *out, Style style, const char *indent, const char *line, size_t columns)
{
    size_t room = columns > strlen(indent) ? columns - strlen(indent) : 0;
    text_line(out, style, "%s%.*s", indent, (int)text_fit(line, room), line);
}

void cycle_view_draw(const CycleView *view, ScreenSize room, Text *out)
{
    if (room.rows == 0)
        return;
    AUTO_FREE char *title =
        xasprintf("[%zu/%zu] %s", view->done, view->count, str_or(view->headline, ""));
    add_cut(out, BOLD, "", title, room.columns);
    size_t rows = 1, hidden = 0;
    for (size_t i = 0; i < view->count; i++) {
        const NodeRow *row = &view->rows[i];
        if (row->state == NODE_STATE_DONE)
            continue;
        bool shown = row->state != NODE_STATE_QUEUED && rows + 1 < room.rows;
        if (shown)
            add_cut(out, style_of(row->state), "  ", row->text, room.columns);
        rows += shown;
        hidden += !shown;
    }
    AUTO_FREE char *rest = xasprintf("%zu more to come", hidden);
    if (hidden && rows < room.rows)
        add_cut(out, DIM, "  ", rest, room.columns);
}

void cycle_view_free(CycleView *view)
{
    for (size_t i = 0; i < view->count; i++)
        free(view->rows[i].text);
    free(view->rows);
    free(view->headline);
    json_decref(view->request);
}
