#include "control/plan/secrecy.h"

#include "base/map.h"
#include "manifest/object.h"
#include "sync/object/identity.h"

#define MASK "***"

static bool same(const json_t *a, const json_t *b)
{
    return a == b || json_equal(a, b);
}

/* One place in four versions of an object. All but after may be NULL. */
typedef struct {
    json_t *before, *after;
    const json_t *real, *twin;
} Versions;

static bool hide_within(Versions at, size_t *count);

/* Gives what is to stand in place of after, and then of before, or NULL if both stay. */
static json_t *hide_value(Versions at, size_t *count)
{
    if (same(at.real, at.twin) || hide_within(at, count))
        return NULL;
    bool changes = !json_equal(at.before, at.after);
    *count += changes;
    return json_string(changes && at.before ? MASK " (new value)" : MASK);
}

static void hide_members(Versions at, size_t *count)
{
    const char *key;
    json_t *value;
    void *next;
    size_t hidden_keys = 0;
    json_object_foreach ((json_t *)at.twin, key, value)
        *count += !json_object_get(at.real, key);
    json_object_foreach_safe (at.after, next, key, value) {
        Versions member = {json_object_get(at.before, key), value, json_object_get(at.real, key),
                           json_object_get(at.twin, key)};
        if (member.real && !member.twin && !member.before) {
            hidden_keys++;
            json_object_del(at.after, key);
            continue;
        }
        json_t *mask = hide_value(member, count);
        if (mask && member.before)
            json_object_set_new(at.before, key, json_string(MASK));
        if (mask)
            json_object_set_new(at.after, key, mask);
    }
    *count += hidden_keys;
    if (hidden_keys)
        json_object_set_new(at.after, MASK, json_string(MASK));
}

static size_t index_before(const json_t *before, const json_t *after, size_t index)
{
    const char *name = json_str(json_array_get(after, index), "name");
    for (size_t i = 0; name && i < json_array_size(before); i++)
        if (str_eq(json_str(json_array_get(before, i), "name"), name))
            return i;
    return name ? SIZE_MAX : index;
}

/* The server may have merged in the elements of others. */
static bool lines_up(Versions at)
{
    size_t size = json_array_size(at.after);
    bool ok = size == json_array_size(at.real) && size == json_array_size(at.twin);
    for (size_t i = 0; ok && i < size; i++) {
        const json_t *name = json_at(json_array_get(at.after, i), "name");
        ok = same(name, json_at(json_array_get(at.real, i), "name")) &&
             (name || !at.before || json_array_size(at.before) == size);
    }
    return ok;
}

static bool hide_within(Versions at, size_t *count)
{
    if (json_is_object(at.after) && json_is_object(at.real) && json_is_object(at.twin)) {
        hide_members(at, count);
        return true;
    }
    if (!json_is_array(at.after) || !json_is_array(at.twin) || !lines_up(at))
        return false;
    for (size_t i = 0; i < json_array_size(at.after); i++) {
        size_t old = index_before(at.before, at.after, i);
        json_t *mask =
            hide_value((Versions){json_array_get(at.before, old), json_array_get(at.after, i),
                                  json_array_get(at.real, i), json_array_get(at.twin, i)},
                       count);
        if (mask) {
            json_array_set_new(at.before, old, json_string(MASK));
            json_array_set_new(at.after, i, mask);
        }
    }
    return true;
}

static char *masked_key(const Redactor *secrets, const char *group, const char *kind,
                        const char *namespace, const char *name)
{
    AUTO_FREE char *key = xasprintf("%s/%s/%s/%s", group, kind, namespace, name);
    return redactor_mask(secrets, key);
}

static json_t *by_key(const json_t *manifests, const Redactor *secrets)
{
    json_t *found = json_object(), *object;
    size_t i;
    json_array_foreach (manifests, i, object) {
        AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
        AUTO_FREE char *key =
            masked_key(secrets, group, json_text(object, "kind"),
                       json_text(object, "metadata.namespace"), json_text(object, "metadata.name"));
        /* Names that differ only where they are masked cannot be told apart. */
        json_t *other = json_object_get(found, key);
        json_object_set(found, key, other && !json_equal(other, object) ? json_null() : object);
    }
    return found;
}

static bool is_action(const json_t *step, const char *action)
{
    return str_eq(json_str(step, "action"), action);
}

static bool names_something_new(const json_t *step)
{
    return is_action(step, "create") || is_action(step, "hook");
}

static void drop_values(json_t *step)
{
    json_object_del(step, "before");
    json_object_del(step, "after");
    if (!is_action(step, "hook"))
        json_object_del(step, "note");
}

static void hide_name(json_t *step)
{
    drop_values(step);
    json_object_set_new(step, "object", json_sprintf("%s " MASK, json_text(step, "kind")));
    json_set_text(step, "namespace", MASK);
    json_set_text(step, "name", MASK);
}

static void withhold_all(json_t *steps, json_t *derived)
{
    bool has_new = false;
    for (size_t i = json_array_size(steps); i-- > 0;) {
        json_t *step = json_array_get(steps, i);
        AUTO_FREE ObjectId *id = object_id_of_json(step);
        json_object_set_new(derived, id->key, json_true());
        drop_values(step);
        json_object_set_new(step, "wave", json_integer(0));
        has_new |= names_something_new(step);
        if (names_something_new(step))
            json_array_remove(steps, i);
    }
    if (has_new)
        json_array_append_new(steps, json_pack("{sssssssssssssi}", "action", "create", "object",
                                               "objects or hooks", "group", "", "kind", MASK,
                                               "namespace", MASK, "name", MASK, "wave", 0));
}

/* Gives whether it had anything that is made from a Secret. */
static bool hide_step(json_t *step, const json_t *real, const json_t *twin, size_t *count)
{
    bool is_clear = json_is_object(real) && json_is_object(twin);
    if (!real || is_action(step, "unchanged") || (is_clear && json_equal(real, twin)))
        return false;
    if (!twin && names_something_new(step))
        hide_name(step);
    if (!is_clear || !json_at(step, "after")) {
        drop_values(step);
        *count += 1;
        return true;
    }
    json_object_del(step, "note");
    hide_members((Versions){json_at(step, "before"), json_at(step, "after"), real, twin}, count);
    return true;
}

bool steps_hide_derived(json_t *steps, const Secrecy *secrecy, Gate *gate, json_t *derived)
{
    AUTO_JSON json_t *real = by_key(secrecy->real, secrecy->secrets);
    AUTO_JSON json_t *twin = by_key(secrecy->twin, secrecy->secrets);
    size_t count = 0, i;
    const char *key;
    json_t *step;
    json_object_foreach (twin, key, step)
        count += !json_object_get(real, key);
    bool may_quote = !steps;
    json_array_foreach (steps, i, step) {
        AUTO_FREE ObjectId *id = object_id_of_json(step);
        AUTO_FREE char *masked =
            masked_key(secrecy->secrets, id->group, id->kind, id->namespace, id->name);
        const json_t *own = json_object_get(real, masked);
        /* A Namespace that is made for the objects has their namespace as its name. */
        if (!own && names_something_new(step) &&
            !json_find(secrecy->twin, "metadata.namespace", id->name) &&
            !json_find(secrecy->twin, "metadata.generateName", id->name))
            own = json_null();
        if (!hide_step(step, own, json_object_get(twin, masked), &count))
            continue;
        json_object_set_new(derived, id->key, json_true());
        may_quote |= str_contains(gate->message, id->name) || !json_object_get(twin, masked);
    }
    bool is_little = count <= MOST_DERIVED && secrecy->twin;
    if (!is_little)
        withhold_all(steps, derived);
    if (gate->answer != GATE_GO && (!is_little || (may_quote && !json_equal(real, twin))))
        message_format(gate->message, WITHHELD);
    return is_little;
}

/* NULL for what can spell nothing out. */
static char *text_of(const json_t *value)
{
    return json_is_number(value) ? json_to_text(value) : xstrdup(json_string_value(value));
}

static void collect_texts(json_t *value, Map *texts)
{
    AUTO_FREE char *text = text_of(value);
    const char *key;
    size_t i;
    json_t *member;
    if (text)
        map_put(texts, text, texts);
    json_object_foreach (value, key, member) {
        map_put(texts, key, texts);
        collect_texts(member, texts);
    }
    json_array_foreach (value, i, member)
        collect_texts(member, texts);
}

static json_t *with_only(const Map *texts, json_t *value)
{
    AUTO_FREE char *text = text_of(value);
    if (!json_is_object(value) && !json_is_array(value))
        return !text || map_get(texts, text) ? json_incref(value)
                                             : json_string(MASK " (old value)");
    json_t *copy = json_is_object(value) ? json_object() : json_array(), *member;
    const char *key;
    size_t i;
    json_object_foreach (value, key, member)
        json_object_set_new(copy, map_get(texts, key) ? key : MASK, with_only(texts, member));
    json_array_foreach (value, i, member)
        json_array_append_new(copy, with_only(texts, member));
    return copy;
}

void steps_hide_old(json_t *steps, json_t *twin)
{
    AUTO_MAP Map texts = {0};
    map_put(&texts, MASK, &texts);
    collect_texts(twin, &texts);
    size_t i;
    json_t *step;
    json_array_foreach (steps, i, step)
        collect_texts(json_at(step, "after"), &texts);
    json_array_foreach (steps, i, step)
        if (json_at(step, "before"))
            json_object_set_new(step, "before", with_only(&texts, json_at(step, "before")));
}

void steps_mask_names(json_t *steps, const Redactor *secrets)
{
    static const char *const fields[] = {"object", "namespace", "name"};
    size_t i;
    json_t *step;
    json_array_foreach (steps, i, step) {
        for (size_t k = 0; k < COUNT(fields) && secrets->values.count; k++) {
            AUTO_FREE char *masked = redactor_mask(secrets, json_text(step, fields[k]));
            json_object_set_new(step, fields[k], json_string(masked));
        }
    }
}
