/* A line for each target, not for each edge: real graphs have thousands of edges but few targets,
 * so this stays readable where boxes and arrows do not. */
#include "graph/draw/draw.h"
#include "graph/draw/svg.h"
#include "graph/model/wording.h"

enum { ROW = 24, GAP = 8, LEGEND = 44, LONGEST_VERSION = 40, LONGEST_REASON = 72 };
/* Arrows arrive below the middle of a row and dots sit above it, so that neither hides the other.
 */
enum { ARROW_DROP = 4, DOT_LIFT = 4 };
enum { WIDE_LANE = 22, NARROW_LANE = 12, MOST_WIDE_LANES = 12 };

typedef enum { LOOK_OPEN, LOOK_OFFERED, LOOK_HELD, LOOK_PAUSED, LOOK_CONDITIONAL, LOOK_COUNT } Look;

static const struct {
    const char *legend, *colour;
    bool hollow;
} looks[] = {
    [LOOK_OPEN] = {"open to all", SVG_GREEN, false},
    [LOOK_OFFERED] = {"limited, offered", SVG_AMBER, false},
    [LOOK_HELD] = {"limited, not offered", SVG_AMBER, true},
    [LOOK_PAUSED] = {"paused", SVG_RED, true},
    [LOOK_CONDITIONAL] = {"conditional", SVG_PURPLE, true},
};

typedef struct {
    const Graph *graph;
    const GraphView *view;
    size_t *lane; /* of each target; 0 is next to the versions */
    double lane_width, label_x, badge_x;
    bool used[LOOK_COUNT];
    Buf body;
    double right; /* the edge of what is drawn so far */
} Picture;

static double row_y(const Picture *picture, size_t node)
{
    return SVG_HEAD + ((double)(picture->graph->node_count - node) - 0.5) * ROW;
}

/* The rows that a target's line covers. */
static void span_of(const Graph *graph, size_t target, size_t *low, size_t *high)
{
    const GraphNode *node = &graph->nodes[target];
    *low = MIN(target, graph->edges[node->in[0]].from);
    *high = MAX(target, graph->edges[node->in[node->in_count - 1]].from);
}

/* Oldest first into the innermost free lane, so that an arrow seldom crosses a line. */
static size_t assign_lanes(Picture *picture)
{
    const Graph *graph = picture->graph;
    AUTO_FREE size_t *free_from = xcalloc(graph->node_count + 1, sizeof *free_from);
    size_t count = 0;
    for (size_t i = 0; i < graph->node_count; i++) {
        if (graph->nodes[i].in_count == 0)
            continue;
        size_t low, high, lane = 0;
        span_of(graph, i, &low, &high);
        while (free_from[lane] > low)
            lane++;
        free_from[lane] = high == i ? high : high + 1;
        picture->lane[i] = lane;
        count = MAX(count, lane + 1);
    }
    return count;
}

static Look look_of(const Picture *picture, const GraphEdge *edge)
{
    double level = valve_level(&picture->graph->valves[edge->valve], picture->view->now);
    if (edge->conditional)
        return LOOK_CONDITIONAL;
    if (level < 0)
        return LOOK_PAUSED;
    return level >= 1 ? LOOK_OPEN : picture->view->wariness <= level ? LOOK_OFFERED : LOOK_HELD;
}

static void draw_dot(Buf *out, double x, double y, Look look)
{
    buf_addf(out,
             "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" stroke-width=\"1.5\" stroke=\"%s\" "
             "fill=\"%s\"/>\n",
             x, y, looks[look].colour, looks[look].hollow ? "#fff" : looks[look].colour);
}

static void draw_lane(Picture *picture, size_t target)
{
    const Graph *graph = picture->graph;
    const GraphNode *node = &graph->nodes[target];
    Look best = LOOK_CONDITIONAL;
    for (size_t i = 0; i < node->in_count; i++)
        best = MIN(best, look_of(picture, &graph->edges[node->in[i]]));
    size_t low, high;
    span_of(graph, target, &low, &high);
    double tip = picture->label_x - GAP, y = row_y(picture, target) + ARROW_DROP;
    double x = tip - WIDE_LANE - (double)picture->lane[target] * picture->lane_width;
    Buf *out = &picture->body;
    buf_adds(out, "<g><title>to ");
    svg_escape(out, node->version);
    buf_adds(out, "</title><path d=\"");
    if (low < target)
        buf_addf(out, "M%.1f %.1fV%.1fq0 -8 8 -8", x, row_y(picture, low) - DOT_LIFT, y + 8);
    if (high > target)
        buf_addf(out, "M%.1f %.1fV%.1fq0 8 8 8", x, row_y(picture, high) - DOT_LIFT, y - 8);
    if (low < high)
        buf_addf(out, "H%.1f", tip - 6);
    buf_addf(out,
             "\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" stroke-opacity=\"0.6\"%s/>"
             "<path d=\"M%.1f %.1fl-8 -4v8z\" fill=\"%s\"/>\n",
             looks[best].colour, looks[best].hollow ? " stroke-dasharray=\"4 3\"" : "", tip, y,
             looks[best].colour);
    for (size_t i = 0; i < node->in_count; i++) {
        const GraphEdge *edge = &graph->edges[node->in[i]];
        Look look = look_of(picture, edge);
        picture->used[look] = true;
        draw_dot(out, x, row_y(picture, edge->from) - DOT_LIFT, look);
    }
    buf_adds(out, "</g>\n");
}

/* Moves *x past it. */
static void draw_badge(Picture *picture, double *x, double y, const char *colour, const char *label,
                       const char *reason)
{
    double width = svg_text_width(label, LONGEST_REASON) + 2 * GAP;
    buf_addf(&picture->body,
             "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"18\" rx=\"9\" fill=\"%s\"/>", *x,
             y - 9, width, colour);
    svg_text(&picture->body, *x + width / 2, y,
             (SvgFont){"#fff", LONGEST_REASON, .anchor = "middle"}, label);
    *x += width + GAP;
    if (!reason || str_eq(reason, GENERIC_REASON))
        return;
    svg_text(&picture->body, *x, y, (SvgFont){SVG_FAINT, .most = LONGEST_REASON}, reason);
    *x += svg_text_width(reason, LONGEST_REASON) + GAP;
}

/* The level of the edge that is held back most, and whether any is paused. */
static void draw_limits(Picture *picture, const GraphNode *node, double *x, double y)
{
    const Graph *graph = picture->graph;
    const Valve *lowest = NULL, *paused = NULL;
    double least = 1;
    size_t paused_count = 0;
    for (size_t i = 0; i < node->in_count; i++) {
        const Valve *valve = &graph->valves[graph->edges[node->in[i]].valve];
        double level = valve_level(valve, picture->view->now);
        if (level < 0) {
            paused = valve;
            paused_count++;
        } else if (level < least) {
            lowest = valve;
            least = level;
        }
    }
    char label[MESSAGE_SIZE];
    if (lowest) {
        EdgeState last = valve_state(lowest, 1, picture->view->now);
        message_format(label, "%s %s", last.hold == EDGE_THROTTLED ? "throttled to" : "rollout at",
                       percent_text(least).text);
        AUTO_FREE char *end =
            last.opens == NEVER ? NULL : xasprintf("all by %s", epoch_text(last.opens).text);
        draw_badge(picture, x, y, SVG_AMBER, label, end ? end : last.reason);
    }
    if (paused)
        draw_badge(picture, x, y, SVG_RED,
                   paused_count < node->in_count ? "partly paused" : "paused",
                   valve_state(paused, 1, picture->view->now).reason);
}

static void draw_row(Picture *picture, size_t index)
{
    const GraphNode *node = &picture->graph->nodes[index];
    double x = picture->badge_x, y = row_y(picture, index);
    svg_text(
        &picture->body, picture->label_x, y,
        (SvgFont){node->deadend ? SVG_RED : SVG_INK, LONGEST_VERSION, .bold = node->in_count > 0},
        node->version);
    for (size_t i = 0; i < picture->view->mark_count; i++) {
        const GraphMark *mark = &picture->view->marks[i];
        if (!str_eq(mark->version, node->version))
            continue;
        const char *words = str_or(mark->label, "");
        AUTO_FREE char *label = mark->count
                                    ? xasprintf("%zu%s%s", mark->count, *words ? " " : "", words)
                                    : xstrdup(words);
        draw_badge(picture, &x, y, mark->alarming ? SVG_RED : SVG_INK, label, NULL);
    }
    if (node->barrier)
        draw_badge(picture, &x, y, SVG_BLUE, "barrier", node->barrier);
    if (node->deadend)
        draw_badge(picture, &x, y, SVG_RED, "dead end", node->deadend);
    draw_limits(picture, node, &x, y);
    picture->right = MAX(picture->right, x);
}

static void draw_legend(Picture *picture, double y)
{
    static const char opening[] = "Updates lead from a dot to its arrow:";
    if (picture->graph->edge_count == 0)
        return;
    svg_text(&picture->body, SVG_MARGIN, y, (SvgFont){.colour = SVG_FAINT}, opening);
    double x = SVG_MARGIN + svg_text_width(opening, 0) + 2 * GAP;
    for (Look look = 0; look < LOOK_COUNT; look++) {
        if (!picture->used[look])
            continue;
        draw_dot(&picture->body, x, y, look);
        svg_text(&picture->body, x + GAP, y, (SvgFont){.colour = SVG_FAINT}, looks[look].legend);
        x += svg_text_width(looks[look].legend, 0) + 3 * GAP;
    }
    picture->right = MAX(picture->right, x - 2 * GAP);
}

static void draw_stripes(const Picture *picture, double width, Buf *out)
{
    for (size_t i = 0; i < picture->graph->node_count; i++) {
        bool barrier = picture->graph->nodes[i].barrier != NULL;
        if (barrier || (picture->graph->node_count - i) % 2)
            svg_rect(out, SVG_MARGIN, row_y(picture, i) - ROW / 2.0, width - 2 * SVG_MARGIN, ROW,
                     barrier ? SVG_BLUE : SVG_INK, barrier ? 0.13 : 0.04);
    }
}

void draw_graph_svg(const Graph *graph, const GraphView *view, Buf *out)
{
    AUTO_FREE size_t *lane = xcalloc(graph->node_count + 1, sizeof *lane);
    Picture picture = {.graph = graph, .view = view, .lane = lane};
    size_t lanes = assign_lanes(&picture);
    picture.lane_width = lanes > MOST_WIDE_LANES ? NARROW_LANE : WIDE_LANE;
    picture.label_x = SVG_MARGIN + 2 * GAP + WIDE_LANE + (double)lanes * picture.lane_width;
    for (size_t i = 0; i < graph->node_count; i++)
        picture.badge_x = MAX(
            picture.badge_x,
            picture.label_x + svg_text_width(graph->nodes[i].version, LONGEST_VERSION) + 2 * GAP);
    for (size_t i = graph->node_count; i-- > 0;) {
        draw_row(&picture, i);
        if (graph->nodes[i].in_count > 0)
            draw_lane(&picture, i);
    }
    double bottom = SVG_HEAD + (double)graph->node_count * ROW;
    draw_legend(&picture, bottom + LEGEND / 2.0);
    AUTO_BUF Buf subtitle = {0};
    buf_addf(&subtitle, "%zu release%s, %zu edge%s", graph->node_count,
             str_plural(graph->node_count), graph->edge_count, str_plural(graph->edge_count));
    if (graph->valve_count > 1)
        buf_addf(&subtitle, "; at %s, for wariness %.4g", epoch_text(view->now).text,
                 view->wariness);
    if (!graph->automatic)
        buf_adds(&subtitle, "; not automatic");
    double width =
        MAX(picture.right + SVG_MARGIN, svg_head_width(view->title, buf_text(&subtitle)));
    svg_begin(out, width, bottom + LEGEND, view->title, buf_text(&subtitle));
    draw_stripes(&picture, width, out);
    buf_adds(out, buf_text(&picture.body));
    buf_free(&picture.body);
    svg_end(out);
}
