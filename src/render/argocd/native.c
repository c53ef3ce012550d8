/* Argo CD's settings as those of convoy's renderers. */
#include "render/argocd/settings.h"

#include "manifest/values.h"
#include "manifest/yaml/yaml.h"

static void copy_field(json_t *to, const char *key, const json_t *from, const char *field)
{
    json_t *value = json_at(from, field);
    if (json_is_true(value) || json_string_length(value) || json_array_size(value))
        json_object_set(to, key, value);
}

static json_t *expanded(const json_t *env, const char *text)
{
    AUTO_FREE char *result = argocd_expand(env, str_or(text, ""));
    return json_string(result);
}

/* With no env, only a copy. NULL if it is empty. */
static json_t *expanded_map(const json_t *env, const json_t *map)
{
    json_t *out = json_object_size(map) ? json_object() : NULL;
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)map, key, value) {
        const char *text = str_or(json_string_value(value), "");
        json_object_set_new(out, key, env ? expanded(env, text) : json_string(text));
    }
    return out;
}

/* [NAME=]IMAGE[:TAG][@DIGEST], as `kustomize edit set image` takes it. */
static json_t *image_of(char *text)
{
    char *equals = strchr(text, '='), *image = equals ? equals + 1 : text, *digest = image;
    if (equals)
        *equals = '\0';
    strsep(&digest, "@");
    char *tag = strrchr(image, ':');
    if (tag && !strchr(tag, '/'))
        *tag++ = '\0';
    else
        tag = NULL;
    if (!*text || (!equals && !tag && !digest))
        return NULL;
    return json_pack("{ssss*ss*ss*}", "name", text, "newName", equals ? str_or(image, NULL) : NULL,
                     "newTag", str_or(tag, NULL), "digest", str_or(digest, NULL));
}

static bool add_images(const json_t *images, const json_t *env, json_t *block, Err *err)
{
    AUTO_JSON json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(images); i++) {
        AUTO_FREE char *text = argocd_expand(env, json_string_value(json_array_get(images, i)));
        if (json_array_append_new(list, image_of(text)) != 0)
            return err_input(err, "kustomize.images[%zu]: must be NAME=IMAGE or IMAGE:TAG", i);
    }
    if (json_array_size(list))
        json_object_set(block, "images", list);
    return true;
}

static bool add_replicas(const json_t *replicas, json_t *block, Err *err)
{
    AUTO_JSON json_t *list = json_array();
    size_t i;
    const json_t *entry;
    json_array_foreach (replicas, i, entry) {
        int64_t count = json_int(entry, "count", 0);
        if (json_str(entry, "count") && !str_to_int(json_str(entry, "count"), &count))
            return err_input(err, "kustomize.replicas[%zu].count: must be a number", i);
        json_array_append_new(list, json_pack("{sssI}", "name", json_text(entry, "name"), "count",
                                              (json_int_t)count));
    }
    if (json_array_size(list))
        json_object_set(block, "replicas", list);
    return true;
}

json_t *argocd_kustomize(const json_t *kustomize, const char *path, const json_t *env, Err *err)
{
    static const char *const same[] = {"namePrefix", "nameSuffix", "namespace",
                                       "patches",    "components", "ignoreMissingComponents"};
    bool expands = json_bool(kustomize, "commonAnnotationsEnvsubst", false);
    AUTO_JSON json_t *block =
        json_pack("{sssbsbso*}", "path", path, "enableHelm", true, "allowRemoteBases", true,
                  "commonAnnotations",
                  expanded_map(expands ? env : NULL, json_at(kustomize, "commonAnnotations")));
    for (size_t i = 0; i < COUNT(same); i++)
        copy_field(block, same[i], kustomize, same[i]);
    json_t *labels = expanded_map(env, json_at(kustomize, "commonLabels"));
    if (labels && json_bool(kustomize, "labelWithoutSelector", false))
        json_object_set_new(block, "labels",
                            json_pack("[{sosb}]", "pairs", labels, "includeTemplates",
                                      json_bool(kustomize, "labelIncludeTemplates", false)));
    else if (labels)
        json_object_set_new(block, "commonLabels", labels);
    return add_images(json_at(kustomize, "images"), env, block, err) &&
                   add_replicas(json_at(kustomize, "replicas"), block, err)
               ? TAKE(block)
               : NULL;
}

static json_t *jsonnet_variables(const json_t *variables, const json_t *env)
{
    json_t *list = json_array();
    size_t i;
    const json_t *each;
    json_array_foreach (variables, i, each)
        json_array_append_new(list, json_pack("{sssosb}", "name", json_text(each, "name"), "value",
                                              expanded(env, json_str(each, "value")), "code",
                                              json_bool(each, "code", false)));
    return list;
}

json_t *argocd_manifests(const json_t *directory, const char *path, const json_t *env)
{
    json_t *libs = json_pack("[s]", path);
    size_t i;
    const json_t *lib;
    json_array_foreach (json_at(directory, "jsonnet.libs"), i, lib) {
        const char *folder = json_string_value(lib);
        json_array_append_new(libs, json_string(str_or(folder + strspn(folder, "/"), ".")));
    }
    json_t *block =
        json_pack("{s[s]sssbs{sososo}}", "paths", path, "style", "argocd", "recurse",
                  json_bool(directory, "recurse", false), "jsonnet", "tla",
                  jsonnet_variables(json_at(directory, "jsonnet.tlas"), env), "extVars",
                  jsonnet_variables(json_at(directory, "jsonnet.extVars"), env), "libs", libs);
    static const char *const patterns[] = {"include", "exclude"};
    for (i = 0; i < COUNT(patterns); i++)
        if (*json_text(directory, patterns[i]))
            json_object_set_new(block, patterns[i],
                                json_pack("[O]", json_at(directory, patterns[i])));
    return block;
}

/* From the top of the source, where a path that begins with "/" starts too. */
static json_t *file_path(const char *folder, const json_t *env, const char *text)
{
    AUTO_FREE char *path = argocd_expand(env, text);
    return path[0] == '/' ? json_string(path + strspn(path, "/"))
                          : json_sprintf("%s/%s", folder, path);
}

static void add_entry(json_t *list, const char *type, json_t *details)
{
    json_array_append_new(list, json_pack("{ssso}", "type", type, type, details));
}

static bool add_inline(const json_t *helm, json_t *list, Err *err)
{
    AUTO_BUF Buf text = {0};
    buf_adds(&text, json_text(helm, "values"));
    /* Argo CD does not read the text if there is an object. */
    json_t *object = json_at(helm, "valuesObject");
    json_t *values =
        json_is_object(object) ? json_incref(object) : values_read("helm.values", &text, err);
    if (json_is_object(values))
        add_entry(list, "inline", values);
    return values != NULL;
}

/* helm applies every --set before any --set-string, and --set-file last. */
static void add_parameters(const json_t *helm, const char *path, const json_t *env, json_t *list)
{
    size_t i;
    const json_t *each;
    for (int as_text = 0; as_text < 2; as_text++)
        json_array_foreach (json_at(helm, "parameters"), i, each)
            if (as_text == json_bool(each, "forceString", json_bool(each, "forcestring", false)))
                add_entry(list, "set",
                          json_pack("{sssosb}", "name", json_text(each, "name"), "value",
                                    expanded(env, json_str(each, "value")), "forceString",
                                    as_text));
    json_array_foreach (json_at(helm, "fileParameters"), i, each)
        add_entry(list, "set",
                  json_pack("{ssso}", "name", json_text(each, "name"), "path",
                            file_path(path, env, json_text(each, "path"))));
}

json_t *argocd_helm(const json_t *helm, const char *path, const json_t *env, ArgoValues *values,
                    Err *err)
{
    static const char *const same[] = {"releaseName", "kubeVersion", "apiVersions",
                                       "skipSchemaValidation"};
    *values = (ArgoValues){json_array(), json_array()};
    AUTO_JSON json_t *seen = json_object();
    size_t i;
    const json_t *file;
    json_array_foreach (json_at(helm, "valueFiles"), i, file) {
        AUTO_JSON json_t *whole = file_path(path, env, json_string_value(file));
        /* A file that is listed twice counts where it stands first. */
        if (!json_object_get(seen, json_string_value(whole)))
            add_entry(values->files, "file",
                      json_pack("{sOsb}", "path", whole, "optional",
                                json_bool(helm, "ignoreMissingValueFiles", false)));
        json_object_set(seen, json_string_value(whole), whole);
    }
    if (!add_inline(helm, values->overrides, err))
        return NULL;
    add_parameters(helm, path, env, values->overrides);
    json_t *block = json_pack("{ss}", "path", path);
    copy_field(block, "releaseName", env, "ARGOCD_APP_NAME");
    copy_field(block, "releaseNamespace", helm, "namespace");
    for (i = 0; i < COUNT(same); i++)
        copy_field(block, same[i], helm, same[i]);
    if (json_bool(helm, "skipCrds", false))
        json_set_text(block, "crds", "skip");
    return block;
}

void argocd_values_free(ArgoValues *values)
{
    json_decref(values->files);
    json_decref(values->overrides);
}
