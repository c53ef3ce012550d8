#include "render/helm/set.h"

#include "base/str.h"

#include <strings.h>

/* Up to the first of stops that no backslash keeps. The caller frees it. */
static char *read_until(const char **at, const char *stops)
{
    AUTO_BUF Buf text = {0};
    while (**at && !strchr(stops, **at)) {
        *at += **at == '\\';
        if (**at)
            buf_add(&text, (*at)++, 1);
    }
    return buf_take(&text);
}

static json_t *read_scalar(const char **at, const char *stops, bool force_string)
{
    AUTO_FREE char *text = read_until(at, stops);
    int64_t number;
    if (force_string)
        return json_string_nocheck(text);
    if (!strcasecmp(text, "true") || !strcasecmp(text, "false"))
        return json_boolean(!strcasecmp(text, "true"));
    if (!strcasecmp(text, "null"))
        return json_null();
    if ((text[0] != '0' || !text[1]) && str_to_int(text, &number))
        return json_integer(number);
    return json_string_nocheck(text);
}

json_t *helm_set_value(const char *text, bool force_string)
{
    if (text[0] != '{' || !str_ends(text, "}"))
        return read_scalar(&text, "", force_string);
    AUTO_FREE char *items = xstrndup(text + 1, strlen(text) - 2);
    json_t *list = json_array();
    const char *at = items;
    do
        json_array_append_new(list, read_scalar(&at, ",", force_string));
    while (*at++);
    return list;
}

/* A place in a mapping or a list. */
typedef struct {
    json_t *parent;
    char *key; /* NULL in a list */
    size_t index;
} Slot;

static void slot_free(Slot *slot)
{
    free(slot->key);
}

static void slot_set(const Slot *slot, json_t *value)
{
    if (slot->key) {
        json_object_set_nocheck(slot->parent, slot->key, value);
        return;
    }
    while (json_array_size(slot->parent) <= slot->index)
        json_array_append_new(slot->parent, json_null());
    json_array_set(slot->parent, slot->index, value);
}

/* Makes what is in the slot its parent. */
static bool slot_descend(Slot *slot, bool into_list, Err *err)
{
    json_t *child = slot->key ? json_object_get(slot->parent, slot->key)
                              : json_array_get(slot->parent, slot->index);
    if (!(into_list ? json_is_array(child) : json_is_object(child))) {
        /* helm replaces an element of a list by a mapping, and nothing else. */
        if (child && !json_is_null(child) && (slot->key || into_list))
            return err_input(err, "an earlier value on its way is not a %s",
                             into_list ? "list" : "mapping");
        AUTO_JSON json_t *made = into_list ? json_array() : json_object();
        slot_set(slot, made);
        child = made;
    }
    free(slot->key);
    *slot = (Slot){.parent = child};
    return true;
}

static bool read_key(const char **at, Slot *slot, Err *err)
{
    slot->key = read_until(at, ".[=,");
    return *slot->key || err_input(err, "has an empty key");
}

static bool read_index(const char **at, Slot *slot, Err *err)
{
    AUTO_FREE char *digits = read_until(at, "]");
    int64_t index;
    if (**at != ']' || !str_to_int(digits, &index) || index < 0 || index > SET_MAX_INDEX)
        return err_input(err, "an index must be [0] to [%d]", SET_MAX_INDEX);
    ++*at;
    slot->index = (size_t)index;
    return true;
}

bool helm_set(json_t *values, const char *name, json_t *value, Err *err)
{
    CLEANUP(slot_free) Slot slot = {.parent = values};
    const char *at = name;
    bool ok = read_key(&at, &slot, err);
    for (int depth = 1; ok && *at; depth++) {
        char mark = *at++;
        if (depth > SET_MAX_DEPTH)
            ok = err_input(err, "is more than %d deep", SET_MAX_DEPTH);
        else if (mark != '.' && mark != '[')
            ok = err_input(err, "only a dot or an index may follow a key or an index");
        else
            ok = slot_descend(&slot, mark == '[', err) &&
                 (mark == '[' ? read_index : read_key)(&at, &slot, err);
    }
    if (ok)
        slot_set(&slot, value);
    return ok || err_wrap(err, "%s", name);
}
