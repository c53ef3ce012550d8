#include "graph/draw/draw.h"
#include "graph/draw/svg.h"
#include "graph/model/wording.h"

static void add_escaped(Buf *out, const char *text)
{
    AUTO_FREE char *clean = xstrdup(text);
    str_make_printable(clean);
    for (const char *at = clean; *at; at++) {
        /* Graphviz reads entities in labels. */
        if (*at == '&')
            buf_adds(out, "&amp;");
        else
            buf_addf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at == '\n' ? ' ' : *at);
    }
}

static void add_node(const GraphNode *node, size_t index, Buf *out)
{
    buf_addf(out, "  n%zu [label=\"", index);
    add_escaped(out, node->version);
    buf_addf(out, "%s%s\"", node->barrier ? "\\nbarrier" : "", node->deadend ? "\\ndead end" : "");
    if (node->barrier || node->deadend) {
        buf_addf(out, ", penwidth=2, color=\"%s\", tooltip=\"", node->deadend ? SVG_RED : SVG_BLUE);
        add_escaped(out, node->deadend ? node->deadend : node->barrier);
        buf_adds(out, "\"");
    }
    buf_adds(out, "];\n");
}

void draw_graph_dot(const Graph *graph, const GraphView *view, Buf *out)
{
    buf_adds(out, "digraph updates {\n  label=\"");
    add_escaped(out, view->title);
    buf_adds(out, "\";\n  labelloc=t;\n  rankdir=LR;\n  node [shape=box, style=rounded];\n");
    for (size_t i = 0; i < graph->node_count; i++)
        add_node(&graph->nodes[i], i, out);
    for (size_t i = 0; i < graph->edge_count; i++) {
        const GraphEdge *edge = &graph->edges[i];
        double level = valve_level(&graph->valves[edge->valve], view->now);
        if (view->wariness > level)
            continue;
        buf_addf(out, "  n%u -> n%u", edge->from, edge->to);
        if (edge->conditional)
            buf_addf(out, " [style=dashed, color=\"%s\"]", SVG_PURPLE);
        else if (level < 1)
            buf_addf(out, " [label=\"%s\", color=\"%s\"]", percent_text(level).text, SVG_AMBER);
        buf_adds(out, ";\n");
    }
    buf_adds(out, "}\n");
}
