/* The shapes that several of Flux's fields have. */
#include "render/translate/flux.h"

#include "manifest/yaml/yaml.h"

static json_t *unless_empty(json_t *owned)
{
    if (json_array_size(owned) || json_object_size(owned))
        return owned;
    json_decref(owned);
    return NULL;
}

json_t *flux_take_true(Origin *origin, json_t *node, const char *path)
{
    return take_switch(origin, node, path) ? json_true() : NULL;
}

json_t *flux_take_texts(Origin *origin, json_t *node, const char *const *keys)
{
    json_t *texts = json_object();
    for (; *keys; keys++)
        json_set_text(texts, *keys, take_text(origin, node, *keys));
    return unless_empty(texts);
}

json_t *flux_take_text_list(Origin *origin, json_t *node, const char *path)
{
    size_t i;
    const json_t *item;
    json_array_foreach (json_at(node, path), i, item)
        if (!json_is_string(item))
            return NULL;
    return unless_empty(json_copy(take_value(origin, node, path, JSON_ARRAY)));
}

json_t *flux_take_text_map(Origin *origin, json_t *node, const char *path)
{
    AUTO_JSON json_t *texts = json_object();
    const char *key;
    json_t *value;
    /* The API server drops a null, which is what an empty variable leaves. */
    json_object_foreach (json_at(node, path), key, value) {
        if (json_is_string(value))
            json_object_set(texts, key, value);
        else if (!json_is_null(value))
            return NULL;
    }
    take_value(origin, node, path, JSON_OBJECT);
    return unless_empty(TAKE(texts));
}

json_t *flux_take_list(Origin *origin, json_t *node, const char *path,
                       json_t *(*convert)(Origin *origin, json_t *item))
{
    json_t *list = json_array(), *item;
    size_t i;
    json_array_foreach (json_at(node, path), i, item)
        if (json_is_object(item))
            json_array_append_new(list, convert(origin, item));
    return unless_empty(list);
}

json_t *flux_take_target(Origin *origin, json_t *item)
{
    static const char *const keys[] = {
        "group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector",
        NULL};
    json_t *target = json_at(item, "target");
    /* An empty one selects all, and a missing one the object that the patch names. */
    return json_is_object(target) ? flux_take_texts(origin, target, keys) ?: json_object() : NULL;
}

static json_t *patch_of_text(Origin *origin, json_t *item)
{
    const char *text = take_text(origin, item, "patch");
    return text ? json_pack("{ssso*}", "patch", text, "target", flux_take_target(origin, item))
                : NULL;
}

static json_t *as_yaml(const json_t *value)
{
    AUTO_BUF Buf text = {0};
    yaml_write(value, &text);
    return json_string(buf_text(&text));
}

static json_t *patch_of_object(Origin *origin UNUSED, json_t *item)
{
    json_t *patch = json_pack("{so}", "patch", as_yaml(item));
    json_object_clear(item);
    return patch;
}

static json_t *patch_of_operations(Origin *origin, json_t *item)
{
    const json_t *operations = take_value(origin, item, "patch", JSON_ARRAY);
    return operations ? json_pack("{soso*}", "patch", as_yaml(operations), "target",
                                  flux_take_target(origin, item))
                      : NULL;
}

static json_t *image_of(Origin *origin, json_t *item)
{
    static const char *const keys[] = {"name", "newName", "newTag", "digest", NULL};
    return *json_text(item, "name") ? flux_take_texts(origin, item, keys) : NULL;
}

void flux_take_patches(Origin *origin, json_t *node, json_t *settings)
{
    /* In the order in which kustomize applies them. */
    AUTO_JSON json_t *merges =
        flux_take_list(origin, node, "patchesStrategicMerge", patch_of_object);
    AUTO_JSON json_t *texts = flux_take_list(origin, node, "patches", patch_of_text);
    AUTO_JSON json_t *operations =
        flux_take_list(origin, node, "patchesJson6902", patch_of_operations);
    json_t *all = json_array();
    json_array_extend(all, merges);
    json_array_extend(all, texts);
    json_array_extend(all, operations);
    json_object_set_new(settings, "patches", unless_empty(all));
    json_object_set_new(settings, "images", flux_take_list(origin, node, "images", image_of));
}

json_t *flux_take_common_metadata(Origin *origin)
{
    return unless_empty(json_pack(
        "{so*so*}", "labels", flux_take_text_map(origin, origin->spec, "commonMetadata.labels"),
        "annotations", flux_take_text_map(origin, origin->spec, "commonMetadata.annotations")));
}
