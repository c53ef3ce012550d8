#include "render/kustomize/bounds.h"

#include "base/map.h"
#include "io/file.h"
#include "manifest/yaml/yaml.h"

#include <strings.h>

typedef enum {
    FIELD_OTHER,
    FIELD_FILES,   /* paths of files */
    FIELD_BASES,   /* paths of files or of further kustomizations */
    FIELD_PLUGINS, /* like bases, or inline; what they hold can name files in turn */
} FieldKind;

typedef struct {
    Node dir;
    bool builds_plugins; /* its output configures generators or transformers */
} Base;

typedef struct {
    Base *bases; /* to be checked, in order */
    size_t count;
    Map seen;
} Search;

static FieldKind field_kind(const char *key)
{
    static const struct {
        const char *key;
        FieldKind kind;
    } known[] = {
        {"resources", FIELD_BASES},      {"bases", FIELD_BASES},
        {"components", FIELD_BASES},     {"generators", FIELD_PLUGINS},
        {"transformers", FIELD_PLUGINS}, {"validators", FIELD_PLUGINS},
        {"crds", FIELD_FILES},           {"configurations", FIELD_FILES},
        {"patches", FIELD_FILES},        {"patchesStrategicMerge", FIELD_FILES},
        {"path", FIELD_FILES},           {"paths", FIELD_FILES},
        {"files", FIELD_FILES},          {"env", FIELD_FILES},
        {"envs", FIELD_FILES},           {"targetFilePath", FIELD_FILES},
    };
    /* Go matches the names of fields in any case, and takes a long s for an s. */
    AUTO_BUF Buf folded = {0};
    for (const char *long_s; (long_s = strstr(key, "\xc5\xbf")); key = long_s + 2)
        buf_addf(&folded, "%.*ss", (int)(long_s - key), key);
    buf_adds(&folded, key);
    for (size_t i = 0; i < COUNT(known); i++)
        if (strcasecmp(buf_text(&folded), known[i].key) == 0)
            return known[i].kind;
    return FIELD_OTHER;
}

bool kustomize_field_names_files(const char *key)
{
    return field_kind(key) != FIELD_OTHER;
}

static bool is_download(const char *text)
{
    return strncasecmp(text, "http:", 5) == 0 || strncasecmp(text, "https:", 6) == 0;
}

static bool refuse_remote(const char *field, Err *err)
{
    return err_input(err, "%s: names something remote; copy it into the source", field);
}

static bool check_no_downloads(json_t *value, const char *field, Err *err)
{
    const char *text = json_string_value(value);
    if (text && field_kind(field) != FIELD_OTHER) {
        /* A generator's file may be given as KEY=PATH. */
        const char *equals = strchr(text, '\n') ? NULL : strchr(text, '=');
        if (is_download(text) || (equals && is_download(equals + 1)))
            return refuse_remote(field, err);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check_no_downloads(json_array_get(value, i), field, err))
            return false;
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        if (!check_no_downloads(member, key, err))
            return false;
    return true;
}

static bool check_plugin_document(void *context, json_t *value, int line, Err *err)
{
    (void)context, (void)line;
    AUTO_JSON json_t *document = value;
    return check_no_downloads(document, "", err);
}

static bool check_plugins(const char *file, const char *text, Err *err)
{
    return yaml_read_all(file, text, strlen(text), check_plugin_document, NULL, err);
}

static void search_add(Search *search, const Node *dir, bool builds_plugins)
{
    AUTO_FREE char *key = xasprintf("%d%s", builds_plugins, dir->real);
    if (map_put(&search->seen, key, search))
        return;
    Node copy = {xstrdup(dir->root), xstrdup(dir->real), xstrdup(dir->shown), .is_dir = true};
    *ARRAY_PUSH(search->bases, search->count) = (Base){copy, builds_plugins};
}

/* Anything else could put together a URL that no file shows. */
static bool leaves_paths_alone(const char *field)
{
    static const char *const harmless[] = {"apiVersion", "kind",      "metadata",   "resources",
                                           "bases",      "namespace", "namePrefix", "nameSuffix"};
    return STR_IN(field, harmless);
}

static bool check_entry(Search *search, const Base *base, const char *field, const char *entry,
                        Err *err)
{
    const Node *dir = &base->dir;
    bool is_plugin = base->builds_plugins || field_kind(field) == FIELD_PLUGINS;
    AUTO_FREE char *path = path_join(dir->real, entry);
    bool is_inline = field_kind(field) == FIELD_PLUGINS && (strpbrk(entry, "\n{") != NULL);
    if (is_inline && !check_plugins(field, entry, err))
        return false;
    if (!is_inline && (str_contains(entry, "://") || str_starts(entry, "git@")))
        return refuse_remote(field, err);

    /* kustomize drops "name/.." before it looks at the disk, where name could be a link. */
    AUTO_FREE char *names = xstrdup(entry);
    bool descended = false;
    for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
        if (descended && str_eq(name, ".."))
            return err_input(err, "%s: \"..\" may only stand at the start of a path", field);
        descended |= *name && !str_eq(name, ".") && !str_eq(name, "..");
    }
    if (is_inline && !file_exists(path))
        return true;
    AUTO_NODE Node node = {0};
    if (!node_find_from(dir, entry, &node, err))
        return false;
    if (node.is_dir)
        search_add(search, &node, is_plugin);
    AUTO_BUF Buf text = {0};
    return node.is_dir || !is_plugin ||
           (node_read(&node, MANIFEST_MAX_BYTES, &text, err) &&
            check_plugins(node.shown, buf_text(&text), err));
}

static bool check_kustomization(Search *search, const Base *base, const char *name, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (!node_find_from(&base->dir, name, &file, err) ||
        !node_read(&file, MANIFEST_MAX_BYTES, &text, err))
        return false;
    AUTO_JSON json_t *kustomization = yaml_read_one(file.shown, buf_text(&text), text.len, err);
    if (!kustomization)
        return false;
    if (!check_no_downloads(kustomization, "", err))
        return err_wrap(err, "%s", file.shown);
    const char *field;
    json_t *entries;
    json_object_foreach (kustomization, field, entries) {
        if (base->builds_plugins && !leaves_paths_alone(field))
            return err_input(err,
                             "%s: %s: a folder of generators or transformers may only list "
                             "and rename them",
                             file.shown, field);
        if (field_kind(field) < FIELD_BASES)
            continue;
        for (size_t i = 0; i < json_array_size(entries); i++) {
            const json_t *item = json_array_get(entries, i);
            const char *entry = json_string_value(item);
            bool ok = entry && strlen(entry) == json_string_length(item)
                          ? check_entry(search, base, field, entry, err)
                          : err_input(err, "%s[%zu] must be a path", field, i);
            if (!ok)
                return err_wrap(err, "%s", file.shown);
        }
    }
    return true;
}

static bool check_base(Search *search, const Base *base, Err *err)
{
    static const char *const names[] = {"kustomization.yaml", "kustomization.yml", "Kustomization"};
    AUTO_STRLIST StrList present = {0};
    if (!dir_list(base->dir.real, &present, err))
        return false;
    for (size_t i = 0; i < COUNT(names); i++)
        if (strlist_has(&present, names[i]) && !check_kustomization(search, base, names[i], err))
            return false;
    return true;
}

bool kustomize_check_bounds(const Node *dir, Err *err)
{
    Search search = {0};
    search_add(&search, dir, false);
    bool ok = true;
    for (size_t i = 0; i < search.count; i++) {
        Base next = search.bases[i];
        ok = ok && check_base(&search, &next, err);
        node_free(&next.dir);
    }
    free(search.bases);
    map_free(&search.seen);
    return ok;
}
