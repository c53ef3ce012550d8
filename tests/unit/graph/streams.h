/* Small streams for the tests of the update graph. */
#pragma once

#include "unit.h"

#include "graph/model/stream.h"
#include "graph/reply.h"

/* Entries of updates.json. */
#define UPDATE(version, metadata) "{version: " version ", metadata: {" metadata "}},"
#define BARRIER "barrier: {reason: b},"
#define DEADEND "deadend: {reason: d},"
#define RELEASED "rollout: {start_percentage: 1},"
/* A line of policy.yaml. The first rule is on line 3. */
#define RULE(action, fields) "- {action: " action ", " fields "}\n"

typedef struct {
    /* One letter for each release; the default is ABCDE. All are built for x86, and for arm unless
     * they are given in lower case. */
    const char *index;
    const char *updates, *rules;
} Sketch;

static inline Stream *try_sketch(Sketch sketch, Err *err)
{
    AUTO_STREAM_FILES StreamFiles files = {.present = {true, true, true}};
    Buf *index = &files.bytes[STREAM_RELEASES];
    buf_adds(index, "releases:\n");
    for (const char *at = str_or(sketch.index, "ABCDE"); *at; at++) {
        char name = (char)(*at >= 'a' ? *at - 'a' + 'A' : *at);
        buf_addf(index, "- {version: '%c', commits: [{architecture: x86, checksum: x%c}", name,
                 name);
        if (name == *at)
            buf_addf(index, ", {architecture: arm, checksum: a%c}", name);
        buf_adds(index, "]}\n");
    }
    buf_addf(&files.bytes[STREAM_UPDATES], "releases: [%s]", str_or(sketch.updates, ""));
    buf_addf(&files.bytes[STREAM_POLICY], "format: 1\nrules:\n%s", str_or(sketch.rules, ""));
    return stream_parse("test", NULL, &files, err);
}

static inline Stream *from_sketch(Sketch sketch)
{
    Err err;
    Stream *stream = try_sketch(sketch, &err);
    if (!stream)
        fail_msg("%s", err.text);
    return stream;
}

/* "[0,4],[1,4]". It lasts until the next call. */
static inline const char *edges_of(const Graph *graph, double wariness, Epoch now)
{
    static Buf text;
    AUTO_JSON json_t *reply = graph_reply(graph, wariness, now);
    buf_free(&text);
    json_write(json_at(reply, "edges"), &text);
    buf_resize(&text, text.len - 1);
    return text.data + 1;
}
