#include "ops/render/roots.h"

#include "io/file.h"
#include "ops/render/checkouts.h"
#include "ops/render/children.h"
#include "render/content.h"
#include "render/inputs/decryption.h"
#include "render/translate/work.h"
#include "source/files/tree.h"

#include <stdlib.h>

static bool is_kustomization(const char *path)
{
    return !str_eq(path, "-") && renderer_named("kustomize")->recognizes(path);
}

typedef struct {
    const char *top;
    StrList *parts;
    bool has_kustomization;
} Split;

static bool is_own_part(void *context, const char *path, bool is_dir)
{
    Split *split = context;
    AUTO_FREE char *whole = path_join(split->top, path);
    if (basename(whole)[0] == '.')
        return false;
    if (is_dir && !is_kustomization(whole))
        return true;
    split->has_kustomization |= is_dir;
    if (is_dir || str_ends(path, ".yaml") || str_ends(path, ".yml"))
        strlist_add(split->parts, whole);
    return false;
}

/* A folder is read as Flux reads it: a kustomization in it stands for all that is below that. */
static bool add_parts(const char *path, StrList *parts, Err *err)
{
    AUTO_STRLIST StrList found = {0};
    AUTO_NODE Node folder = {0};
    Split split = {path, &found, false};
    if (file_is_dir(path) && !is_kustomization(path) &&
        !(node_find(NULL, path, &folder, err) &&
          tree_walk(&folder, &(Walker){is_own_part, NULL, &split}, err)))
        return false;
    if (!split.has_kustomization)
        strlist_add(parts, path);
    for (size_t i = 0; split.has_kustomization && i < found.count; i++)
        strlist_add(parts, found.items[i]);
    return true;
}

/* Adds {object, place, part} for each object; part is the real path, or null. */
static bool read_part(const char *top, char *path, json_t *found, Err *err)
{
    AUTO_RENDER Render render = {0};
    bool unused;
    AUTO_DECRYPTION Decryption *decryption = decryption_without_keys(&unused);
    char *below = !top ? path : path[strlen(top)] ? path + strlen(top) + 1 : ".";
    AUTO_CONTENT Content content =
        content_of_paths(is_kustomization(path) ? "kustomize" : "manifests", &(StrList){&below, 1});
    content.root = top;
    content.decryption = decryption;
    if (!content_render(&content, &render, err))
        return false;
    AUTO_FREE char *real = str_eq(path, "-") ? NULL : realpath(path, NULL);
    for (size_t i = 0; i < render.count; i++) {
        const RenderedObject *each = &render.objects[i];
        json_t *object = json_parse(each->json, strlen(each->json), err);
        AUTO_FREE char *place = str_printable_copy(each->place);
        if (!object)
            return false;
        json_array_append_new(found, json_pack("{sossso}", "object", object, "place", place, "part",
                                               json_string_nocheck(str_or(real, ""))));
    }
    return true;
}

bool roots_read(const char *top, const StrList *paths, const StrList *checkouts, Import *import,
                json_t *given, Err *err)
{
    AUTO_STRLIST StrList parts = {0};
    AUTO_JSON json_t *found = json_array();
    for (size_t i = 0; i < paths->count; i++)
        if (!add_parts(paths->items[i], &parts, err))
            return false;
    for (size_t i = 0; i < parts.count; i++)
        if (!read_part(top, parts.items[i], found, err))
            return false;
    roots_mark_children(found, checkouts);
    size_t i;
    json_t *each;
    json_array_foreach (found, i, each) {
        if (json_at(each, "isChild"))
            continue;
        if (!import_add(import, json_at(each, "object"), json_text(each, "place"), false, err))
            return false;
        json_array_append(given, json_at(each, "object"));
    }
    return true;
}

/* The checkout that holds the first path, or the only one. The caller frees its URL. */
static char *own_url(const StrList *paths, const StrList *checkouts)
{
    AUTO_FREE char *root = paths->count ? realpath(paths->items[0], NULL) : NULL;
    for (size_t i = 0; i < checkouts->count; i++) {
        const char *each = checkouts->items[i], *equals = strchr(each, '=');
        AUTO_FREE char *dir = realpath(equals + 1, NULL);
        bool holds = root && dir && str_starts(root, dir) && strchr("/", root[strlen(dir)]);
        if ((holds || checkouts->count == 1) && !memchr(each, '#', (size_t)(equals - each)))
            return xstrndup(each, (size_t)(equals - each));
    }
    return NULL;
}

static void add_note(json_t *result, const char *key, const char *message)
{
    json_array_append_new(json_at(result, "notes"),
                          json_pack("{sossssss}", "object", json_sprintf("GitRepository %s", key),
                                    "field", "", "effect", EFFECT_NOTE, "message", message));
}

/* Their "NAMESPACE/NAME", each with the namespaces that use it. */
static json_t *missing_repositories(const json_t *objects)
{
    json_t *missing = json_object(), *object;
    size_t i;
    json_array_foreach (objects, i, object) {
        const json_t *ref = json_at(object, "spec.source.gitRepository");
        const char *home = json_text(object, "metadata.namespace");
        AUTO_FREE char *key =
            xasprintf("%s/%s", str_or(json_str(ref, "namespace"), home), json_text(ref, "name"));
        if (ref && !json_object_get(missing, key))
            json_object_set_new(missing, key, json_array());
        if (ref && !json_has_text(json_object_get(missing, key), home))
            json_array_append_new(json_object_get(missing, key), json_string(home));
    }
    json_array_foreach (objects, i, object) {
        AUTO_FREE char *key = xasprintf("%s/%s", json_text(object, "metadata.namespace"),
                                        json_text(object, "metadata.name"));
        if (str_eq(json_str(object, "kind"), "GitRepository"))
            json_object_del(missing, key);
    }
    return missing;
}

json_t *roots_convert(Import *import, const StrList *paths, const StrList *checkouts, Err *err)
{
    AUTO_JSON json_t *result = import_run(import);
    if (import_has_failed(import, err))
        return NULL;
    AUTO_JSON json_t *missing = missing_repositories(json_at(result, "objects"));
    AUTO_FREE char *url = own_url(paths, checkouts);
    /* Beside another repository, nothing says that it is the one in the checkout. */
    bool is_only = json_object_size(missing) == 1 &&
                   !json_find(json_at(result, "objects"), "kind", "GitRepository");
    const char *key;
    json_t *users;
    json_object_foreach (missing, key, users) {
        const char *slash = strchr(key, '/');
        if (!url || !(is_only || str_eq(slash, "/flux-system"))) {
            add_note(result, key, "it is not in the input, and its apps wait until it exists");
            continue;
        }
        if (url_has_login(url)) {
            err_input(err, "--checkout: the URL must not hold a login");
            return NULL;
        }
        json_t *source =
            json_pack("{sssss{ssss%}s{sssO}}", "apiVersion", SOURCE_API, "kind", "GitRepository",
                      "metadata", "name", slash + 1, "namespace", key, (size_t)(slash - key),
                      "spec", "url", url, "allowedNamespaces", users);
        json_array_insert_new(json_at(result, "objects"), 0, source);
        add_note(result, key,
                 "it is not in the input, so it is made from --checkout: it follows the default "
                 "branch, and has no login");
    }
    return TAKE(result);
}

json_t *roots_to_follow(const json_t *result, const json_t *given, const char *namespace)
{
    json_t *roots = json_deep_copy(result), *replaced = json_array(), *object;
    size_t i;
    json_array_foreach (given, i, object)
        json_array_append(import_replaces(object) ? replaced : json_at(roots, "objects"), object);
    json_object_set_new(roots, "replaced", replaced);
    json_set_text(roots, "namespace", namespace);
    return roots;
}
