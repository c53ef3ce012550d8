#include "graph/model/stream.h"

#include "graph/model/stream_parts.h"

enum { MOST_RULES_OF_RELEASE = 1000 };

const char *const stream_file_names[STREAM_FILE_COUNT] = {"releases.json", "updates.json",
                                                          "policy.yaml"};

void stream_files_free(StreamFiles *files)
{
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++)
        buf_free(&files->bytes[i]);
    *files = (StreamFiles){0};
}

static bool agree_on_name(Stream *stream, const GraphDocument *document)
{
    const char *name = NULL;
    if (!document_word(document, document->root, "stream", &name))
        return false;
    if (!stream->name)
        stream->name = xstrdup(name);
    return !name || str_eq(name, stream->name) ||
           document_fail(document, document->root, "stream",
                         "\"%s\", but this is the stream \"%s\"", name, stream->name);
}

static void mark(const char **slot, const PolicyRule *rule)
{
    *slot = str_or(rule->reason, str_or(*slot, GENERIC_REASON));
}

static bool attach_rule(Stream *stream, const GraphDocument *document, const json_t *entry,
                        const PolicyRule *rule)
{
    StreamRelease *release = map_get(&stream->by_version, rule->to);
    const char *key = document_has(entry, "to") ? "to" : "version";
    if (!release)
        return document_fail(document, entry, key, "%s is not in releases.json", rule->to);
    if (rule->from && !map_get(&stream->by_version, rule->from))
        return document_fail(document, entry, "from", "%s is not in releases.json", rule->from);
    if (rule->basearch && !strlist_has(&stream->architectures, rule->basearch))
        return document_fail(document, entry, "basearch", "%s is not in releases.json",
                             rule->basearch);
    if (release->rule_count == MOST_RULES_OF_RELEASE)
        return document_fail(document, entry, key, "more than %d rules for %s",
                             MOST_RULES_OF_RELEASE, rule->to);
    *ARRAY_PUSH(release->rules, release->rule_count) = rule; // NOLINT(bugprone-sizeof-expression)
    if (rule->action == RULE_BARRIER)
        mark(&release->barrier, rule);
    if (rule->action == RULE_DEADEND)
        mark(&release->deadend, rule);
    release->firm |= rule->action == RULE_BARRIER;
    release->removed |= rule->action == RULE_REMOVE_RELEASE;
    release->rolled_out |= rule->action == RULE_THROTTLE || rule->action == RULE_ROLLOUT;
    return true;
}

static bool read_policy(Stream *stream, const GraphDocument *document)
{
    if (!graph_policy_parse(document, &stream->policy))
        return false;
    const json_t *entries = json_at(document->root, "rules");
    for (size_t i = 0; i < stream->policy.rule_count; i++)
        if (!attach_rule(stream, document, json_array_get(entries, i), &stream->policy.rules[i]))
            return false;
    return true;
}

static bool read_file(Stream *stream, StreamFile file, const Buf *bytes, Err *err)
{
    static bool (*const readers[])(Stream *, const GraphDocument *) = {
        stream_read_index, stream_read_updates, read_policy};
    AUTO_DOCUMENT GraphDocument document = {0};
    if (!document_read(stream->paths[file], bytes, &document, err))
        return false;
    stream->roots[file] = json_incref(document.root);
    return agree_on_name(stream, &document) && readers[file](stream, &document);
}

Stream *stream_parse(const char *name, const char *dir, const StreamFiles *files, Err *err)
{
    AUTO_STREAM Stream *stream = NEW(Stream);
    *stream = (Stream){
        .holders = 1, .name = xstrdup(name), .policy.automatic = true, .index_modified = NEVER};
    bool bare = str_empty(dir) || str_eq(dir, ".");
    for (StreamFile file = 0; file < STREAM_FILE_COUNT; file++) {
        stream->paths[file] =
            xasprintf("%s%s%s", bare ? "" : dir, bare || str_ends(dir, "/") ? "" : "/",
                      stream_file_names[file]);
        if (file == STREAM_RELEASES && !files->present[file]) {
            err_input(err, "%s: missing", stream->paths[file]);
            return NULL;
        }
        if (files->present[file] && !read_file(stream, file, &files->bytes[file], err))
            return NULL;
    }
    if (!stream->name) {
        AUTO_FREE char *path = xstrdup(bare ? "." : dir);
        for (size_t len = strlen(path); len > 1 && path[len - 1] == '/';)
            path[--len] = '\0';
        stream->name = xstrdup(basename(path));
    }
    return stream_build_graphs(stream, err) ? TAKE(stream) : NULL;
}

Stream *stream_hold(Stream *stream)
{
    stream->holders++;
    return stream;
}

void stream_release(Stream **slot)
{
    Stream *stream = TAKE(*slot);
    if (!stream || --stream->holders > 0)
        return;
    for (size_t i = 0; i < stream->graph_count; i++)
        graph_free(&stream->graphs[i]);
    for (size_t i = 0; i < stream->release_count; i++) {
        free(stream->releases[i].payloads);
        free(stream->releases[i].rules);
    }
    for (size_t i = 0; i < STREAM_FILE_COUNT; i++) {
        free(stream->paths[i]);
        json_decref(stream->roots[i]);
    }
    graph_policy_free(&stream->policy);
    strlist_free(&stream->architectures);
    map_free(&stream->by_version);
    free(stream->graphs);
    free(stream->releases);
    free(stream->strays);
    free(stream->name);
    free(stream);
}

size_t stream_first_served(const Stream *stream)
{
    return stream->architectures.count > 0;
}

const Graph *stream_graph(const Stream *stream, const char *basearch, bool oci)
{
    if (!basearch || stream->architectures.count == 0)
        return &stream->graphs[0];
    for (size_t i = 1; i < stream->graph_count; i++)
        if (stream->graphs[i].oci == oci && str_eq(stream->graphs[i].basearch, basearch))
            return &stream->graphs[i];
    return NULL;
}
