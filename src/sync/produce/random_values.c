#include "sync/produce/random_values.h"

#include "manifest/object.h"

/* A post-renderer may have put the items of a list in another order. */
static const json_t *item_like(const json_t *list, const json_t *item, size_t index)
{
    const char *name = json_str(item, "name");
    return name ? json_find(list, "name", name) : json_array_get(list, index);
}

/* A new value, or NULL if deployed lacks a part that is random. */
static json_t *with_kept(json_t *fresh, const json_t *twin, const json_t *deployed)
{
    if (json_equal(fresh, twin))
        return json_incref(fresh);
    if (!twin || !deployed || json_typeof(fresh) != json_typeof(deployed))
        return NULL;
    if (!json_is_object(fresh) && !json_is_array(fresh))
        return json_deep_copy(deployed);
    AUTO_JSON json_t *kept = json_copy(fresh);
    const char *key;
    size_t i;
    json_t *part;
    json_object_foreach (fresh, key, part)
        if (json_object_set_new(
                kept, key,
                with_kept(part, json_object_get(twin, key), json_object_get(deployed, key))))
            return NULL;
    json_array_foreach (fresh, i, part)
        if (json_array_set_new(
                kept, i, with_kept(part, json_array_get(twin, i), item_like(deployed, part, i))))
            return NULL;
    return TAKE(kept);
}

static const json_t *object_like(const json_t *deployed, const json_t *object)
{
    const char *namespace = json_str(object, "metadata.namespace");
    size_t i;
    const json_t *other;
    json_array_foreach (deployed, i, other)
        if (str_eq(json_str(other, "kind"), json_str(object, "kind")) &&
            str_eq(json_str(other, "metadata.name"), json_str(object, "metadata.name")) &&
            (!namespace || str_eq(json_str(other, "metadata.namespace"), namespace)))
            return other;
    return NULL;
}

void random_values_keep(Render *render, const Render *twin, const json_t *deployed)
{
    AUTO_STRLIST StrList texts = {0};
    for (size_t i = 0; i < render->count && twin->count == render->count; i++) {
        const char *text = render->objects[i].json, *twin_text = twin->objects[i].json;
        if (str_eq(text, twin_text)) {
            strlist_add(&texts, NULL);
            continue;
        }
        AUTO_JSON json_t *fresh = json_loads(text, JSON_ALLOW_NUL, NULL);
        AUTO_JSON json_t *other = json_loads(twin_text, JSON_ALLOW_NUL, NULL);
        const json_t *old = object_like(deployed, fresh);
        /* A hook with a random name is a new object each time. */
        bool is_new = !old && object_hook(fresh) != HOOK_NONE;
        AUTO_JSON json_t *kept = is_new ? json_incref(fresh) : with_kept(fresh, other, old);
        if (!kept)
            return;
        AUTO_FREE char *kept_text = json_to_text(kept);
        strlist_add(&texts, kept_text);
    }
    for (size_t i = 0; i < texts.count; i++) {
        if (!*texts.items[i])
            continue;
        render->bytes += strlen(texts.items[i]) - strlen(render->objects[i].json);
        str_assign(&render->objects[i].json, texts.items[i]);
    }
}
