/* The fields that the user has said an app can do without. */
#include "render/translate/work.h"

#define SPEC "spec."

bool import_set_leave_out(json_t *options, const StrList *texts, Err *err)
{
    if (texts->count)
        json_object_set_new(options, "leaveOut", json_array());
    for (size_t i = 0; i < texts->count; i++) {
        AUTO_FREE char *kind = xstrdup(texts->items[i]);
        char *value = kind;
        strsep(&value, "=");
        char *field = kind;
        strsep(&field, ":");
        if (!*kind || !str_starts(field, SPEC) || str_ends(field, "."))
            return err_input(err, "write it as KIND:spec.FIELD or KIND:spec.FIELD=VALUE");
        json_array_append_new(json_at(options, "leaveOut"),
                              json_pack("{ssssss*}", "kind", kind, "field", field, "value", value));
    }
    return true;
}

/* A list's items add nothing to the path. A mapping goes with its last field, as even an empty one
 * may turn something on. */
static bool remove_field(json_t *node, const char *path, const char *value)
{
    bool removed = false;
    size_t i;
    json_t *item;
    json_array_foreach (node, i, item)
        removed |= json_is_object(item) && remove_field(item, path, value);
    AUTO_FREE char *key = xstrndup(path, strcspn(path, "."));
    const char *rest = path + strlen(key);
    json_t *part = json_object_get(node, key);
    if (!part)
        return removed;
    removed = *rest ? remove_field(part, rest + 1, value)
                    : !value || str_eq(json_string_value(part), value);
    if (removed && (!*rest || (json_is_object(part) && json_object_size(part) == 0)))
        json_object_del(node, key);
    return removed;
}

void import_leave_out(Origin *origin)
{
    size_t i;
    const json_t *rule;
    json_array_foreach (json_at(origin->import->rules->options, "leaveOut"), i, rule) {
        const char *field = json_text(rule, "field");
        if (str_eq(json_str(rule, "kind"), origin->kind) && str_starts(field, SPEC) &&
            remove_field(origin->spec, field + strlen(SPEC), json_str(rule, "value")))
            import_note(origin, EFFECT_NOTE, field, "left out: nestedApps.leaveOut names it");
    }
}
