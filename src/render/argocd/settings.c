#include "render/argocd/settings.h"

#include "base/str.h"

typedef enum { TEXT, SWITCH, COUNT_OR_TEXT, TEXTS, TEXT_MAP, ANY_MAP, BLOCK, BLOCKS } Shape;

typedef struct Setting {
    const char *name;
    Shape shape;
    const struct Setting *members;               /* of a block; ends with no name */
    const char *(*refuses)(const json_t *value); /* optional; of each item of a list */
} Setting;

static const char *other_helm(const json_t *version)
{
    return str_eq(str_or(json_string_value(version), "v3"), "v3") ? NULL : "convoy has one helm";
}

static const char *other_kustomize(const json_t *version)
{
    return json_string_length(version) ? "convoy has one kustomize" : NULL;
}

static const char *turned_on(const json_t *value)
{
    return json_is_true(value) ? "it is not supported" : NULL;
}

static const char *not_one_file(const json_t *value)
{
    const char *path = json_string_value(value);
    return str_contains(path, "://") ? "files are read only from sources, and not from a URL"
           : strpbrk(path, "*?[")    ? "a pattern is not supported; list the files"
                                     : NULL;
}

#define MEMBERS(...)                                                                               \
    .members = (const Setting[])                                                                   \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

static const Setting variable[] = {
    {"name", .shape = TEXT}, {"value", .shape = TEXT}, {"code", .shape = SWITCH}, {0}};

static const Setting helm[] = {
    {"valueFiles", TEXTS, .refuses = not_one_file},
    {"ignoreMissingValueFiles", .shape = SWITCH},
    {"values", .shape = TEXT},
    {"valuesObject", .shape = ANY_MAP},
    {"parameters", BLOCKS,
     MEMBERS({"name", .shape = TEXT}, {"value", .shape = TEXT}, {"forceString", .shape = SWITCH},
             /* Image Updater writes it so, and Go reads keys in any case. */
             {"forcestring", .shape = SWITCH})},
    {"fileParameters", BLOCKS,
     MEMBERS({"name", .shape = TEXT}, {"path", TEXT, .refuses = not_one_file})},
    {"releaseName", .shape = TEXT},
    {"namespace", .shape = TEXT},
    {"version", TEXT, .refuses = other_helm},
    {"kubeVersion", .shape = TEXT},
    {"apiVersions", .shape = TEXTS},
    {"passCredentials", .shape = SWITCH},
    {"skipCrds", .shape = SWITCH},
    {"skipTests", .shape = SWITCH},
    {"skipSchemaValidation", .shape = SWITCH},
    {0},
};

static const Setting patch_fields[] = {
    {"path", .shape = TEXT},
    {"patch", .shape = TEXT},
    {"target", BLOCK,
     MEMBERS({"group", .shape = TEXT}, {"version", .shape = TEXT}, {"kind", .shape = TEXT},
             {"name", .shape = TEXT}, {"namespace", .shape = TEXT},
             {"labelSelector", .shape = TEXT}, {"annotationSelector", .shape = TEXT})},
    {"options", BLOCK,
     MEMBERS({"allowNameChange", .shape = SWITCH}, {"allowKindChange", .shape = SWITCH})},
    {0},
};

static const char *any_value(const json_t *value)
{
    return json_string_length(value) ? "it is not supported" : NULL;
}

static const Setting kustomize[] = {
    {"namePrefix", .shape = TEXT},
    {"nameSuffix", .shape = TEXT},
    {"namespace", .shape = TEXT},
    {"images", .shape = TEXTS},
    {"replicas", BLOCKS, MEMBERS({"name", .shape = TEXT}, {"count", .shape = COUNT_OR_TEXT})},
    {"commonLabels", .shape = TEXT_MAP},
    {"forceCommonLabels", .shape = SWITCH},
    {"labelWithoutSelector", .shape = SWITCH},
    {"labelIncludeTemplates", .shape = SWITCH},
    {"commonAnnotations", .shape = TEXT_MAP},
    {"forceCommonAnnotations", .shape = SWITCH},
    {"commonAnnotationsEnvsubst", .shape = SWITCH},
    {"patches", BLOCKS, .members = patch_fields},
    {"components", .shape = TEXTS},
    {"ignoreMissingComponents", .shape = SWITCH},
    {"version", TEXT, .refuses = other_kustomize},
    {"kubeVersion", TEXT, .refuses = any_value},
    {"apiVersions", TEXTS, .refuses = any_value},
    {0},
};

static const Setting directory[] = {
    {"recurse", .shape = SWITCH},
    {"include", .shape = TEXT},
    {"exclude", .shape = TEXT},
    {"disableExtensionFilter", SWITCH, .refuses = turned_on},
    {"jsonnet", BLOCK,
     MEMBERS({"tlas", BLOCKS, .members = variable}, {"extVars", BLOCKS, .members = variable},
             {"libs", .shape = TEXTS})},
    {0},
};

static const Setting blocks[] = {{"helm", BLOCK, .members = helm},
                                 {"kustomize", BLOCK, .members = kustomize},
                                 {"directory", BLOCK, .members = directory},
                                 {0}};

static bool refuse(BadSetting *bad, const char *field, const json_t *value, const char *cause)
{
    *bad = (BadSetting){.value = value, .cause = cause};
    snprintf(bad->field, sizeof bad->field, "%s", field);
    str_make_printable(bad->field);
    return false;
}

static const char *misfit(Shape shape, const json_t *value)
{
    switch (shape) {
    case TEXT:
        return json_is_string(value) ? NULL : "must be a string";
    case SWITCH:
        return json_is_boolean(value) ? NULL : "must be true or false";
    case COUNT_OR_TEXT:
        return json_is_integer(value) || json_is_string(value) ? NULL : "must be a number";
    case TEXTS:
    case BLOCKS:
        return json_is_array(value) ? NULL : "must be a list";
    default:
        return json_is_object(value) ? NULL : "must be a mapping";
    }
}

static bool check(const Setting *setting, const json_t *value, const char *field, BadSetting *bad)
{
    const char *cause = misfit(setting->shape, value), *key;
    if (!cause && setting->refuses && !json_is_array(value))
        cause = setting->refuses(value);
    if (cause)
        return refuse(bad, field, value, cause);
    Setting item = *setting;
    item.shape = setting->shape == BLOCKS ? BLOCK : TEXT;
    size_t i;
    const json_t *part;
    json_array_foreach (value, i, part) {
        AUTO_FREE char *inner = xasprintf("%s[%zu]", field, i);
        if (!check(&item, part, inner, bad))
            return false;
    }
    json_object_foreach (setting->shape == ANY_MAP ? NULL : (json_t *)value, key, part) {
        AUTO_FREE char *inner = xasprintf("%s%s%s", field, *field ? "." : "", key);
        const Setting *member = setting->members;
        while (member && member->name && !str_eq(member->name, key))
            member++;
        if (member && !member->name)
            return refuse(bad, inner, part, "convoy does not know this field");
        if (!json_is_null(part) && !check(member ?: &item, part, inner, bad))
            return false;
    }
    return true;
}

bool argocd_settings_check(const json_t *source, BadSetting *bad)
{
    return check(&(Setting){"", BLOCK, .members = blocks}, source, "", bad);
}

static bool sets_anything(const json_t *block)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)block, key, value)
        if (json_is_true(value) || json_string_length(value) || json_array_size(value) ||
            (str_eq(key, "jsonnet") ? sets_anything(value) : json_object_size(value) > 0))
            return true;
    return false;
}

json_t *argocd_settings_of(const json_t *source)
{
    json_t *settings = json_object();
    for (const Setting *block = blocks; block->name; block++)
        if (sets_anything(json_at(source, block->name)))
            json_object_set_new(settings, block->name,
                                json_deep_copy(json_at(source, block->name)));
    return settings;
}

void argocd_merge_patch(json_t *target, const json_t *patch)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)patch, key, value) {
        if (json_is_null(value))
            json_object_del(target, key);
        else if (!json_is_object(value))
            json_object_set_new(target, key, json_deep_copy(value));
        else if (!json_is_object(json_object_get(target, key)))
            json_object_set_new(target, key, json_object());
        if (json_is_object(value))
            argocd_merge_patch(json_object_get(target, key), value);
    }
}
