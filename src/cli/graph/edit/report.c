/* What an edit did to the files, and to the clients. */
#include "base/bom.h"
#include "base/log.h"
#include "cli/graph/edit/edit.h"
#include "cli/term/output.h"
#include "ops/diff/difference.h"

/* The edges into one release. Levels are those of the edges that are not paused. */
typedef struct {
    size_t edges, paused;
    double lowest, highest;
    double ceiling; /* the lowest level that an edge ends at */
    Epoch settles;
} Offer;

static Offer offer_of(const Graph *graph, const char *version, Epoch now)
{
    Offer offer = {.lowest = 1, .ceiling = 1, .settles = now};
    size_t node = graph_find(graph, version);
    for (size_t i = 0; i < graph->edge_count; i++) {
        if (graph->edges[i].to != node)
            continue;
        const Valve *valve = &graph->valves[graph->edges[i].valve];
        double level = valve_level(valve, now), last = valve_level(valve, LAST_EPOCH);
        offer.edges++;
        offer.paused += level < 0;
        if (level < 0)
            continue;
        offer.lowest = MIN(offer.lowest, level);
        offer.highest = MAX(offer.highest, level);
        offer.ceiling = MIN(offer.ceiling, last);
        if (last > level && valve_settles(valve) != NEVER)
            offer.settles = MAX(offer.settles, valve_settles(valve));
    }
    return offer;
}

static void describe_offer(const StreamEdit *edit, const char *version, Buf *out)
{
    Offer offer = offer_of(stream_graph(edit->after, NULL, false), version, edit->now);
    const StreamRelease *release = map_get(&edit->after->by_version, version);
    size_t open = offer.edges - offer.paused;
    if (open == 0) {
        buf_addf(out, "%s is offered to no client: %s", version,
                 release->removed                          ? "it is removed"
                 : offer.paused                            ? "it is paused"
                 : release->rolled_out || release->barrier ? "no edge leads to it"
                                                           : "it has no rollout");
        return;
    }
    buf_addf(out, "%s is offered to %.4g%%", version, offer.lowest * 100);
    if (offer.highest > offer.lowest)
        buf_addf(out, " to %.4g%%", offer.highest * 100);
    buf_addf(out, " of the clients of %zu release%s", open, str_plural(open));
    if (offer.settles > edit->now)
        buf_addf(out, ", rising until %s", time_text(offer.settles * SECOND).text);
    if (offer.ceiling < 1)
        buf_addf(out, "; a limit holds it at %.4g%%", offer.ceiling * 100);
    if (offer.paused)
        buf_addf(out, "; %zu edge%s paused", offer.paused, offer.paused == 1 ? " is" : "s are");
}

/* Those that had a way forward, and have lost it without being named a dead end. */
static json_t *newly_stranded(const StreamEdit *edit)
{
    const Graph *before = stream_graph(edit->before, NULL, false);
    const Graph *after = stream_graph(edit->after, NULL, false);
    json_t *versions = json_array();
    for (size_t i = 0; i < before->node_count; i++) {
        size_t node = graph_find(after, before->nodes[i].version);
        bool stuck =
            node == NO_NODE || (!after->nodes[node].out_count && !after->nodes[node].deadend);
        if (before->nodes[i].out_count > 0 && stuck)
            json_array_append_new(versions, json_string(before->nodes[i].version));
    }
    return versions;
}

static json_t *shown_text(const Buf *bytes)
{
    AUTO_BUF Buf text = {0};
    const char *at = buf_text(bytes);
    for (at += bom_length(at, bytes->len); *at; at++)
        if (!str_starts(at, "\r\n"))
            buf_add(&text, *at == '\r' ? "\n" : at, 1);
    return json_string_nocheck(buf_text(&text));
}

static void print_difference(const StreamEdit *edit, const StreamFiles *original)
{
    for (StreamFile file = 0; file < STREAM_FILE_COUNT; file++) {
        if (!edit_changes_file(edit, original, file))
            continue;
        AUTO_JSON json_t *was = original->present[file] ? shown_text(&original->bytes[file]) : NULL;
        AUTO_JSON json_t *is = shown_text(&edit->files.bytes[file]);
        AUTO_TEXT Text lines = output_text(stdout), heading = output_text(stdout);
        difference_render(was, is, 0, &lines);
        /* The first line of a comparison names a field, of which a file has none. */
        if (was)
            buf_drop_front(&lines.buf, MIN(strcspn(buf_text(&lines.buf), "\n") + 1, lines.buf.len));
        text_line(&heading, BOLD, "%s", edit->after->paths[file]);
        output_write(stdout, &heading);
        output_write(stdout, &lines);
    }
}

static void warn_of_stranded(const json_t *versions)
{
    AUTO_BUF Buf list = {0};
    for (size_t i = 0; i < json_array_size(versions); i++)
        buf_addf(&list, "%s%s", i ? ", " : "", json_string_value(json_array_get(versions, i)));
    if (list.len)
        log_warn("this leaves no way forward from %s", list.data);
}

void edit_report(const EditOptions *options, const StreamEdit *edit, const StreamFiles *original,
                 const char *version, SignatureState signature)
{
    static const char *const states[] = {[SIGNATURE_NONE] = "none",
                                         [SIGNATURE_CURRENT] = "current",
                                         [SIGNATURE_STALE] = "stale",
                                         [SIGNATURE_NEW] = "new"};
    json_int_t serial = edit->after->policy.serial;
    AUTO_JSON json_t *stranded = newly_stranded(edit), *files = json_array();
    for (StreamFile file = 0; file < STREAM_FILE_COUNT; file++)
        if (edit_changes_file(edit, original, file))
            json_array_append_new(files, json_string(stream_file_names[file]));
    if (args_want_json(&options->args)) {
        AUTO_JSON json_t *result = json_pack(
            "{ss sI sO ss sO sb}", "stream", edit->name, "serial", serial, "changed", files,
            "signature", states[signature], "stranded", stranded, "dryRun", options->dry_run);
        output_json(result);
    } else {
        print_difference(edit, original);
        AUTO_BUF Buf offer = {0};
        if (version) {
            describe_offer(edit, version, &offer);
            output_line("%s", offer.data);
        }
        output_line("stream %s %s serial %lld%s%s", edit->name,
                    edit->changed ? "goes to" : "is unchanged at", serial,
                    signature == SIGNATURE_NEW && !options->dry_run ? ", signed" : "",
                    options->dry_run ? " (dry run: nothing was written)" : "");
    }
    warn_of_stranded(stranded);
    if (signature == SIGNATURE_STALE)
        log_warn(
            "the signature of %s %s stale, and servers that check it keep the last signed state "
            "until 'convoy graph sign'",
            edit->name, options->dry_run ? "would be" : "is");
}
