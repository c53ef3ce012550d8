/* How an Argo CD Application is rendered. */
#include "base/dns.h"
#include "manifest/yaml/yaml.h"
#include "render/translate/work.h"

#include <strings.h>

enum { DEEPEST_PARAMETER = 32 };

/* Argo CD puts its own variables into what holds one of these. */
static bool has_variable(const char *text)
{
    return strchr(text, '$');
}

/* The type that `helm --set` gives it. */
static json_t *typed_value(const char *text)
{
    int64_t number;
    if (!strcasecmp(text, "true") || !strcasecmp(text, "false"))
        return json_boolean(!strcasecmp(text, "true"));
    if (!strcasecmp(text, "null"))
        return json_null();
    if ((text[0] != '0' || !text[1]) && str_to_int(text, &number))
        return json_integer(number);
    return json_string(text);
}

/* A list cannot be changed in part by a file of values, so an index has no equal. */
static bool set_parameter(json_t *values, const json_t *parameter)
{
    const char *name = json_text(parameter, "name"), *value = json_str(parameter, "value");
    if (!*name || strpbrk(name, "[,=") || !value || value[0] == '{' || strchr(value, '\\') ||
        has_variable(value) || strlen(name) > 1024)
        return false;
    AUTO_BUF Buf key = {0};
    for (int depth = 0; *name; name++) {
        if (*name != '.') {
            name += *name == '\\' && name[1];
            buf_add(&key, name, 1);
            continue;
        }
        if (++depth > DEEPEST_PARAMETER)
            return false;
        if (!json_is_object(json_object_get(values, buf_text(&key))))
            json_object_set_new(values, buf_text(&key), json_object());
        values = json_object_get(values, buf_text(&key));
        buf_resize(&key, 0);
    }
    bool as_text = json_bool(parameter, "forceString", false);
    return json_object_set_new(values, buf_text(&key),
                               as_text ? json_string(value) : typed_value(value)) == 0;
}

/* {name, ref} of the source that "$NAME/..." stands for. lent remembers them. */
static const json_t *lender_of(Origin *origin, const char *name, json_t *lent)
{
    size_t i;
    json_t *source;
    json_array_foreach (json_at(origin->spec, "sources"), i, source) {
        if (!json_at(source, "repoURL") || !take_if(origin, source, "ref", name))
            continue;
        AUTO_FREE char *field = xasprintf("spec.sources[%zu]", i);
        AUTO_FREE char *url = import_take_url(origin, source, "repoURL", field);
        const json_t *repository;
        take_text(origin, source, "name");
        if (url)
            json_object_set_new(lent, name,
                                import_argo_git(origin, source, field, url, &repository));
    }
    return json_object_get(lent, name);
}

static void convert_value_files(Origin *origin, json_t *files, const char *folder, json_t *release)
{
    AUTO_JSON json_t *lent = json_object();
    const json_t *own = json_at(release, "spec.source.gitRepository");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *file = str_or(json_string_value(json_array_get(files, i)), "");
        const char *slash = strchr(file, '/');
        AUTO_FREE char *ref =
            file[0] == '$' && slash ? xstrndup(file + 1, (size_t)(slash - file - 1)) : NULL;
        const json_t *repository =
            ref ? json_object_get(lent, ref) ?: lender_of(origin, ref, lent) : own;
        AUTO_FREE char *path = ref || file[0] == '/'
                                   ? xstrdup(slash + 1)
                                   : xasprintf("%s/%s", str_or(folder, "."), file);
        /* In first place, the chart's own values change nothing. */
        if (i == 0 && str_eq(file, "values.yaml"))
            take_item(origin, files, i);
        else if (repository && *file && *path && !strpbrk(path, "$*?[") &&
                 !str_contains(file, "://")) {
            json_t *details = json_deep_copy(repository);
            json_object_set_new(details, "paths", json_pack("[s]", path));
            import_add_values(release, "gitRepository", details);
            take_item(origin, files, i);
        }
    }
}

static void convert_values(Origin *origin, json_t *helm, json_t *release)
{
    json_t *object = take_value(origin, helm, "valuesObject", JSON_OBJECT);
    const char *text = json_text(helm, "values");
    Err err;
    AUTO_JSON json_t *parsed = object ? NULL : yaml_read_one("values", text, strlen(text), &err);
    /* Argo CD does not read the text if there is an object. */
    if (object || json_is_object(parsed) || json_is_null(parsed))
        take_text(origin, helm, "values");
    if (json_object_size(object ? object : parsed))
        import_add_values(release, "inline", json_incref(object ? object : parsed));

    json_t *parameters = json_at(helm, "parameters");
    AUTO_JSON json_t *set = json_object();
    for (size_t i = 0; i < json_array_size(parameters); i++)
        if (set_parameter(set, json_array_get(parameters, i)))
            take_item(origin, parameters, i);
    if (json_object_size(set))
        import_add_values(release, "inline", json_incref(set));
}

static void convert_helm(Origin *origin, json_t *helm, const char *folder, json_t *release)
{
    json_t *settings = import_content(release, "helm");
    const char *name = str_or(json_str(helm, "releaseName"), origin->name);
    if (is_dns_subdomain(name) && strlen(name) <= LONGEST_RELEASE_NAME) {
        json_set_text(settings, "releaseName", name);
        take_text(origin, helm, "releaseName");
    } else {
        import_note(origin, EFFECT_MANUAL, "metadata.name", "the chart gets another release name");
    }
    if (take_switch(origin, helm, "skipSchemaValidation"))
        json_object_set_new(settings, "skipSchemaValidation", json_true());
    /* convoy never applies a chart's tests. */
    take_switch(origin, helm, "skipTests");
    take_if(origin, helm, "version", "v3");
    convert_value_files(origin, json_at(helm, "valueFiles"), folder, release);
    convert_values(origin, helm, release);
}

/* What the Application says, what Argo CD found, or what the folder shows; else NULL. */
static const char *type_of(const Origin *origin, const json_t *source, const json_t *folder)
{
    const char *found = json_text(origin->object, "status.sourceType");
    if (json_at(source, "helm") || !str_empty(json_str(source, "chart")) || str_eq(found, "Helm"))
        return "helm";
    if (json_at(source, "kustomize") || str_eq(found, "Kustomize"))
        return "kustomize";
    if (json_at(source, "directory") || str_eq(found, "Directory"))
        return "manifests";
    return import_folder_type(folder);
}

static void check_directory(Origin *origin, json_t *source, const char *field, const json_t *folder)
{
    if (!take_switch(origin, source, "directory.recurse") && json_bool(folder, "nested", true))
        import_note(origin, EFFECT_MANUAL, field,
                    "convoy also reads subfolders, which Argo CD did not%s",
                    folder ? "" : "; --checkout shows whether there are any");
    size_t i;
    const json_t *file;
    json_array_foreach (json_at(folder, "files"), i, file) {
        if (str_ends(json_string_value(file), ".jsonnet")) {
            import_note(origin, EFFECT_MANUAL, field, "jsonnet files need a content of that type");
            return;
        }
    }
}

void import_argo_content(Origin *origin, json_t *source, const char *field, const char *url,
                         const char *namespace, json_t *release)
{
    if (json_at(source, "plugin") ||
        str_eq(json_str(origin->object, "status.sourceType"), "Plugin")) {
        import_note(origin, EFFECT_SKIPPED, field, "a plugin renders it");
        return;
    }
    const char *path = take_text(origin, source, "path");
    AUTO_JSON json_t *folder = import_look(origin, url, path);
    const char *type = type_of(origin, source, folder);
    take_text(origin, source, "name");
    if (take_text(origin, source, "chart"))
        json_set_text(import_content(release, "helm"), "releaseNamespace", namespace);
    else
        import_folder(release, str_or(type, "manifests"), path, namespace);
    if (!type)
        import_note(origin, EFFECT_MANUAL, field,
                    "taken for plain manifests, but may be a chart or a kustomization; "
                    "--checkout shows which");
    else if (str_eq(type, "helm"))
        convert_helm(origin, json_at(source, "helm"), path, release);
    else if (str_eq(type, "kustomize"))
        import_patches(origin, json_at(source, "kustomize.patches"), release);
    else
        check_directory(origin, source, field, folder);
}
