#include "manifest/check/own_schema.h"

#include "api/embedded.h"
#include "base/regex.h"
#include "base/str.h"
#include "expr/expr.h"
#include "manifest/yaml/yaml.h"

static bool keep_schema(void *schemas, json_t *crd, int line UNUSED, Err *err UNUSED)
{
    const json_t *version = json_array_get(json_at(crd, "spec.versions"), 0);
    AUTO_FREE char *key = xasprintf("%s/%s %s", json_text(crd, "spec.group"),
                                    json_text(version, "name"), json_text(crd, "spec.names.kind"));
    json_object_set(schemas, key, json_at(version, "schema.openAPIV3Schema"));
    json_decref(crd);
    return true;
}

static const json_t *schema_of(const json_t *object)
{
    static json_t *schemas;
    if (!schemas) {
        schemas = json_object();
        yaml_read_all("crds", embedded_crds, strlen(embedded_crds), keep_schema, schemas,
                      &(Err){0});
    }
    AUTO_FREE char *key =
        xasprintf("%s %s", json_text(object, "apiVersion"), json_text(object, "kind"));
    return json_object_get(schemas, key);
}

static bool has_type(const json_t *value, const char *type)
{
    return !type ||
           str_eq(type, json_is_object(value)   ? "object"
                        : json_is_array(value)  ? "array"
                        : json_is_string(value) ? "string"
                        : json_is_number(value) ? "number"
                                                : "boolean") ||
           (json_is_integer(value) && str_eq(type, "integer"));
}

static double measure(const json_t *value)
{
    size_t characters = 0;
    for (const char *at = str_or(json_string_value(value), ""); *at; at++)
        characters += (*at & 0xc0) != 0x80;
    return json_is_number(value) ? json_number_value(value)
                                 : (double)(characters + json_array_size(value));
}

/* What is wrong with the value itself, or NULL. */
static const char *fault_of(const json_t *schema, const json_t *value)
{
    const json_t *least =
        json_at(schema, "minimum") ?: json_at(schema, "minLength") ?: json_at(schema, "minItems");
    const json_t *most =
        json_at(schema, "maximum") ?: json_at(schema, "maxLength") ?: json_at(schema, "maxItems");
    const char *text = json_string_value(value), *pattern = json_str(schema, "pattern");
    bool matches = true;
    if (!has_type(value, json_str(schema, "type")))
        return "it has the wrong type";
    if (least && measure(value) < json_number_value(least))
        return "it is too small";
    if (most && measure(value) > json_number_value(most))
        return "it is too large";
    if (text && pattern)
        regex_search(pattern, text, strlen(text), &matches, &(Err){0});
    if (text && json_at(schema, "enum"))
        matches = json_has_text(json_at(schema, "enum"), text);
    return matches ? NULL : "it has a value that is not allowed";
}

/* One that cannot be evaluated, as it needs the old object or a default, is left to the server. */
static const char *broken_rule(const json_t *schema, const json_t *value)
{
    AUTO_JSON json_t *variables = json_pack("{sO}", "self", value);
    size_t i;
    const json_t *rule;
    json_array_foreach (json_at(schema, "x-kubernetes-validations"), i, rule) {
        bool holds;
        if (expr_test(json_text(rule, "rule"), variables, &holds, &(Err){0}) && !holds)
            return str_or(json_str(rule, "message"), "it breaks a rule");
    }
    return NULL;
}

static bool check(const json_t *schema, json_t *value, const char *path, Err *err);

static bool check_members(const json_t *schema, json_t *value, const char *path, Err *err)
{
    size_t i;
    const char *key;
    json_t *member;
    json_array_foreach (json_at(schema, "required"), i, member)
        if (!json_object_get(value, json_string_value(member)))
            return err_input(err, "%s%s%s: it is missing", path, *path ? "." : "",
                             json_string_value(member));
    json_object_foreach (value, key, member) {
        if (!*path && (str_eq(key, "apiVersion") || str_eq(key, "kind") || str_eq(key, "metadata")))
            continue;
        AUTO_FREE char *field = xasprintf("%s%s%s", path, *path ? "." : "", key);
        const json_t *own = json_object_get(json_at(schema, "properties"), key)
                                ?: json_at(schema, "additionalProperties");
        if (!own && !json_bool(schema, "x-kubernetes-preserve-unknown-fields", false))
            return err_input(err, "%s: there is no such field", field);
        if (own && !check(own, member, field, err))
            return false;
    }
    return true;
}

static bool check_items(const json_t *schema, json_t *value, const char *path, Err *err)
{
    const json_t *keys = json_at(schema, "x-kubernetes-list-map-keys");
    const char *key =
        json_array_size(keys) == 1 ? json_string_value(json_array_get(keys, 0)) : NULL;
    size_t i;
    json_t *item;
    json_array_foreach (value, i, item) {
        AUTO_FREE char *field = xasprintf("%s[%zu]", path, i);
        if (!check(json_at(schema, "items"), item, field, err))
            return false;
        if (key && json_str(item, key) && json_find(value, key, json_str(item, key)) != item)
            return err_input(err, "%s.%s: an earlier item has it too", field, key);
    }
    return true;
}

static bool check(const json_t *schema, json_t *value, const char *path, Err *err)
{
    if (!schema || json_is_null(value))
        return true;
    const char *fault = fault_of(schema, value);
    if (!fault && !(json_is_object(value) ? check_members : check_items)(schema, value, path, err))
        return false;
    fault = fault ?: broken_rule(schema, value);
    return !fault || err_input(err, "%s: %s", path, fault);
}

bool own_schema_check(const json_t *object, Err *err)
{
    return check(schema_of(object), (json_t *)object, "", err);
}
