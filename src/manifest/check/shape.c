#include "manifest/check/shape.h"

#include "manifest/field.h"
#include "manifest/object.h"

#include <ctype.h>

typedef struct {
    const Map *known;
    Map *fields;
    Buf path;
    bool built_in, added;
} Survey;

/* Mappings of built-in kinds whose keys are the user's own. */
static bool has_free_keys(const char *name)
{
    static const char *const names[] = {"labels",       "annotations", "data",   "binaryData",
                                        "nodeSelector", "matchLabels", "limits", "requests"};
    return STR_IN(name, names);
}

static void survey_value(Survey *survey, const json_t *value, const char *name, bool free_keys)
{
    size_t len = survey->path.len;
    char type[] = {':', (char)('a' + (json_is_boolean(value) ? JSON_TRUE : json_typeof(value))), 0};
    buf_add(&survey->path, ".", 1);
    buf_adds(&survey->path, name);
    buf_adds(&survey->path, type);
    if (!map_get(survey->known, survey->path.data) && !map_get(survey->fields, survey->path.data)) {
        map_put(survey->fields, survey->path.data, survey->fields);
        survey->added = true;
    }
    const char *key;
    size_t i;
    const json_t *member;
    json_object_foreach ((json_t *)value, key, member)
        survey_value(survey, member, free_keys ? "*" : key,
                     (survey->built_in || str_eq(name, "metadata")) && has_free_keys(key));
    json_array_foreach (value, i, member)
        survey_value(survey, member, "[]", false);
    buf_resize(&survey->path, len);
}

bool shape_add(const json_t *object, const Map *known, Map *fields)
{
    Survey survey = {known, fields, .built_in = object_is_built_in(object)};
    buf_adds(&survey.path, json_text(object, "apiVersion"));
    survey_value(&survey, object, json_text(object, "kind"), false);
    buf_free(&survey.path);
    return survey.added;
}

void shape_outline(const char *json, Buf *out)
{
    while (*json) {
        const char *end = json + 1;
        if (*json == '"') {
            while (*end && *end != '"')
                end += *end == '\\' && end[1] ? 2 : 1;
            end += *end != '\0';
        }
        /* Of a value that is a string, only the quote stays. */
        if (!isdigit((unsigned char)*json))
            buf_add(out, json, *end == ':' ? (size_t)(end - json) : 1);
        else if (!isdigit((unsigned char)*end))
            buf_adds(out, "0");
        json = end;
    }
}

static bool has_type(const json_t *value, const char *type)
{
    if (!type || json_is_null(value))
        return true;
    return str_eq(type, "object")    ? json_is_object(value)
           : str_eq(type, "array")   ? json_is_array(value)
           : str_eq(type, "string")  ? json_is_string(value)
           : str_eq(type, "boolean") ? json_is_boolean(value)
                                     : json_is_number(value);
}

static bool is_implied(const char *key)
{
    return str_eq(key, "apiVersion") || str_eq(key, "kind") || str_eq(key, "metadata");
}

static bool check_value(const json_t *value, const json_t *schema, const char *path, Err *err)
{
    const char *type = json_str(schema, "type"), *key;
    if (!has_type(value, type))
        return err_input(err, "%s: is %s, and its CRD has the type %s", path,
                         field_type_name(value), type);
    bool is_resource = !*path || json_bool(schema, "x-kubernetes-embedded-resource", false);
    const json_t *properties = json_at(schema, "properties"), *member;
    const json_t *others = json_at(schema, "additionalProperties");
    bool closed = json_object_size(properties) > 0 && !others &&
                  !json_bool(schema, "x-kubernetes-preserve-unknown-fields", false);
    json_object_foreach ((json_t *)value, key, member) {
        if (is_resource && is_implied(key))
            continue;
        AUTO_FREE char *longer = xasprintf("%s%s%s", path, *path ? "." : "", key);
        const json_t *declared = json_object_get(properties, key) ?: others;
        if (!declared && closed)
            return err_input(err, "%s: field not declared in the schema of its CRD", longer);
        if (declared && !check_value(member, declared, longer, err))
            return false;
    }
    size_t i;
    json_array_foreach (value, i, member) {
        AUTO_FREE char *longer = xasprintf("%s[%zu]", path, i);
        if (!check_value(member, json_at(schema, "items"), longer, err))
            return false;
    }
    return true;
}

bool shape_check(const json_t *object, const json_t *schema, Err *err)
{
    return check_value(object, schema, "", err);
}
