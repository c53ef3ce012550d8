#include "render/kustomize/top.h"

#include "io/file.h"
#include "manifest/yaml/yaml.h"
#include "render/kustomize/settings.h"

static const char *const names[] = {"kustomization.yaml", "kustomization.yml", "Kustomization"};

bool is_kustomization_name(const char *name)
{
    return STR_IN(name, names);
}

bool kustomization_find(const Node *dir, Node *out, Err *err)
{
    *out = (Node){0};
    for (size_t i = 0; i < COUNT(names); i++) {
        AUTO_NODE Node file = {0};
        if (!node_find_from(dir, names[i], &file, err) && !file.missing)
            return false;
        if (file.missing || file.is_dir)
            continue;
        if (out->real)
            return err_input(err, "%s: the folder also has %s; keep one", out->shown, names[i]);
        *out = file;
        file = (Node){0};
    }
    return true;
}

json_t *kustomization_read(const Node *file, Err *err)
{
    AUTO_BUF Buf text = {0};
    /* kustomize too takes the last of a duplicate key. */
    AUTO_JSON json_t *document =
        node_read(file, MANIFEST_MAX_BYTES, &text, err)
            ? yaml_read_one_as_helm(file->shown, buf_text(&text), text.len, err)
            : NULL;
    if (json_is_null(document))
        return json_object();
    if (document && !json_is_object(document))
        err_input(err, "%s: a kustomization must be a mapping", file->shown);
    /* A copy, as aliases share nodes, and paths are about to be changed. */
    return json_is_object(document) ? json_deep_copy(document) : NULL;
}

typedef struct {
    const Node *dir;
    json_t *resources;
} Scan;

static bool add_resource(void *context, const char *path, const Node *file UNUSED, Err *err)
{
    const Scan *scan = context;
    AUTO_FREE char *entry = xasprintf("./%s", path);
    return json_array_append_new(scan->resources, json_string(entry)) == 0 ||
           err_input(err, "%s: holds a name that is not UTF-8", scan->dir->shown);
}

/* A folder with a kustomization stands for all that is in it. */
static bool wants_entry(void *context, const char *path, bool is_dir)
{
    const Scan *scan = context;
    if (!is_dir)
        return str_ends(path, ".yaml") || str_ends(path, ".yml");
    AUTO_NODE Node dir = {0};
    AUTO_NODE Node file = {0};
    Err later; /* the walk or the stage meets it again */
    if (str_eq(basename(path), ".git"))
        return false;
    if (!node_find_from(scan->dir, path, &dir, &later) ||
        (kustomization_find(&dir, &file, &later) && !file.real))
        return true;
    return !add_resource(context, path, NULL, &later);
}

static bool add_components(const Node *dir, json_t *kustomization, const json_t *settings, Err *err)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(settings, "components"), i, entry) {
        const char *path = str_or(json_string_value(entry), ".");
        AUTO_NODE Node component = {0};
        json_t *list = kustomization_list(kustomization, "components");
        if (node_find_from(dir, path, &component, err)) {
            if (!json_has_text(list, path))
                json_array_append_new(list, json_copy(entry));
        } else if (!component.missing || !json_bool(settings, "ignoreMissingComponents", false)) {
            return err_wrap(err, "components[%zu]", i);
        }
    }
    return true;
}

json_t *kustomization_with_settings(const Node *dir, const json_t *own, const json_t *settings,
                                    Err *err)
{
    AUTO_JSON json_t *kustomization = own ? json_deep_copy(own) : json_object();
    if (!own) {
        Scan scan = {dir, kustomization_list(kustomization, "resources")};
        if (!tree_walk(dir, &(Walker){wants_entry, add_resource, &scan}, err))
            return NULL;
    } else if (json_bool(settings, "generate", false) &&
               !json_array_size(kustomization_list(kustomization, "resources"))) {
        /* Flux does, so what it has deployed from here has these annotations. */
        json_object_set_new(kustomization, "buildMetadata", json_pack("[s]", "originAnnotations"));
    }
    kustomization_edit(kustomization, settings);
    return add_components(dir, kustomization, settings, err) ? TAKE(kustomization) : NULL;
}
