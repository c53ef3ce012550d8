#include "ops/render/children.h"

#include "io/file.h"
#include "render/translate/import.h"

/* The name that `flux bootstrap` gives the root and its source. */
#define BOOTSTRAPPED "flux-system"

static bool is_within(const char *path, const char *dir)
{
    return str_starts(path, dir) && strchr("/", path[strlen(dir)]);
}

/* The top of the repository that has this path, or NULL. The caller frees it. */
static char *top_of(const char *path, const StrList *checkouts)
{
    for (size_t i = 0; i < checkouts->count; i++) {
        AUTO_FREE char *dir = realpath(strchr(checkouts->items[i], '=') + 1, NULL);
        if (dir && is_within(path, dir))
            return TAKE(dir);
    }
    AUTO_FREE char *dir = xstrdup(path);
    for (char *end = dir + strlen(dir); end && end > dir; end = strrchr(dir, '/')) {
        *end = '\0';
        if (dir_holds(dir, ".git"))
            return TAKE(dir);
    }
    return NULL;
}

/* The folder that an app deploys, if the app is in it; "" for standard input. Otherwise NULL. The
 * caller frees it. */
static char *own_folder(const json_t *object, const char *part, const StrList *checkouts)
{
    const char *kind = json_text(object, "kind");
    bool is_bootstrapped =
        (str_eq(kind, "FluxInstance") && json_at(object, "spec.sync")) ||
        (str_eq(kind, "Kustomization") && str_eq(json_str(object, "metadata.name"), BOOTSTRAPPED));
    if (!import_replaces(object) || !*part)
        return is_bootstrapped && import_replaces(object) ? xstrdup("") : NULL;
    const char *path = json_str(object, "spec.path")
                           ?: json_str(object, "spec.sync.path")
                           ?: json_str(object, "spec.source.path")
                                                                ?: is_bootstrapped ? "."
                                                                                   : NULL;
    AUTO_FREE char *top = path ? top_of(part, checkouts) : NULL;
    AUTO_FREE char *joined = top ? xasprintf("%s/%s", top, path) : NULL;
    AUTO_FREE char *folder = joined ? realpath(joined, NULL) : NULL;
    /* Many an app deploys the top of another repository. */
    return folder && is_within(part, folder) && (is_bootstrapped || !str_eq(folder, top))
               ? TAKE(folder)
               : NULL;
}

/* What the root cannot begin without. */
static bool serves(const json_t *object, const json_t *root)
{
    const char *kind = json_text(object, "kind"), *name = json_text(object, "metadata.name");
    return (str_eq(kind, json_str(root, "spec.sourceRef.kind")) &&
            str_eq(name, json_str(root, "spec.sourceRef.name"))) ||
           (str_eq(kind, "AppProject") && str_eq(name, json_str(root, "spec.project")));
}

void roots_mark_children(json_t *found, const StrList *checkouts)
{
    size_t i, k;
    json_t *root, *other;
    json_array_foreach (found, i, root) {
        const json_t *app = json_at(root, "object");
        AUTO_FREE char *folder =
            json_at(root, "isChild") ? NULL : own_folder(app, json_text(root, "part"), checkouts);
        if (!folder)
            continue;
        json_array_foreach (found, k, other) {
            const json_t *object = json_at(other, "object");
            const char *part = json_text(other, "part");
            if (other != root && (*folder ? is_within(part, folder) : !*part) &&
                import_replaces(object) && !serves(object, app))
                json_object_set(other, "isChild", json_true());
        }
    }
}
