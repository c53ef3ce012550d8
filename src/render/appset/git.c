/* The git generator: an item for each folder, or for each mapping in a file. */
#include "render/appset/run.h"

#include "io/file.h"
#include "manifest/yaml/yaml.h"
#include "source/files/tree.h"

#include <fnmatch.h>

typedef struct {
    Run *run;
    const Node *top;
} Lister;

/* To Git a link is a file, whatever it leads to. */
static bool note_entry(void *context, const char *path, bool is_dir)
{
    const Lister *lister = context;
    AUTO_FREE char *whole = path_join(lister->top->real, path);
    bool enters = is_dir && !str_eq(path, ".git") && entry_type(whole) == ENTRY_FOLDER;
    if (enters && path[0] != '.' && !str_contains(path, "/."))
        strlist_add(&lister->run->folders, path);
    if (!is_dir)
        strlist_add(&lister->run->files, path);
    return enters;
}

static bool list_checkout(Run *run, Err *err)
{
    AUTO_NODE Node top = {0};
    run->listed =
        run->listed || (node_find(run->set->root, ".", &top, err) &&
                        tree_walk(&top, &(Walker){note_entry, NULL, &(Lister){run, &top}}, err));
    return run->listed;
}

/* Files are matched as by `git ls-files`, where * also matches "/" and a folder means all in it. */
static bool is_selected(const json_t *patterns, const char *path, bool is_folder)
{
    bool included = false;
    size_t i;
    const json_t *each;
    json_array_foreach (patterns, i, each) {
        const char *pattern = json_text(each, "path");
        while (!is_folder && str_starts(pattern, "./"))
            pattern += strlen("./");
        bool matches = fnmatch(pattern, path, is_folder ? FNM_PATHNAME : 0) == 0;
        if (!is_folder && *pattern && str_starts(path, pattern))
            matches |= str_ends(pattern, "/") || path[strlen(pattern)] == '/';
        if (matches && json_bool(each, "exclude", false))
            return false;
        included |= matches;
    }
    return included;
}

/* file is NULL for a folder. */
static void add_path(const Run *run, const json_t *git, const char *folder, const char *file,
                     json_t *item)
{
    AUTO_JSON json_t *segments = json_array();
    AUTO_FREE char *names = xstrdup(folder);
    for (char *rest = names, *name; (name = strsep(&rest, "/"));)
        json_array_append_new(segments, json_string(name));
    AUTO_JSON json_t *path =
        json_pack("{sssoss*so*}", "basename", basename(folder), "basenameNormalized",
                  appset_normalized(basename(folder)), "filename", file, "filenameNormalized",
                  file ? appset_normalized(file) : NULL);
    const char *prefix = json_text(git, "pathParamPrefix"), *key;
    if (run->go) {
        json_set_text(path, "path", folder);
        json_object_set(path, "segments", segments);
        json_object_set_new(item, str_or(prefix, "path"),
                            *prefix ? json_pack("{sO}", "path", path) : json_incref(path));
        return;
    }
    AUTO_FREE char *start = xasprintf("%s%spath", prefix, *prefix ? "." : "");
    json_set_text(item, start, folder);
    size_t i;
    json_t *value;
    json_object_foreach (path, key, value) {
        AUTO_FREE char *name = xasprintf("%s.%s", start, key);
        json_object_set(item, name, value);
    }
    json_array_foreach (segments, i, value) {
        AUTO_FREE char *name = xasprintf("%s[%zu]", start, i);
        json_object_set(item, name, value);
    }
}

static bool add_file(const Run *run, const json_t *git, const char *path, json_t *items, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (!node_find(run->set->root, path, &file, err) ||
        !node_read(&file, MANIFEST_MAX_BYTES, &text, err))
        return false;
    AUTO_JSON json_t *document = yaml_read_one_as_helm(path, buf_text(&text), text.len, err);
    if (!document)
        return false;
    AUTO_JSON json_t *list =
        json_is_array(document)
            ? json_incref(document)
            : json_pack("[o]", json_is_null(document) ? json_object() : json_incref(document));
    AUTO_FREE char *folder = path_dir(path);
    size_t i;
    const json_t *each;
    json_array_foreach (list, i, each) {
        if (!json_is_object(each))
            return err_input(err, "%s: must be a mapping, or a list of mappings", path);
        json_t *item = run->go ? json_deep_copy(each) : appset_flatten(each);
        add_path(run, git, folder, basename(path), item);
        json_array_append_new(items, item);
    }
    return true;
}

bool appset_git(Run *run, const json_t *git, json_t *items, Err *err)
{
    if (!list_checkout(run, err))
        return false;
    bool of_folders = json_array_size(json_at(git, "directories"));
    const StrList *paths = of_folders ? &run->folders : &run->files;
    for (size_t i = 0; i < paths->count && json_array_size(items) <= APPSET_MAX_ITEMS; i++) {
        const char *path = paths->items[i];
        if (!is_selected(json_at(git, of_folders ? "directories" : "files"), path, of_folders))
            continue;
        if (of_folders) {
            json_t *item = json_object();
            add_path(run, git, path, NULL, item);
            json_array_append_new(items, item);
        } else if (!add_file(run, git, path, items, err)) {
            return false;
        }
    }
    return true;
}
