#include "cli/deploy/settings.h"

#include "io/stdin.h"

extern const char embedded_crds[];

typedef struct {
    const char *file;
    Map lines;
} Position;

static bool keep_content_schema(void *out, json_t *crd, int line UNUSED, Err *err UNUSED)
{
    if (str_eq(json_str(crd, "spec.names.kind"), "Release"))
        *(json_t **)out = json_incref(
            json_at(json_array_get(json_at(crd, "spec.versions"), 0),
                    "schema.openAPIV3Schema.properties.spec.properties.content.properties"));
    json_decref(crd);
    return true;
}

static bool has_type(const json_t *value, const char *type)
{
    return !type || str_eq(type, json_is_object(value)    ? "object"
                                 : json_is_array(value)   ? "array"
                                 : json_is_string(value)  ? "string"
                                 : json_is_integer(value) ? "integer"
                                 : json_is_boolean(value) ? "boolean"
                                                          : "none");
}

/* line is that of the nearest value that has one. */
static bool check(const Position *at, int line, const char *path, json_t *value,
                  const json_t *schema, Err *err)
{
    line = yaml_line_of(&at->lines, value) ?: line;
    const json_t *choices = json_at(schema, "enum");
    if (!schema)
        return err_input(err, "%s:%d: %s: unknown field", at->file, line, path);
    if (!has_type(value, json_str(schema, "type")))
        return err_input(err, "%s:%d: %s: must have the type %s", at->file, line,
                         str_or(path, "the settings"), json_text(schema, "type"));
    if (choices && !json_has_text(choices, json_string_value(value))) {
        AUTO_FREE char *words = json_to_text(choices);
        return err_input(err, "%s:%d: %s: must be one of %s", at->file, line, path, words);
    }
    const char *key;
    size_t i;
    json_t *member;
    json_array_foreach (json_at(schema, "required"), i, member)
        if (*path && !json_object_get(value, json_string_value(member)))
            return err_input(err, "%s:%d: %s.%s: missing", at->file, line, path,
                             json_string_value(member));
    if (json_bool(schema, "x-kubernetes-preserve-unknown-fields", false))
        return true;
    json_object_foreach (value, key, member) {
        AUTO_FREE char *inner = xasprintf("%s%s%s", path, *path ? "." : "", key);
        const json_t *declared = json_object_get(json_at(schema, "properties"), key);
        if (!check(at, line, inner, member, declared ?: json_at(schema, "additionalProperties"),
                   err))
            return false;
    }
    json_array_foreach (value, i, member) {
        AUTO_FREE char *inner = xasprintf("%s[%zu]", path, i);
        if (!check(at, line, inner, member, json_at(schema, "items"), err))
            return false;
    }
    return true;
}

static bool check_is_local(const Position *at, json_t *settings, Err *err)
{
    static const char *const by_flag[] = {"path", "paths", "targetNamespace", "releaseNamespace",
                                          "dependencyMode"};
    static const char *const local[] = {"inline", "file", "set"};
    const char *key;
    size_t i;
    json_t *value;
    json_object_foreach (settings, key, value)
        if (STR_IN(key, by_flag))
            return err_input(err, "%s:%d: %s: is only for a Release", at->file,
                             yaml_line_of(&at->lines, value), key);
    json_array_foreach (json_at(settings, "values"), i, value)
        if (!STR_IN(json_text(value, "type"), local) || !json_at(value, json_text(value, "type")))
            return err_input(err, "%s:%d: values[%zu]: must be an inline, a file or a set",
                             at->file, yaml_line_of(&at->lines, value), i);
    return true;
}

bool settings_read(const char *path, Content *content, Err *err)
{
    AUTO_BUF Buf text = {0};
    AUTO_JSON json_t *schemas = NULL;
    if (!stdin_or_file_read(path, MANIFEST_MAX_BYTES, &text, err) ||
        !yaml_read_all("the CRDs", embedded_crds, strlen(embedded_crds), keep_content_schema,
                       &schemas, err))
        return false;
    Position at = {stdin_or_file_name(path), {0}};
    AUTO_JSON json_t *settings =
        yaml_read_with_lines(at.file, buf_text(&text), text.len, &at.lines, err);
    bool ok = settings &&
              check(&at, 1, "", settings, json_object_get(schemas, content->renderer->type), err) &&
              check_is_local(&at, settings, err);
    map_free(&at.lines);
    if (ok)
        json_object_update_new(content->spec, json_deep_copy(settings));
    return ok;
}
