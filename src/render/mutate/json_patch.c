#include "base/str.h"
#include "manifest/field.h"
#include "render/mutate/patch.h"

/* Where a pointer leads. Nothing need be there. */
typedef struct {
    json_t *parent; /* NULL for the whole object */
    Buf key;
    size_t index, depth;
    json_t *value;
} Location;

static void location_free(Location *location)
{
    buf_free(&location->key);
}

static bool check_pointer(const json_t *operation, const char *field, Err *err)
{
    const json_t *value = json_object_get(operation, field);
    if (field_is_unset(value))
        return err_input(err, "%s: missing", field);
    if (json_is_string(value) && json_string_length(value) == 0)
        return true;
    if (!field_require_word(value, field, err))
        return false;
    const char *pointer = json_string_value(value);
    if (*pointer != '/')
        return err_input(err, "%s: does not start with /, as in /spec/replicas", field);
    for (const char *tilde = strchr(pointer, '~'); tilde; tilde = strchr(tilde + 1, '~'))
        if (tilde[1] != '0' && tilde[1] != '1')
            return err_input(err, "%s: write ~ as ~0, and a / inside a key as ~1", field);
    return true;
}

bool json_patch_check(const json_t *operation, Err *err)
{
    if (!field_require_word(json_object_get(operation, "op"), "op", err))
        return false;
    const char *op = json_text(operation, "op");
    bool needs_from = str_eq(op, "move") || str_eq(op, "copy");
    bool needs_value = str_eq(op, "add") || str_eq(op, "replace") || str_eq(op, "test");
    if (!needs_from && !needs_value && !str_eq(op, "remove"))
        return err_input(err, "op: \"%s\" is not add, remove, replace, move, copy or test", op);
    if (!check_pointer(operation, "path", err) ||
        (needs_from && !check_pointer(operation, "from", err)))
        return false;
    if (needs_value && !json_object_get(operation, "value"))
        return err_input(err, "value: missing");
    const char *path = json_text(operation, "path"), *from = json_text(operation, "from");
    if (str_eq(op, "move") && str_starts(path, from) && path[strlen(from)] == '/')
        return err_input(err, "path: lies inside what is moved");
    return true;
}

/* at is a slash. Gives the end of the step. */
static const char *read_step(const char *at, Buf *key)
{
    buf_free(key);
    for (at++; *at && *at != '/'; at++) {
        bool escaped = *at == '~';
        at += escaped;
        buf_add(key, !escaped ? at : *at == '0' ? "~" : "/", 1);
    }
    return at;
}

static bool read_index(const char *step, const json_t *list, size_t *out)
{
    int64_t index = (int64_t)json_array_size(list);
    bool plain = str_eq(step, "0") || (*step >= '1' && *step <= '9');
    if (!str_eq(step, "-") && !(plain && str_to_int(step, &index)))
        return false;
    *out = (size_t)index;
    return true;
}

static bool locate(json_t *object, const char *pointer, Location *out, Err *err)
{
    out->value = object;
    for (const char *at = pointer; *at; out->depth++) {
        int walked = (int)(at - pointer);
        json_t *parent = out->parent = out->value;
        if (!parent)
            return err_input(err, "there is no %.*s", walked, pointer);
        at = read_step(at, &out->key);
        if (json_is_object(parent))
            out->value = json_object_get(parent, buf_text(&out->key));
        else if (!json_is_array(parent))
            return err_input(err, "%.*s is %s", walked, pointer, field_type_name(parent));
        else if (read_index(buf_text(&out->key), parent, &out->index))
            out->value = json_array_get(parent, out->index);
        else
            return err_input(err, "%.*s is a list, and takes an index or -", walked, pointer);
    }
    return true;
}

static bool locate_existing(json_t *object, const char *pointer, Location *out, Err *err)
{
    return locate(object, pointer, out, err) &&
           (out->value || err_input(err, "there is no %s", pointer));
}

static bool take_out(const Location *location, Err *err)
{
    if (!location->parent)
        return err_input(err, "the whole object cannot be removed");
    if (json_is_array(location->parent))
        json_array_remove(location->parent, location->index);
    else
        json_object_del(location->parent, buf_text(&location->key));
    return true;
}

static bool put(json_t *object, const char *pointer, const json_t *value, bool replace,
                PatchBudget *budget, Err *err)
{
    CLEANUP(location_free) Location to = {0};
    if (!(replace ? locate_existing : locate)(object, pointer, &to, err) ||
        !patch_admit(budget, value, to.depth, err))
        return false;
    AUTO_JSON json_t *copy = json_deep_copy(value);
    if (json_is_object(to.parent)) {
        json_object_set(to.parent, buf_text(&to.key), copy);
    } else if (to.parent) {
        size_t count = json_array_size(to.parent);
        if (to.index > count)
            return err_input(err, "the list has only %zu item%s", count, str_plural(count));
        (replace ? json_array_set : json_array_insert)(to.parent, to.index, copy);
    } else {
        if (!json_is_object(copy))
            return err_input(err, "the object would become %s", field_type_name(copy));
        json_object_clear(object);
        json_object_update(object, copy);
    }
    return true;
}

static bool apply(const json_t *operation, json_t *object, PatchBudget *budget, Err *err)
{
    const char *op = json_text(operation, "op"), *path = json_text(operation, "path");
    const json_t *value = json_object_get(operation, "value");
    if (str_eq(op, "add") || str_eq(op, "replace"))
        return put(object, path, value, str_eq(op, "replace"), budget, err);
    bool moves = str_eq(op, "move"), has_from = moves || str_eq(op, "copy");
    const char *from = has_from ? json_text(operation, "from") : path;
    CLEANUP(location_free) Location source = {0};
    if (!locate_existing(object, from, &source, err))
        return false;
    if (str_eq(op, "test"))
        return json_equal(source.value, value) || err_input(err, "the object has another value");
    if (!has_from)
        return take_out(&source, err);
    if (moves && str_eq(from, path))
        return true;
    AUTO_JSON json_t *held = json_incref(source.value);
    return (!moves || take_out(&source, err)) && put(object, path, held, false, budget, err);
}

bool json_patch_apply(const json_t *operation, json_t *object, PatchBudget *budget, Err *err)
{
    return apply(operation, object, budget, err) ||
           err_wrap(err, "%s %s", json_text(operation, "op"),
                    str_or(json_str(operation, "path"), "\"\""));
}
