/* From the bytes of OpenShift's files to a graph. */
#include "base/semver.h"
#include "base/unicode.h"
#include "graph/openshift/parts.h"

enum { MOST_WARNINGS = 10000 };

bool openshift_fail(const Builder *builder, Origin origin, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *problem = xvasprintf(format, args);
    va_end(args);
    return err_input(builder->err, "%s:%d: %s", origin.file, origin.line, problem);
}

void openshift_warn(const Builder *builder, const char *check, Origin origin, const char *format,
                    ...)
{
    OpenShiftGraph *graph = builder->graph;
    if (graph->warning_count == MOST_WARNINGS)
        return;
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(message, format, args);
    va_end(args);
    *ARRAY_PUSH(graph->warnings, graph->warning_count) =
        (OpenShiftWarning){check, xstrdup(origin.file), origin.line, xstrdup(message)};
}

Origin openshift_origin(const GraphDocument *document, const json_t *object, const char *key)
{
    return (Origin){document->file, document_line(document, json_object_get(object, key))};
}

/* version_parse also takes "v1", "1.2" and "1.2.00", which OpenShift's clients do not. */
bool openshift_is_semver(const char *version)
{
    Version parsed;
    if (!version_parse(version, &parsed))
        return false;
    AUTO_FREE char *core = xasprintf("%ju.%ju.%ju", (uintmax_t)parsed.parts[0],
                                     (uintmax_t)parsed.parts[1], (uintmax_t)parsed.parts[2]);
    size_t len = strcspn(version, "-+");
    return len == strlen(core) && str_starts(version, core);
}

const char *image_metadata(const Image *image, const char *key)
{
    return json_string_value(json_object_get(json_at(image->node, "metadata"), key));
}

static void join_metadata(Image *image, const char *key, const char *value)
{
    const char *earlier = image_metadata(image, key);
    if (image->node)
        json_object_set_new(json_at(image->node, "metadata"), key,
                            json_sprintf("%s%s%s", str_or(earlier, ""), earlier ? "," : "", value));
}

/* Only the major counts: a newer minor adds what may be ignored. */
static bool check_schema(const Builder *builder, const OpenShiftFile *file)
{
    AUTO_BUF Buf storage = {0};
    Utf8Text decoded = utf8_from_file(buf_text(&file->bytes), file->bytes.len, &storage);
    AUTO_FREE char *copy = xstrndup(decoded.text, decoded.len);
    const char *version = str_trim(copy);
    if (!openshift_is_semver(version))
        return openshift_fail(builder, (Origin){file->name, 1}, "not a version such as 1.1.0");
    return str_starts(version, "1.") ||
           openshift_fail(builder, (Origin){file->name, 1},
                          "schema %s is not supported; its major version must be 1", version);
}

static bool add_metadata(const Builder *builder, const OpenShiftFile *file)
{
    AUTO_DOCUMENT GraphDocument document = {0};
    if (!document_read(file->name, &file->bytes, &document, builder->err))
        return false;
    const char *version, *key;
    json_t *entry, *value;
    json_object_foreach (document.root, version, entry) {
        if (!json_is_object(entry))
            return document_fail(&document, document.root, version, "not a mapping");
        json_object_foreach (entry, key, value)
            if (!json_is_string(value))
                return document_fail(&document, entry, key, "not a string");
        Origin origin = openshift_origin(&document, document.root, version);
        bool known = false;
        EACH_IMAGE(builder, version, image)
        {
            known = true;
            image->origin = origin;
            json_object_foreach (entry, key, value)
                join_metadata(image, key, json_string_value(value));
        }
        if (!known)
            openshift_warn(builder, "unknown-version", origin, "%s is not in the raw graph",
                           version);
    }
    return true;
}

static bool add_channel_versions(const Builder *builder, const GraphDocument *document,
                                 const char *name, const json_t *versions)
{
    AUTO_BUF Buf unknown = {0};
    Origin first_unknown = {0};
    AUTO_MAP Map seen = {0};
    for (size_t i = 0; i < json_array_size(versions); i++) {
        json_t *item = json_array_get(versions, i);
        const char *version = json_string_value(item);
        Origin origin = {document->file, document_line(document, item)};
        if (!version || !openshift_is_semver(version))
            return openshift_fail(builder, origin, "versions[%zu]: not a SemVer version", i);
        if (map_put(&seen, version, item))
            continue;
        bool known = false;
        EACH_IMAGE(builder, version, image)
        {
            known |= image->node != NULL;
            join_metadata(image, OPENSHIFT_KEY("release.channels"), name);
        }
        if (known)
            continue;
        first_unknown = unknown.len ? first_unknown : origin;
        buf_addf(&unknown, "%s%s", unknown.len ? ", " : "", version);
    }
    if (unknown.len)
        openshift_warn(builder, "unknown-version", first_unknown,
                       "versions: the raw graph has no image of %s", unknown.data);
    return true;
}

static bool add_channel(Builder *builder, const OpenShiftFile *file)
{
    AUTO_DOCUMENT GraphDocument document = {0};
    const char *name = NULL;
    const json_t *versions = NULL;
    if (!document_read(file->name, &file->bytes, &document, builder->err) ||
        !document_require(&document, document.root, "name") ||
        !document_word(&document, document.root, "name", &name) ||
        !document_require(&document, document.root, "versions") ||
        !document_member(&document, document.root, "versions", JSON_ARRAY, &versions))
        return false;
    if (!openshift_is_channel_name(name))
        return document_fail(&document, document.root, "name",
                             "may hold only a-z, 0-9, \".\" and \"-\"");
    const Origin *earlier = map_get(&builder->channels, name);
    if (earlier)
        return document_fail(&document, document.root, "name", "%s is also the name in %s:%d", name,
                             earlier->file, earlier->line);
    if (builder->channels.count == OPENSHIFT_MAX_CHANNELS)
        return document_fail(&document, document.root, "name", "more than %d channels",
                             OPENSHIFT_MAX_CHANNELS);
    Origin *origin = NEW(Origin);
    *origin = openshift_origin(&document, document.root, "name");
    map_put(&builder->channels, name, origin);
    return add_channel_versions(builder, &document, name, versions);
}

static int by_series(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    int order = strcmp(strchrnul(a, '-'), strchrnul(b, '-'));
    return order ? order : strcmp(a, b);
}

/* NULL for none. Each word is also added to all, once. */
static char *tidy_list(const char *list, Map *seen, StrList *all)
{
    AUTO_STRLIST StrList words = {0};
    comma_list_split(list, &words);
    if (words.count == 0)
        return NULL;
    qsort(words.items, words.count, sizeof *words.items, by_series);
    AUTO_BUF Buf joined = {0};
    for (size_t i = 0; i < words.count; i++) {
        if (i > 0 && str_eq(words.items[i], words.items[i - 1]))
            continue;
        buf_addf(&joined, "%s%s", i ? "," : "", words.items[i]);
        if (!map_put(seen, words.items[i], all))
            strlist_add(all, words.items[i]);
    }
    return xstrdup(joined.data);
}

/* Turns what a client can get into text, and drops the trees. */
static bool seal_images(const Builder *builder)
{
    OpenShiftGraph *graph = builder->graph;
    AUTO_MAP Map channels_seen = {0}, arches_seen = {0};
    for (Image *image = graph->images; image < graph->images + graph->image_count; image++) {
        const char *channels = image_metadata(image, OPENSHIFT_KEY("release.channels"));
        const char *arches = image_metadata(image, OPENSHIFT_KEY("release.arch"));
        if (channels && !arches)
            openshift_warn(builder, "no-architecture", image->origin,
                           "%s is in a channel but has no release.arch, so it is never served",
                           image->version);
        if (channels && arches && !image->removed) {
            if (!openshift_is_semver(image->version))
                return openshift_fail(builder, image->origin,
                                      "%s is not SemVer, so clients would refuse its whole channel",
                                      image->version);
            image->channels = tidy_list(channels, &channels_seen, &graph->channels);
            image->arches = tidy_list(arches, &arches_seen, &graph->arches);
            json_t *metadata = json_at(image->node, "metadata");
            json_set_text(metadata, OPENSHIFT_KEY("release.channels"), image->channels);
            json_object_del(metadata, OPENSHIFT_KEY("release.arch"));
            AUTO_FREE char *text = json_to_text(image->node);
            image->members = xstrndup(text + 1, strlen(text) - 2);
        }
        json_decref(TAKE(image->node));
    }
    strlist_sort(&graph->channels);
    strlist_sort(&graph->arches);
    return true;
}

static bool build(Builder *builder, const OpenShiftFiles *files)
{
    if (!check_schema(builder, &files->version) || !openshift_read_raw(builder, &files->raw) ||
        (files->metadata.name && !add_metadata(builder, &files->metadata)))
        return false;
    for (size_t i = 0; i < files->channel_count; i++)
        if (!add_channel(builder, &files->channels[i]))
            return false;
    if (!openshift_add_edges(builder, files->raw.name))
        return false;
    for (size_t i = 0; i < files->block_count; i++)
        if (!openshift_apply_block(builder, &files->blocks[i]))
            return false;
    if (!openshift_remove_edges(builder) || !seal_images(builder))
        return false;
    openshift_lint(builder);
    return true;
}

OpenShiftGraph *openshift_build(const OpenShiftFiles *files, Err *err)
{
    Builder builder = {.graph = NEW(OpenShiftGraph), .err = err};
    if (!build(&builder, files))
        openshift_free(TAKE(builder.graph));
    map_free(&builder.by_version);
    map_free(&builder.by_base);
    map_free(&builder.risks);
    MAP_FREE_VALUES(&builder.channels, free);
    MAP_FREE_VALUES(&builder.risk_sets, free);
    return builder.graph;
}

static void free_files(OpenShiftFile *files, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(files[i].name);
        buf_free(&files[i].bytes);
    }
}

void openshift_files_free(OpenShiftFiles *files)
{
    free_files(&files->raw, 1);
    free_files(&files->version, 1);
    free_files(&files->metadata, 1);
    free_files(files->channels, files->channel_count);
    free_files(files->blocks, files->block_count);
    free(files->channels);
    free(files->blocks);
    *files = (OpenShiftFiles){0};
}
