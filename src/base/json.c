#include "base/json.h"

#include "base/str.h"
#include "base/time.h"

json_t *json_at(const json_t *root, const char *path)
{
    for (;;) {
        size_t len = strcspn(path, ".");
        json_t *value = json_object_getn(root, path, len);
        if (!value || !path[len])
            return value;
        root = value;
        path += len + 1;
    }
}

const char *json_str(const json_t *root, const char *path)
{
    return json_string_value(json_at(root, path));
}

const char *json_text(const json_t *root, const char *path)
{
    return str_or(json_str(root, path), "");
}

int64_t json_int(const json_t *root, const char *path, int64_t fallback)
{
    const json_t *value = json_at(root, path);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool json_bool(const json_t *root, const char *path, bool fallback)
{
    const json_t *value = json_at(root, path);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

int64_t json_time(const json_t *root, const char *path)
{
    Millis instant;
    return time_parse(json_str(root, path), &instant) ? instant : 0;
}

bool json_has_text(const json_t *array, const char *text)
{
    for (size_t i = 0; text && i < json_array_size(array); i++)
        if (str_eq(json_string_value(json_array_get(array, i)), text))
            return true;
    return false;
}

json_t *json_find(const json_t *array, const char *path, const char *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (str_eq(json_str(json_array_get(array, i), path), value))
            return json_array_get(array, i);
    return NULL;
}

json_t *json_ensure(json_t *root, const char *path)
{
    for (;;) {
        size_t len = strcspn(path, ".");
        if (!json_is_object(json_object_getn(root, path, len)))
            json_object_setn_new(root, path, len, json_object());
        root = json_object_getn(root, path, len);
        if (!path[len])
            return root;
        path += len + 1;
    }
}

void json_set_text(json_t *object, const char *key, const char *text)
{
    if (str_empty(text))
        json_object_del(object, key);
    else
        json_object_set_new(object, key, json_string(text));
}

json_t *json_parse(const char *text, size_t len, Err *err)
{
    json_error_t error;
    json_t *value = json_loadb(text ? text : "", len, JSON_ALLOW_NUL, &error);
    if (!value) {
        /* jansson goes on to quote the input, which may be a secret. */
        const char *quote = strstr(error.text, " near '");
        int shown = (int)(quote ? (size_t)(quote - error.text) : strlen(error.text));
        err_set(err, "invalid JSON on line %d: %.*s", error.line, shown, error.text);
    }
    return value;
}

json_t *json_next_line(const char **text, size_t *len, Err *err)
{
    const char *start = *text, *end = memchr(start, '\n', *len);
    size_t used = end ? (size_t)(end - start) + 1 : *len;
    *text += used;
    *len -= used;
    return json_parse(start, used, err);
}

const char *json_annotation(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(json_at(object, "metadata.annotations"), key));
}

const char *json_label(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(json_at(object, "metadata.labels"), key));
}

json_t *json_condition(const json_t *object, const char *type)
{
    return json_find(json_at(object, "status.conditions"), "type", type);
}

bool json_has_finalizer(const json_t *object, const char *finalizer)
{
    return json_has_text(json_at(object, "metadata.finalizers"), finalizer);
}

json_t *json_finalizers_with(const json_t *object, const char *finalizer, bool wanted)
{
    json_t *list = json_array(), *each;
    size_t i;
    json_array_foreach (json_at(object, "metadata.finalizers"), i, each)
        if (wanted || !str_eq(json_string_value(each), finalizer))
            json_array_append(list, each);
    if (wanted && !json_has_text(list, finalizer) && !json_is_being_deleted(object))
        json_array_append_new(list, json_string(finalizer));
    return list;
}

bool json_is_being_deleted(const json_t *object)
{
    return json_str(object, "metadata.deletionTimestamp") != NULL;
}
