#include "base/str.h"
#include "manifest/check/normalize.h"
#include "manifest/field.h"
#include "manifest/object.h"

bool normalize_string_map(json_t *root, const char *path, Err *err)
{
    json_t *map = json_at(root, path), *value;
    if (!field_expect(map, JSON_OBJECT, path, err))
        return false;
    const char *key;
    json_object_foreach (map, key, value) {
        if (!field_expect(value, JSON_STRING, key, err))
            return err_wrap(err, "%s", path);
        if (json_is_null(value))
            json_object_set_new(map, key, json_string(""));
    }
    return true;
}

static bool is_path_segment(const char *text)
{
    return *text && !str_eq(text, ".") && !str_eq(text, "..") && !strpbrk(text, "/%");
}

static bool check_segment(const json_t *object, const char *path, Err *err)
{
    if (!field_require_word(json_at(object, path), path, err))
        return false;
    const char *text = json_text(object, path);
    return is_path_segment(text) ||
           err_input(err, "%s: \"%s\" may not be \".\" or \"..\", nor hold \"/\" or \"%%\"", path,
                     text);
}

static bool check_api_version(const json_t *object, Err *err)
{
    if (!field_require_word(json_object_get(object, "apiVersion"), "apiVersion", err))
        return false;
    const char *api_version = json_text(object, "apiVersion");
    AUTO_FREE char *group = api_version_group(api_version);
    if (is_path_segment(api_version_version(api_version)) && !strpbrk(api_version, " ?#") &&
        (!strchr(api_version, '/') || is_path_segment(group)))
        return true;
    return err_input(err, "apiVersion: \"%s\" is not VERSION or GROUP/VERSION", api_version);
}

static bool check_names(const json_t *object, Err *err)
{
    if (json_at(object, "metadata.namespace") && !check_segment(object, "metadata.namespace", err))
        return false;
    if (json_at(object, "metadata.name") || !json_at(object, "metadata.generateName"))
        return check_segment(object, "metadata.name", err);
    if (object_hook(object) == HOOK_NONE)
        return err_input(err, "metadata.name: missing; generateName alone would make a new object "
                              "on every sync, and is only for hooks");
    return check_segment(object, "metadata.generateName", err);
}

static void drop_unset(json_t *metadata)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (metadata, next, key, value)
        if (json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0))
            json_object_del(metadata, key);
}

static void drop_annotation(json_t *metadata, const char *key)
{
    json_t *annotations = json_object_get(metadata, "annotations");
    if (json_object_del(annotations, key) == 0 && json_object_size(annotations) == 0)
        json_object_del(metadata, "annotations");
}

/* What an export from a cluster carries, and the cluster alone may write. */
static void drop_server_fields(json_t *object, json_t *metadata)
{
    static const char *const fields[] = {
        "creationTimestamp", "deletionGracePeriodSeconds",
        "deletionTimestamp", "generation",
        "managedFields",     "resourceVersion",
        "selfLink",          "uid",
    };
    for (size_t i = 0; i < COUNT(fields); i++)
        json_object_del(metadata, fields[i]);
    json_object_del(object, "status");
    drop_annotation(metadata, "kubectl.kubernetes.io/last-applied-configuration");
    if (object_is(object, "apps", "Deployment"))
        drop_annotation(metadata, "deployment.kubernetes.io/revision");
    if (object_is(object, "apps", "DaemonSet"))
        drop_annotation(metadata, "deprecated.daemonset.template.generation");
}

static bool check_replace(const json_t *object, Err *err)
{
    const char *value = json_annotation(object, ANNOTATION_REPLACE);
    return !value || str_eq(value, "true") || str_eq(value, "false") ||
           err_input(err, "annotation " ANNOTATION_REPLACE ": \"%s\" is not true or false", value);
}

bool normalize_metadata(json_t *object, Err *err)
{
    json_t *metadata = json_object_get(object, "metadata");
    if (!check_api_version(object, err) ||
        !field_require_word(json_object_get(object, "kind"), "kind", err) ||
        !field_expect(metadata, JSON_OBJECT, "metadata", err))
        return false;
    drop_unset(metadata);
    drop_server_fields(object, metadata);
    return normalize_string_map(object, "metadata.annotations", err) &&
           normalize_string_map(object, "metadata.labels", err) && check_names(object, err) &&
           check_replace(object, err);
}
