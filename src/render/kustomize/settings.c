#include "render/kustomize/settings.h"

#include "render/kustomize/fields.h"

/* Gives the field its usual spelling, as Go would take only one of two. */
static json_t *field_of(json_t *kustomization, const char *field)
{
    const char *key;
    json_t *value;
    json_object_foreach (kustomization, key, value) {
        if (field_is_named(key, field) && !json_object_get(kustomization, field)) {
            json_object_set(kustomization, field, value);
            json_object_del(kustomization, key);
            break;
        }
    }
    value = json_object_get(kustomization, field);
    return json_is_null(value) ? NULL : value;
}

json_t *kustomization_list(json_t *kustomization, const char *field)
{
    if (!field_of(kustomization, field))
        json_object_set_new(kustomization, field, json_array());
    return json_object_get(kustomization, field);
}

static void replace_by_name(json_t *list, json_t *given)
{
    size_t at = 0;
    while (at < json_array_size(list) &&
           !str_eq(json_str(json_array_get(list, at), "name"), json_str(given, "name")))
        at++;
    json_t *entry = json_object(), *value;
    const char *key;
    json_object_foreach (given, key, value) {
        bool keeps = !str_eq(key, "name") && str_eq(json_string_value(value), "*");
        json_object_set(entry, key, keeps ? json_object_get(json_array_get(list, at), key) : value);
    }
    if (at < json_array_size(list))
        json_array_set_new(list, at, entry);
    else
        json_array_append_new(list, entry);
}

void kustomization_edit(json_t *kustomization, const json_t *settings)
{
    enum { REPLACE, MERGE, APPEND, BY_NAME };
    static const struct {
        const char *field;
        int how;
    } edits[] = {
        {"namespace", REPLACE},     {"namePrefix", REPLACE}, {"nameSuffix", REPLACE},
        {"buildMetadata", REPLACE}, {"commonLabels", MERGE}, {"commonAnnotations", MERGE},
        {"labels", APPEND},         {"patches", APPEND},     {"images", BY_NAME},
        {"replicas", BY_NAME},
    };
    for (size_t i = 0; i < COUNT(edits); i++) {
        const char *field = edits[i].field;
        AUTO_JSON json_t *given = json_deep_copy(json_object_get(settings, field));
        if (!given)
            continue;
        json_t *own = field_of(kustomization, field);
        if (edits[i].how == BY_NAME)
            for (size_t k = 0; k < json_array_size(given); k++)
                replace_by_name(kustomization_list(kustomization, field), json_array_get(given, k));
        else if (!own || edits[i].how == REPLACE)
            json_object_set(kustomization, field, given);
        else if (edits[i].how == MERGE)
            json_object_update(own, given);
        else
            json_array_extend(own, given);
    }
}

void render_set_metadata(Render *render, const json_t *metadata)
{
    static const char *const fields[] = {"labels", "annotations"};
    for (size_t i = 0; json_object_size(metadata) && i < render->count; i++) {
        RenderedObject *rendered = &render->objects[i];
        AUTO_JSON json_t *object = json_loads(rendered->json, JSON_ALLOW_NUL, NULL);
        for (size_t k = 0; k < COUNT(fields); k++)
            if (json_object_size(json_at(metadata, fields[k])))
                json_object_update(json_ensure(json_at(object, "metadata"), fields[k]),
                                   json_at(metadata, fields[k]));
        render->bytes -= strlen(rendered->json);
        free(rendered->json);
        rendered->json = json_to_text(object);
        render->bytes += strlen(rendered->json);
    }
}
