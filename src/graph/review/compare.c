#include "graph/review/compare.h"

#include "graph/model/hop.h"
#include "graph/model/wording.h"

#include <inttypes.h>

static NoteSubject change(const char *kind, const char *to, const StrList *versions)
{
    return (NoteSubject){NOTE_CHANGE, kind, .to = to, .versions = versions};
}

/* Versions of which the same is to be said, in the order in which each text first came. */
typedef struct {
    const char *kind, *to;
    char *text;
    StrList versions;
} Group;

typedef struct {
    Group **items;
    size_t count;
    Map by_text;
} Groups;

static PRINTF(5, 6) void group_add(Groups *groups, const char *kind, const char *to,
                                   const char *version, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    Group *group = map_get(&groups->by_text, text);
    if (!group) {
        group = NEW(Group);
        map_put(&groups->by_text, text, group);
        *group = (Group){kind, to, .text = TAKE(text)};
        *ARRAY_PUSH(groups->items, groups->count) = group; // NOLINT(bugprone-sizeof-expression)
    }
    strlist_add(&group->versions, version);
}

static void groups_flush(Groups *groups, const char *opening, Notes *notes)
{
    for (size_t i = 0; i < groups->count; i++) {
        Group *group = groups->items[i];
        notes_add(notes, change(group->kind, group->to, &group->versions), "%s %s %s", opening,
                  versions_text(&group->versions).text, group->text);
        strlist_free(&group->versions);
        free(group->text);
        free(group);
    }
    free(groups->items);
    map_free(&groups->by_text);
    *groups = (Groups){0};
}

static const GraphNode *node_named(const Graph *graph, const char *version)
{
    return map_get(&graph->by_version, version);
}

static void compare_mark(const char *kind, const char *noun, const char *version,
                         const char *before, const char *after, Notes *notes)
{
    if (after && !str_eq(before, after))
        notes_add(notes, change(kind, version, NULL), "%s is %s%s: %s", version, noun,
                  before ? " for another reason" : "", after);
    else if (before && !after)
        notes_add(notes, change(kind, version, NULL), "%s is no longer %s", version, noun);
}

static void compare_nodes(const Graph *before, const Graph *after, Notes *notes)
{
    for (size_t i = 0; i < before->node_count; i++) {
        const char *version = before->nodes[i].version;
        if (!node_named(after, version))
            notes_add(notes, change("release-removed", version, NULL),
                      "%s is removed; its clients no longer find themselves, and cannot update",
                      version);
    }
    for (size_t i = 0; i < after->node_count; i++) {
        const GraphNode *node = &after->nodes[i], *old = node_named(before, node->version);
        const char *version = node->version;
        if (!old)
            notes_add(notes, change("release-added", version, NULL), "%s is added", version);
        else if (!str_eq(old->payload, node->payload))
            notes_add(notes, change("payload", version, NULL), "%s has another payload: %s",
                      version, node->payload);
        compare_mark("barrier", "a barrier", version, old ? old->barrier : NULL, node->barrier,
                     notes);
        compare_mark("deadend", "a dead end", version, old ? old->deadend : NULL, node->deadend,
                     notes);
    }
}

static void note_own_aliases(const Graph *graph, const Graph *other, const char *verb, Notes *notes)
{
    AUTO_MAP Map shared = {0};
    for (size_t i = 0; i < other->alias_count; i++)
        map_put(&shared, other->aliases[i].payload, &other->nodes[other->aliases[i].node]);
    for (size_t i = 0; i < graph->alias_count; i++) {
        const char *version = graph->nodes[graph->aliases[i].node].version;
        const GraphNode *same = map_get(&shared, graph->aliases[i].payload);
        if (!same || !str_eq(same->version, version))
            notes_add(notes, change("alias", version, NULL), "%s %s the alias %s", version, verb,
                      graph->aliases[i].payload);
    }
}

static char *describe_edge(const Graph *graph, const GraphEdge *edge)
{
    Buf text = {0};
    if (edge->conditional)
        buf_adds(&text, "conditional");
    else
        valve_describe(&graph->valves[edge->valve], &text);
    return buf_take(&text);
}

/* Either node may be NULL. */
static void compare_incoming(const Graph *before, const GraphNode *old, const Graph *after,
                             const GraphNode *node, const char *to, Notes *notes)
{
    AUTO_MAP Map left = {0}; /* the old edges that no new one has matched */
    for (size_t i = 0; old && i < old->in_count; i++)
        map_put(&left, before->nodes[before->edges[old->in[i]].from].version,
                &before->edges[old->in[i]]);
    Groups groups = {0};
    for (size_t i = 0; node && i < node->in_count; i++) {
        const GraphEdge *edge = &after->edges[node->in[i]];
        const char *from = after->nodes[edge->from].version;
        const GraphEdge *was = map_remove(&left, from);
        AUTO_FREE char *text = describe_edge(after, edge);
        AUTO_FREE char *old_text = was ? describe_edge(before, was) : NULL;
        if (!was)
            group_add(&groups, "edge-added", to, from, "to %s: new, %s", to, text);
        else if (!str_eq(text, old_text))
            group_add(&groups, "edge-changed", to, from, "to %s: now %s; was %s", to, text,
                      old_text);
    }
    for (size_t i = 0; old && i < old->in_count; i++) {
        const char *from = before->nodes[before->edges[old->in[i]].from].version;
        if (map_get(&left, from))
            group_add(&groups, "edge-removed", to, from, "to %s: removed", to);
    }
    groups_flush(&groups, "from", notes);
}

/* Where the least wary client of each node ends up. Hops lead only to later nodes. */
static size_t *final_nodes(const Graph *graph)
{
    size_t *final = xcalloc(graph->node_count + 1, sizeof *final);
    for (size_t i = graph->node_count; i-- > 0;) {
        Hop hop = graph_next_hop(graph, i, &(GraphClient){0}, LAST_EPOCH);
        final[i] = hop.kind == HOP_GO && hop.to > i ? final[hop.to] : i;
    }
    return final;
}

static void compare_paths(const Graph *before, const Graph *after, Notes *notes)
{
    AUTO_FREE size_t *old_final = final_nodes(before);
    AUTO_FREE size_t *new_final = final_nodes(after);
    Groups groups = {0};
    for (size_t i = 0; i < after->node_count; i++) {
        const char *from = after->nodes[i].version;
        size_t old = graph_find(before, from);
        if (old == NO_NODE)
            continue;
        const char *was = before->nodes[old_final[old]].version,
                   *is = after->nodes[new_final[i]].version;
        size_t was_at = graph_find(after, was);
        if (str_eq(was, is))
            continue;
        if (was_at == NO_NODE ? graph_version_compare(is, was) > 0 : new_final[i] > was_at)
            group_add(&groups, "path-gained", is, from, "gain a path to %s", is);
        else if (new_final[i] == i)
            group_add(&groups, "path-lost", was, from, "lose their path to %s, and cannot update",
                      was);
        else
            group_add(&groups, "path-lost", was, from, "lose their path to %s, and end at %s", was,
                      is);
    }
    groups_flush(&groups, "clients of", notes);
}

void compare_graphs(const Graph *before, const Graph *after, Notes *notes)
{
    static const Graph empty;
    before = before ? before : &empty;
    after = after ? after : &empty;
    compare_paths(before, after, notes);
    compare_nodes(before, after, notes);
    note_own_aliases(before, after, "loses", notes);
    note_own_aliases(after, before, "gains", notes);
    for (size_t i = 0; i < before->node_count; i++)
        if (!node_named(after, before->nodes[i].version))
            compare_incoming(before, &before->nodes[i], after, NULL, before->nodes[i].version,
                             notes);
    for (size_t i = 0; i < after->node_count; i++) {
        const GraphNode *node = &after->nodes[i];
        compare_incoming(before, node_named(before, node->version), after, node, node->version,
                         notes);
    }
}

/* The limits of a release, by index: that of updates.json, then those of its rules. */
static const Limit *limit_at(const StreamRelease *release, size_t index)
{
    return index == 0 ? &release->rollout.limit : &release->rules[index - 1]->limit;
}

static bool had_limit(const StreamRelease *old, const Limit *limit)
{
    for (size_t i = 0; old && i <= old->rule_count; i++)
        if (limit_at(old, i)->start == limit->start &&
            limit_end(limit_at(old, i)) == limit_end(limit))
            return true;
    return false;
}

static void check_new_rollouts(const Stream *before, const Stream *after, Epoch now, Notes *notes)
{
    for (size_t i = 0; i < after->release_count; i++) {
        const StreamRelease *release = &after->releases[i];
        for (size_t j = 0; j <= release->rule_count; j++) {
            const Limit *limit = limit_at(release, j);
            /* A single step is a throttle with a start, and has no later steps to miss. */
            if (limit_end(limit) > now || limit_end(limit) == limit->start ||
                had_limit(map_get(&before->by_version, release->version), limit))
                continue;
            notes_add(notes,
                      (NoteSubject){NOTE_ERROR, "ended-rollout",
                                    after->paths[j ? STREAM_POLICY : STREAM_UPDATES],
                                    j ? release->rules[j - 1]->line : release->updates_line,
                                    .to = release->version},
                      "the new rollout of %s ended at %s, so its clients would all update at once",
                      release->version, epoch_text(limit_end(limit)).text);
        }
    }
}

static void check_serial(const Stream *before, const Stream *after, Notes *notes)
{
    int64_t old = before->policy.serial, serial = after->policy.serial;
    NoteSubject subject = {NOTE_ERROR, "serial", after->paths[STREAM_POLICY],
                           .line = after->policy.serial_line};
    bool same = true;
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++)
        same = same && (before->roots[i] == after->roots[i] ||
                        json_equal(before->roots[i], after->roots[i]));
    if (serial < old) {
        notes_add(notes, subject,
                  "the serial falls from %" PRId64 " to %" PRId64 ", which servers refuse", old,
                  serial);
    } else if (serial == old && !same && after->roots[STREAM_POLICY]) {
        subject.level = NOTE_WARNING;
        notes_add(notes, subject,
                  "the serial stays %" PRId64 ", so a server would also accept the old files",
                  serial);
    }
}

/* Unlike stream_graph, this never takes the graph of all versions for an architecture's. */
static const Graph *counterpart(const Stream *stream, const Graph *graph)
{
    if (!stream || (graph->basearch != NULL) != (stream->architectures.count > 0))
        return NULL;
    return stream_graph(stream, graph->basearch, graph->oci);
}

static void compare_named(const Graph *before, const Graph *after, Notes *notes)
{
    NoteText name = graph_name(after ? after : before);
    notes->graph = name.text;
    compare_graphs(before, after, notes);
    notes->graph = NULL;
}

static void compare_kept_stream(const Stream *before, const Stream *after, Epoch now, Notes *notes)
{
    for (size_t i = stream_first_served(after); i < after->graph_count; i++)
        compare_named(counterpart(before, &after->graphs[i]), &after->graphs[i], notes);
    for (size_t i = stream_first_served(before); i < before->graph_count; i++)
        if (!counterpart(after, &before->graphs[i]))
            compare_named(&before->graphs[i], NULL, notes);
    if (before->policy.automatic != after->policy.automatic)
        notes_add(notes, change("automatic", NULL, NULL), "Releases now %s",
                  after->policy.automatic ? "update by themselves" : "wait to be asked");
    check_serial(before, after, notes);
    check_new_rollouts(before, after, now, notes);
}

void compare_streams(const Stream *before, const Stream *after, Epoch now, Notes *notes)
{
    const Stream *either = after ? after : before;
    if (!either)
        return;
    notes->stream = either->name;
    if (before && after)
        compare_kept_stream(before, after, now, notes);
    else
        notes_add(notes, change(after ? "stream-added" : "stream-removed", NULL, NULL),
                  "the stream is %s, with its %zu release%s", after ? "added" : "removed",
                  either->release_count, str_plural(either->release_count));
    notes->stream = NULL;
}
