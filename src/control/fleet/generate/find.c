#include "control/fleet/generate/find.h"

#include "base/str.h"
#include "manifest/yaml/yaml.h"
#include "source/files/tree.h"

#include <ctype.h>
#include <fnmatch.h>

enum { MOST_SEGMENTS = 62, MOST_FILE_BYTES = MIB, MOST_BYTES = 32 * MIB };

typedef struct {
    const json_t *spec;
    bool files;
    StrList *patterns; /* the segments of each of spec.paths */
    size_t count, bytes;
    StrList dirs;
    json_t *found;
} Finder;

static void finder_clear(Finder *finder)
{
    for (size_t i = 0; i < finder->count; i++)
        strlist_free(&finder->patterns[i]);
    free(finder->patterns);
    strlist_free(&finder->dirs);
    json_decref(finder->found);
}

/* Letters and digits stay, and so does what is in kept, but not at either end. */
static char *normalize(const char *text, const char *kept)
{
    Buf name = {0};
    for (; *text; text++) {
        bool plain = isalnum((unsigned char)*text);
        char c = (char)(plain || strchr(kept, *text) ? tolower((unsigned char)*text) : '-');
        if (plain || name.len)
            buf_add(&name, &c, 1);
    }
    while (name.len && !isalnum((unsigned char)name.data[name.len - 1]))
        buf_resize(&name, name.len - 1);
    return buf_take(&name);
}

char *generator_normalize(const char *text)
{
    return normalize(text, "");
}

static StrList segments_of(const char *path)
{
    StrList segments = {0};
    AUTO_FREE char *copy = xstrdup(path);
    for (char *rest = copy, *segment; (segment = strsep(&rest, "/"));)
        if (*segment && !str_eq(segment, "."))
            strlist_add(&segments, segment);
    return segments;
}

static uint64_t with_skips(const StrList *pattern, uint64_t reached)
{
    for (size_t i = 0; i < pattern->count; i++)
        if (reached >> i & 1 && str_eq(pattern->items[i], "**"))
            reached |= (uint64_t)2 << i;
    return reached;
}

/* Bit N is set if the pattern's first N segments match the path. No wildcard matches a leading
 * dot. */
static uint64_t reach(const StrList *pattern, const StrList *path)
{
    uint64_t reached = with_skips(pattern, 1);
    for (size_t k = 0; k < path->count; k++) {
        uint64_t next = 0;
        for (size_t i = 0; i < pattern->count; i++)
            if (reached >> i & 1 && fnmatch(pattern->items[i], path->items[k], FNM_PERIOD) == 0)
                next |= (uint64_t)(str_eq(pattern->items[i], "**") ? 1 : 2) << i;
        reached = with_skips(pattern, next);
    }
    return reached;
}

static bool wants(void *context, const char *path, bool is_dir)
{
    Finder *finder = context;
    AUTO_STRLIST StrList segments = segments_of(path);
    bool included = false, excluded = false, leads_on = false;
    for (size_t i = 0; i < finder->count; i++) {
        uint64_t reached = reach(&finder->patterns[i], &segments);
        uint64_t whole = (uint64_t)1 << finder->patterns[i].count;
        bool excludes =
            json_bool(json_array_get(json_at(finder->spec, "paths"), i), "exclude", false);
        *(excludes ? &excluded : &included) |= (reached & whole) != 0;
        leads_on |= !excludes && reached & ~whole;
    }
    bool matches = included && !excluded && is_dir != finder->files;
    if (matches && is_dir)
        strlist_add(&finder->dirs, path);
    return is_dir ? leads_on : matches;
}

static void set_name(json_t *params, const char *key, const char *normalized_key, const char *name)
{
    AUTO_FREE char *normalized = normalize(name, "."); /* as Argo CD does */
    json_object_set_new(params, key, json_string(name));
    json_object_set_new(params, normalized_key, json_string(normalized));
}

/* Adds the item for a folder, or for one mapping of a file in it. */
static void add_item(Finder *finder, const char *path, const json_t *content, const char *suffix)
{
    AUTO_STRLIST StrList segments = segments_of(path);
    if (segments.count == 0)
        return;
    size_t dirs = segments.count - finder->files;
    const char *last = segments.items[segments.count - 1];
    size_t len = strlen(path), dir_len = finder->files ? len - strlen(last) - (dirs > 0) : len;
    json_t *params = json_pack("{s:o*,s:[]}", "path",
                               dirs ? json_stringn(path, dir_len) : json_string("."), "segments");
    for (size_t i = 0; i < dirs; i++)
        json_array_append_new(json_at(params, "segments"), json_string(segments.items[i]));
    set_name(params, "basename", "basenameNormalized", dirs ? segments.items[dirs - 1] : ".");
    if (finder->files)
        set_name(params, "filename", "filenameNormalized", last);
    const char *prefix = json_text(finder->spec, "pathParamPrefix");
    json_t *item = json_is_object(content) ? json_copy((json_t *)content) : json_object();
    json_object_set_new(item, str_or(prefix, "path"),
                        *prefix ? json_pack("{s:o}", "path", params) : params);
    const char *extension = finder->files ? strrchr(last + 1, '.') : NULL;
    AUTO_FREE char *name =
        xasprintf("%.*s-%s", (int)(len - strlen(str_or(extension, ""))), path, suffix);
    AUTO_FREE char *normalized = generator_normalize(name);
    json_array_append_new(finder->found, json_pack("{s:s,s:o}", "name", normalized, "item", item));
}

static bool add_file(Finder *finder, const char *path, const Node *file, Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!node_read(file, MOST_FILE_BYTES, &text, err))
        return false;
    finder->bytes += text.len;
    AUTO_JSON json_t *content = yaml_read_one(file->shown, buf_text(&text), text.len, err);
    if (!content)
        return false;
    bool fits = json_is_object(content) || json_is_null(content) || json_is_array(content);
    for (size_t i = 0; i < json_array_size(content); i++)
        fits &= json_is_object(json_array_get(content, i));
    if (!fits)
        return err_input(err, "%s: not a mapping, or a list of mappings", file->shown);
    if (!json_is_array(content))
        add_item(finder, path, content, "");
    for (size_t i = 0; i < json_array_size(content); i++)
        add_item(finder, path, json_array_get(content, i),
                 json_text(json_array_get(content, i), "name"));
    return true;
}

static bool visit(void *context, const char *path, const Node *file, Err *err)
{
    Finder *finder = context;
    if (add_file(finder, path, file, err))
        return finder->bytes <= MOST_BYTES ||
               err_input(err, "the files are larger than %d MiB together", (int)(MOST_BYTES / MIB));
    json_array_append_new(finder->found, json_pack("{s:s}", "fault", err->text));
    return err->kind == ERR_INPUT;
}

static bool read_patterns(Finder *finder, Err *err)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(finder->spec, "paths"), i, entry) {
        StrList segments = segments_of(json_text(entry, "path"));
        *ARRAY_PUSH(finder->patterns, finder->count) = segments;
        if (!segments.count || segments.count > MOST_SEGMENTS || strlist_has(&segments, ".."))
            return err_input(err, "paths[%zu]: \"%s\" is not a path of 1 to %d names in the source",
                             i, json_text(entry, "path"), MOST_SEGMENTS);
    }
    return true;
}

json_t *generator_find(const char *root, const json_t *spec, bool files, Err *err)
{
    CLEANUP(finder_clear) Finder finder = {spec, files, .found = json_array()};
    AUTO_NODE Node top = {0};
    if (!read_patterns(&finder, err) || !node_find(root, ".", &top, err) ||
        !tree_walk(&top, &(Walker){wants, visit, &finder}, err))
        return NULL;
    for (size_t i = 0; i < finder.dirs.count; i++) {
        /* A link that leads nowhere looks like a folder to the walk. */
        AUTO_NODE Node dir = {0};
        if (!node_find(root, finder.dirs.items[i], &dir, err))
            json_array_append_new(finder.found, json_pack("{s:s}", "fault", err->text));
        else
            add_item(&finder, finder.dirs.items[i], NULL, "");
    }
    return TAKE(finder.found);
}
