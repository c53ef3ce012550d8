#include "manifest/field.h"

#include "base/str.h"

static const char *const type_names[] = {
    [JSON_OBJECT] = "a mapping", [JSON_ARRAY] = "a list",  [JSON_STRING] = "a string",
    [JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "a boolean",
    [JSON_FALSE] = "a boolean",  [JSON_NULL] = "null",
};

const char *field_type_name(const json_t *value)
{
    return type_names[value ? json_typeof(value) : JSON_NULL];
}

bool field_is_unset(const json_t *value)
{
    return !value || json_is_null(value);
}

bool field_expect(const json_t *value, json_type type, const char *name, Err *err)
{
    if (field_is_unset(value) || json_typeof(value) == type)
        return true;
    bool quotable = type == JSON_STRING && (json_is_number(value) || json_is_boolean(value));
    return err_input(err, "%s: %s, not %s%s", name, field_type_name(value), type_names[type],
                     quotable ? "; put it in quotes" : "");
}

bool field_require_word(const json_t *value, const char *name, Err *err)
{
    if (!field_expect(value, JSON_STRING, name, err))
        return false;
    size_t len = json_string_length(value);
    if (len == 0)
        return err_input(err, "%s: missing", name);
    const char *text = json_string_value(value);
    for (size_t i = 0; i < len; i++)
        if ((unsigned char)text[i] < ' ')
            return err_input(err, "%s: holds a control character", name);
    return true;
}

bool field_check_names(const json_t *object, const char *prefix, const char *const *known,
                       size_t count, Err *err)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (str_is_one_of(key, known, count))
            continue;
        AUTO_BUF Buf choices = {0};
        for (size_t i = 0; i < count; i++)
            buf_addf(&choices, "%s%s", i ? ", " : "", known[i]);
        return err_input(err, "%s%s: unknown field; the fields are %s", prefix, key,
                         buf_text(&choices));
    }
    return true;
}
