#include "sync/object/field_set.h"

enum { MOST_DESCRIBED = 5 };

static bool is_element(const char *name)
{
    return str_starts(name, "k:") || str_starts(name, "v:");
}

static bool is_default_protocol(const char *key, const json_t *value)
{
    return str_eq(key, "protocol") && str_eq(json_string_value(value), "TCP");
}

bool field_set_names_element(const char *name, const json_t *element)
{
    AUTO_JSON json_t *wanted =
        is_element(name) ? json_loads(name + 2, JSON_DECODE_ANY, NULL) : NULL;
    if (!json_is_object(wanted))
        return json_equal(wanted, element);
    const char *key;
    json_t *value;
    json_object_foreach (wanted, key, value) {
        const json_t *own = json_object_get(element, key);
        if (own ? !json_equal(value, own) : !is_default_protocol(key, value))
            return false;
    }
    return true;
}

const char *field_set_name_of(const json_t *set, const json_t *element)
{
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)set, name, below)
        if (field_set_names_element(name, element))
            return name;
    return NULL;
}

bool field_set_is_list(const json_t *set)
{
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)set, name, below)
        if (is_element(name))
            return true;
    return false;
}

json_t *field_set_minus(const json_t *set, const json_t *other)
{
    AUTO_JSON json_t *rest = json_object();
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)set, name, below) {
        const json_t *other_below = json_object_get(other, name);
        json_t *part = other_below ? field_set_minus(below, other_below) : json_deep_copy(below);
        if (part)
            json_object_set_new(rest, name, part);
    }
    /* Owning a node, and nothing in it that the other lacks, is no difference. */
    if (other)
        json_object_del(rest, ".");
    return json_object_size(rest) ? TAKE(rest) : NULL;
}

json_t *field_set_common(const json_t *set, const json_t *other)
{
    AUTO_JSON json_t *common = json_object();
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)set, name, below) {
        const json_t *other_below = json_object_get(other, name);
        bool leaves = other_below && !json_object_size(below) && !json_object_size(other_below);
        json_t *part = leaves ? json_object() : field_set_common(below, other_below);
        if (part)
            json_object_set_new(common, name, part);
    }
    return json_object_size(common) ? TAKE(common) : NULL;
}

void field_set_drop(json_t *value, const json_t *dropped, const json_t *kept)
{
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)dropped, name, below) {
        const json_t *kept_below = json_object_get(kept, name);
        bool whole = !kept_below && (json_object_size(below) == 0 || json_object_get(below, "."));
        json_t *member = str_starts(name, "f:") ? json_object_get(value, name + 2) : NULL;
        if (member && !whole)
            field_set_drop(member, below, kept_below);
        bool emptied = (json_is_object(member) || json_is_array(member)) && !kept_below &&
                       json_object_size(member) + json_array_size(member) == 0;
        if (member && (whole || emptied))
            json_object_del(value, name + 2);
        for (size_t i = json_array_size(value); i-- > 0;) {
            if (!field_set_names_element(name, json_array_get(value, i)))
                continue;
            if (whole)
                json_array_remove(value, i);
            else
                field_set_drop(json_array_get(value, i), below, kept_below);
        }
    }
}

static void add_scalar(Buf *path, const json_t *value)
{
    AUTO_FREE char *text = json_is_string(value) ? NULL : json_to_text(value);
    buf_adds(path, text ? text : json_string_value(value));
}

void field_path_add(Buf *path, const char *name)
{
    if (str_starts(name, "f:")) {
        buf_addf(path, "%s%s", path->len ? "." : "", name + 2);
        return;
    }
    AUTO_JSON json_t *keys = is_element(name) ? json_loads(name + 2, JSON_DECODE_ANY, NULL) : NULL;
    if (!keys)
        return;
    buf_adds(path, "[");
    size_t start = path->len;
    const char *key;
    const json_t *value;
    json_object_foreach (keys, key, value) {
        if (is_default_protocol(key, value))
            continue;
        buf_addf(path, "%s%s=", path->len > start ? "," : "", key);
        add_scalar(path, value);
    }
    if (!json_is_object(keys))
        add_scalar(path, keys);
    buf_adds(path, "]");
}

static bool is_one_field(const char *name, const json_t *below)
{
    bool names_matter = field_set_is_list(below) || str_eq(name, "f:labels") ||
                        str_eq(name, "f:annotations") || str_eq(name, "f:data");
    return json_object_size(below) == 0 || (json_object_get(below, ".") && !names_matter);
}

static void add_paths(const json_t *set, const char *prefix, StrList *out)
{
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)set, name, below) {
        if (str_eq(name, "."))
            continue;
        AUTO_BUF Buf path = {0};
        buf_adds(&path, prefix);
        field_path_add(&path, name);
        if (is_one_field(name, below)) {
            strlist_add(out, buf_text(&path));
            str_make_printable(out->items[out->count - 1]);
        } else {
            add_paths(below, buf_text(&path), out);
        }
    }
}

void field_set_paths(const json_t *set, StrList *out)
{
    add_paths(set, "", out);
}

char *field_set_describe(const json_t *set)
{
    AUTO_STRLIST StrList paths = {0};
    field_set_paths(set, &paths);
    Buf text = {0};
    for (size_t i = 0; i < paths.count && i < MOST_DESCRIBED; i++)
        buf_addf(&text, "%s%s", i ? ", " : "", paths.items[i]);
    if (paths.count > MOST_DESCRIBED)
        buf_addf(&text, " and %zu more", paths.count - MOST_DESCRIBED);
    return buf_take(&text);
}
