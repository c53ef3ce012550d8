/* Finds the bundles of a GitRepo's paths. */
#include "render/translate/fleet/fleet.h"

#include "io/file.h"

#include <fnmatch.h>

char *fleet_clean_path(const char *path)
{
    AUTO_FREE char *names = xstrdup(path);
    AUTO_BUF Buf clean = {0};
    for (char *rest = names, *name; (name = strsep(&rest, "/"));) {
        if (str_eq(name, ".."))
            return NULL;
        if (*name && !str_eq(name, "."))
            buf_addf(&clean, "%s%s", clean.len ? "/" : "", name);
    }
    return buf_take(&clean);
}

typedef struct {
    const Node *top;
    StrList manifests;
    json_t *bundles; /* their folders below top, as keys */
} Scan;

static bool wants(void *context, const char *path, bool is_dir)
{
    AUTO_FREE char *whole = path_join(((Scan *)context)->top->real, path);
    /* Fleet does not look for bundles behind links. */
    if (is_dir)
        return entry_type(whole) == ENTRY_FOLDER && !str_eq(basename(path), ".git");
    return (str_ends(path, ".yaml") || str_ends(path, ".yml")) &&
           entry_target_type(whole) != ENTRY_MISSING;
}

static bool visit(void *context, const char *path, const Node *file UNUSED, Err *err UNUSED)
{
    Scan *scan = context;
    const char *name = basename(path);
    if (str_eq(name, "fleet.yaml") || str_eq(name, "fleet.yml"))
        json_object_setn_new(scan->bundles, path, (size_t)(name - path), json_true());
    else if (path[0] != '.' && !str_contains(path, "/."))
        strlist_add(&scan->manifests, path);
    return true;
}

static bool is_in_bundle(const Scan *scan, const char *path)
{
    for (const char *end = path; (end = strchr(end, '/'));)
        if (json_object_getn(scan->bundles, path, (size_t)(++end - path)))
            return true;
    return false;
}

/* The folder itself is a bundle if it has a fleet.yaml, or YAML that no bundle below it has. */
static bool scan_folder(const Node *top, const char *path, json_t *found, Err *err)
{
    AUTO_JSON json_t *bundles = json_object();
    Scan scan = {.top = top, .bundles = bundles};
    bool ok = tree_walk(top, &(Walker){wants, visit, &scan}, err);
    for (size_t i = 0; i < scan.manifests.count; i++)
        if (!is_in_bundle(&scan, scan.manifests.items[i]))
            json_object_set_new(bundles, "", json_true());
    strlist_free(&scan.manifests);
    const char *folder;
    const json_t *unused;
    json_object_foreach (bundles, folder, unused) {
        AUTO_FREE char *whole = path_join(path, folder);
        AUTO_FREE char *clean = fleet_clean_path(whole);
        json_object_set_new(found, clean, json_true());
    }
    return ok;
}

/* rest is what is left of the pattern below path. */
static bool scan_matches(const char *root, const char *path, const char *rest, json_t *found,
                         Err *err)
{
    AUTO_NODE Node folder = {0};
    if (!node_find(root, path, &folder, err))
        return folder.missing;
    if (!folder.is_dir)
        return true;
    if (!*rest)
        return scan_folder(&folder, path, found, err);
    AUTO_FREE char *pattern = xstrndup(rest, strcspn(rest, "/"));
    AUTO_STRLIST StrList names = {0};
    if (!entry_list(folder.real, &names, err))
        return false;
    rest += strlen(pattern);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *next = path_join(path, names.items[i]);
        if (!str_eq(names.items[i], ".git") && fnmatch(pattern, names.items[i], 0) == 0 &&
            !scan_matches(root, next, rest + (*rest == '/'), found, err))
            return false;
    }
    return true;
}

bool fleet_scan(const char *root, const char *pattern, json_t *found, Err *err)
{
    AUTO_FREE char *clean = fleet_clean_path(pattern);
    if (!clean)
        return err_input(err, "it has \"..\"");
    size_t depth = 0;
    for (const char *at = clean; (at = strchr(at, '/')); at++)
        depth++;
    return depth < TREE_MAX_DEPTH ? scan_matches(root, "", clean, found, err)
                                  : err_input(err, "it is over %d folders deep", TREE_MAX_DEPTH);
}
