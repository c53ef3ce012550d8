#include "render/helm/assembly.h"

#include "base/bom.h"

/* The validator has these built in, and loads any other. */
static bool is_known_dialect(const char *url)
{
    static const char *const dialects[] = {
        "schema",          "draft-04/schema",      "draft-06/schema",
        "draft-07/schema", "draft/2019-09/schema", "draft/2020-12/schema"};
    for (size_t i = 0; i < COUNT(dialects); i++) {
        AUTO_FREE char *plain = xasprintf("http://json-schema.org/%s", dialects[i]);
        AUTO_FREE char *secure = xasprintf("https://json-schema.org/%s", dialects[i]);
        AUTO_FREE char *bare = xstrndup(url, strlen(url) - str_ends(url, "#"));
        if (str_eq(bare, plain) || str_eq(bare, secure))
            return true;
    }
    return false;
}

static bool leads_outside(const char *key, const char *target)
{
    if (str_eq(key, "$schema"))
        return !is_known_dialect(target);
    bool is_reference =
        str_eq(key, "$ref") || str_eq(key, "$dynamicRef") || str_eq(key, "$recursiveRef");
    return is_reference && *target && *target != '#' && !is_known_dialect(target);
}

/* Everywhere, since a pointer can make a schema of any part, even of a default. */
static bool check_value(json_t *value, Err *err)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check_value(json_array_get(value, i), err))
            return false;
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member) {
        if (json_is_string(member) && leads_outside(key, json_string_value(member)))
            return err_input(err, "%s \"%s\" leads outside the file", key,
                             json_string_value(member));
        if (!check_value(member, err))
            return false;
    }
    return true;
}

bool chart_schema_check(const char *text, size_t len, Err *err)
{
    size_t mark = bom_length(text, len);
    if (len == mark)
        return true;
    json_error_t error;
    AUTO_JSON json_t *schema =
        json_loadb(text + mark, len - mark, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, &error);
    return schema ? check_value(schema, err)
                  : err_input(err, "line %d: %s", error.line, error.text);
}
