/* An UpdateStream's count of its Releases, and its status. */
#include "control/stream/stream.h"

#include "control/runtime/publish.h"
#include "control/runtime/tenants.h"
#include "graph/update.h"

/* Beside those that a Release stands at or has failed on, the status lists this many. */
enum { NEWEST_SHOWN = 50, MOST_SHOWN = 1000 };

/* One that may not use it has no say in what the others get. */
static bool counts(const Reference *user, const UpdateStream *stream)
{
    return referrer_is_allowed(user, &stream->managed, stream->allowed_namespaces);
}

void update_stream_recount(UpdateStream *stream, bool failures_changed)
{
    if (!stream)
        return;
    managed_wake(&stream->managed);
    /* Without counts, no Release has asked for them since all were last woken. */
    if (!failures_changed || !stream->failures)
        return;
    json_decref(TAKE(stream->failures));
    managed_notify(&stream->managed, NOTICE_STATE);
}

static void add_one(json_t *counts_by_version, const char *version)
{
    json_int_t count = json_integer_value(json_object_get(counts_by_version, version));
    json_object_set_new(counts_by_version, version, json_integer(count + 1));
}

static json_t *failures_of(UpdateStream *stream)
{
    if (stream->failures)
        return stream->failures;
    stream->failures = json_object();
    AUTO_MAP Map seen = {0};
    REFERRERS_EACH (&stream->managed, reference) {
        const StreamUser *user = (const StreamUser *)reference;
        const StrList *failed = &user->published.failed;
        if (failed->count == 0 || !counts(reference, stream))
            continue;
        for (size_t i = 0; i < failed->count; i++) {
            AUTO_FREE char *pair = xasprintf("%s %s", failed->items[i], user->cluster->key);
            if (!map_put(&seen, pair, stream))
                add_one(stream->failures, failed->items[i]);
        }
    }
    return stream->failures;
}

size_t update_stream_failures(UpdateStream *stream, const char *version)
{
    return (size_t)json_integer_value(json_object_get(failures_of(stream), version));
}

Gate update_stream_failure_gate(UpdateStream *stream, const char *version)
{
    size_t failures = update_stream_failures(stream, version);
    if (stream->max_failures < 0 || failures <= (size_t)stream->max_failures)
        return gate_go();
    return gate_stop(
        REASON_TOO_MANY_FAILURES,
        "%zu cluster%s failed on %s, and the maxFailures of UpdateStream %s allows %zu", failures,
        str_plural(failures), version, stream->managed.key, (size_t)stream->max_failures);
}

static int newest_first(const void *a, const void *b)
{
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    return graph_version_compare(second, first) ?: strcmp(second, first);
}

static void add_keys(json_t *from, StrList *versions)
{
    const char *version;
    json_t *unused;
    json_object_foreach (from, version, unused)
        if (!strlist_has(versions, version))
            strlist_add(versions, version);
}

static json_t *version_entry(UpdateStream *stream, const char *version, const GraphNode *node,
                             json_int_t releases)
{
    json_t *entry = json_pack("{s:s,s:I,s:I}", "version", version, "releases", releases, "failed",
                              (json_int_t)update_stream_failures(stream, version));
    if (update_stream_failure_gate(stream, version).answer != GATE_GO)
        json_object_set_new(entry, "halted", json_true());
    if (!node && update_stream_graph(stream))
        json_object_set_new(entry, "unknown", json_true());
    char reason[MESSAGE_SIZE];
    message_format(reason, "%s", node ? str_or(node->barrier, "") : "");
    json_set_text(entry, "barrier", reason);
    message_format(reason, "%s", node ? str_or(node->deadend, "") : "");
    json_set_text(entry, "deadEnd", reason);
    return entry;
}

static void add_versions(UpdateStream *stream, json_t *status)
{
    AUTO_JSON json_t *in_use_by = json_object();
    json_int_t total = 0;
    REFERRERS_EACH (&stream->managed, reference) {
        const StreamUser *user = (const StreamUser *)reference;
        if (!counts(reference, stream))
            continue;
        total++;
        if (user->published.version)
            add_one(in_use_by, user->published.version);
    }
    json_object_set_new(status, "releases", json_integer(total));

    const Graph *graph = update_stream_graph(stream);
    AUTO_MAP Map nodes = {0};
    AUTO_STRLIST StrList versions = {0};
    add_keys(in_use_by, &versions);
    add_keys(failures_of(stream), &versions);
    size_t in_use = versions.count;
    for (size_t i = 0; graph && i < graph->node_count; i++) {
        const char *version = update_version(graph->nodes[i].version);
        if (version && !map_put(&nodes, version, &graph->nodes[i]) &&
            !json_object_get(in_use_by, version) && !update_stream_failures(stream, version))
            strlist_add(&versions, version);
    }
    if (versions.count == 0)
        return;
    qsort(versions.items + in_use, versions.count - in_use, sizeof *versions.items, newest_first);
    size_t shown = MIN(versions.count, in_use + NEWEST_SHOWN);
    qsort(versions.items, shown, sizeof *versions.items, newest_first);
    json_t *entries = json_array();
    for (size_t i = 0; i < MIN(shown, MOST_SHOWN); i++) {
        const char *version = versions.items[i];
        json_array_append_new(
            entries, version_entry(stream, version, map_get(&nodes, version),
                                   json_integer_value(json_object_get(in_use_by, version))));
    }
    json_object_set_new(status, "versions", entries);
}

bool update_stream_publish(UpdateStream *stream, json_t *object, Err *err)
{
    const Graph *graph = update_stream_graph(stream);
    AUTO_JSON json_t *status = status_new(object);
    if (stream->source.key) {
        json_set_text(status, "stream", stream->name);
        json_object_set_new(status, "serial", json_integer(stream->folder.serial));
        json_set_text(status, "revision", stream->revision);
    }
    add_versions(stream, status);
    bool ready = !stream->trouble;
    const char *reason = ready ? REASON_LOADED : stream->trouble->reason;
    char message[MESSAGE_SIZE];
    if (ready && graph)
        message_format(message, "the graph has %zu version%s and %zu edge%s", graph->node_count,
                       str_plural(graph->node_count), graph->edge_count,
                       str_plural(graph->edge_count));
    else
        message_format(message, "%s; %s", ready ? "it is being read" : stream->trouble->message,
                       graph ? "the last good graph stays" : "its Releases stay where they are");
    const json_t *before = json_condition(object, "Ready");
    bool news = !str_eq(json_str(before, "reason"), reason) && (before || !ready);
    status_add_condition(status, object, "Ready", ready ? CONDITION_TRUE : CONDITION_FALSE, reason,
                         message);
    if (!managed_write_status(&stream->managed, object, status, err))
        return false;
    if (news)
        managed_event(&stream->managed, object, reason, message);
    return true;
}
