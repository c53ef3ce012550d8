/* releases.json and updates.json, as Fedora CoreOS writes them. Unknown fields are ignored. */
#include "graph/model/stream_parts.h"

typedef const GraphDocument *Doc;

static bool read_payloads(Stream *stream, Doc doc, const json_t *entry, bool oci,
                          StreamRelease *release)
{
    const json_t *list = NULL;
    if (!document_list(doc, entry, oci ? "oci-images" : "commits", STREAM_MAX_ARCHITECTURES, &list))
        return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const char *key = oci ? "digest-ref" : "checksum";
        StreamPayload payload = {.oci = oci};
        if (!document_require(doc, item, "architecture") || !document_require(doc, item, key) ||
            !document_word(doc, item, "architecture", &payload.basearch) ||
            !document_text(doc, item, key, &payload.payload))
            return false;
        if (!strlist_has(&stream->architectures, payload.basearch))
            strlist_add(&stream->architectures, payload.basearch);
        if (stream->architectures.count > STREAM_MAX_ARCHITECTURES)
            return document_fail(doc, item, "architecture", "more than %d in one stream",
                                 STREAM_MAX_ARCHITECTURES);
        if (!str_empty(payload.payload))
            *ARRAY_PUSH(release->payloads, release->payload_count) = payload;
    }
    return true;
}

static bool read_version(Doc doc, const json_t *entry, Map *seen, const char **out)
{
    if (!document_require(doc, entry, "version") || !document_word(doc, entry, "version", out))
        return false;
    const json_t *first = map_put(seen, *out, json_object_get(entry, "version"));
    return !first || document_fail(doc, entry, "version", "%s is listed twice, first on line %d",
                                   *out, document_line(doc, first));
}

static bool read_entries(Doc doc, const json_t **out)
{
    return document_require(doc, doc->root, "releases") &&
           document_list(doc, doc->root, "releases", STREAM_MAX_RELEASES, out);
}

bool stream_read_index(Stream *stream, Doc doc)
{
    const json_t *entries = NULL;
    if (!read_entries(doc, &entries))
        return false;
    Millis modified;
    if (time_parse(json_str(doc->root, "metadata.last-modified"), &modified))
        stream->index_modified = modified / SECOND;
    AUTO_MAP Map seen = {0};
    stream->releases = xcalloc(json_array_size(entries) + 1, sizeof *stream->releases);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        StreamRelease *release = &stream->releases[stream->release_count++];
        if (!read_version(doc, entry, &seen, &release->version) ||
            !read_payloads(stream, doc, entry, false, release) ||
            !read_payloads(stream, doc, entry, true, release))
            return false;
        release->line = document_line(doc, json_object_get(entry, "version"));
        map_put(&stream->by_version, release->version, release);
    }
    strlist_sort(&stream->architectures);
    return true;
}

static bool read_mark(Doc doc, const json_t *metadata, const char *key, const char **out)
{
    const json_t *mark = NULL;
    const char *reason = NULL;
    if (!document_member(doc, metadata, key, JSON_OBJECT, &mark) ||
        !document_text(doc, mark, "reason", &reason))
        return false;
    *out = mark ? str_or(reason, GENERIC_REASON) : NULL;
    return true;
}

static bool read_rollout(Doc doc, const json_t *metadata, StreamRelease *release)
{
    const json_t *rollout = NULL;
    Limit *limit = &release->rollout.limit;
    int64_t minutes = 0, end;
    if (!document_member(doc, metadata, "rollout", JSON_OBJECT, &rollout) ||
        !document_integer(doc, rollout, "start_epoch", INT64_MIN, &limit->start) ||
        !document_fraction(doc, rollout, "start_percentage", &limit->fraction) ||
        !document_integer(doc, rollout, "duration_minutes", 1, &minutes))
        return false;
    if (__builtin_mul_overflow(minutes, 60, &limit->duration) ||
        __builtin_add_overflow(limit->start, limit->duration, &end))
        return document_fail(doc, rollout, "duration_minutes", "the rollout's end overflows");
    limit->curve = minutes ? CURVE_LINEAR : CURVE_FIXED;
    release->rolled_out = release->rollout.given = rollout != NULL;
    release->rollout.has_start = document_has(rollout, "start_epoch");
    release->rollout.has_fraction = document_has(rollout, "start_percentage");
    return true;
}

bool stream_read_updates(Stream *stream, Doc doc)
{
    const json_t *entries = NULL;
    if (!read_entries(doc, &entries))
        return false;
    AUTO_MAP Map seen = {0};
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i), *metadata = NULL;
        const char *version = NULL;
        if (!read_version(doc, entry, &seen, &version) ||
            !document_require(doc, entry, "metadata") ||
            !document_member(doc, entry, "metadata", JSON_OBJECT, &metadata))
            return false;
        StreamRelease stray = {0}, *listed = map_get(&stream->by_version, version);
        StreamRelease *release = listed ? listed : &stray;
        release->updates_line = document_line(doc, json_object_get(entry, "version"));
        if (!listed)
            *ARRAY_PUSH(stream->strays, stream->stray_count) =
                (StrayUpdate){version, stray.updates_line};
        if (!read_mark(doc, metadata, "barrier", &release->barrier) ||
            !read_mark(doc, metadata, "deadend", &release->deadend) ||
            !read_rollout(doc, metadata, release))
            return false;
    }
    return true;
}
