#include "manifest/render.h"

#include "manifest/field.h"

enum { OBJECTS_BETWEEN_PAUSES = 200 };

static bool add_node(Render *render, const json_t *node, const char *place, Err *err);

static bool check_type(const json_t *node, Err *err)
{
    if (!json_is_object(node))
        return err_input(err, "%s, not a Kubernetes object", field_type_name(node));
    const json_t *api_version = json_object_get(node, "apiVersion");
    const json_t *kind = json_object_get(node, "kind");
    if (!api_version && !kind)
        return err_input(err, "not a Kubernetes object: it has no apiVersion and no kind");
    if (!field_require_word(kind, "kind", err))
        return false;
    return str_eq(json_string_value(kind), "List") ||
           field_require_word(api_version, "apiVersion", err) ||
           err_wrap(err, "%s", json_string_value(kind));
}

static bool check_metadata(const json_t *object, Err *err)
{
    const json_t *metadata = json_object_get(object, "metadata");
    const char *kind = json_text(object, "kind");
    if (!field_is_unset(metadata))
        return field_expect(metadata, JSON_OBJECT, "metadata", err) || err_wrap(err, "%s", kind);
    if (str_starts(json_str(object, "apiVersion"), "kustomize.config.k8s.io/"))
        return err_input(err, "a %s is input for kustomize, not a manifest", kind);
    return err_input(err, "%s: metadata: missing", kind);
}

static bool add_object(Render *render, const json_t *object, const char *place, Err *err)
{
    if (render->count >= RENDER_MAX_OBJECTS)
        return err_input(err, "%s: more than %d objects", place, RENDER_MAX_OBJECTS);
    AUTO_BUF Buf json = {0};
    json_write(object, &json);
    if (render->bytes + json.len > RENDER_MAX_BYTES)
        return err_input(err, "%s: more than %zu MiB of objects", place, RENDER_MAX_BYTES / MIB);
    bool pause_is_due = (render->count + 1) % OBJECTS_BETWEEN_PAUSES == 0 ||
                        (render->bytes + json.len) / MIB != render->bytes / MIB;
    if (render->pause && pause_is_due && !render->pause(err))
        return false;
    render->bytes += json.len;
    *ARRAY_PUSH(render->objects, render->count) =
        (RenderedObject){.json = buf_take(&json), .place = xstrdup(place)};
    return true;
}

/* kubectl takes anything with items for a list, whatever its kind. */
static bool is_list(const json_t *node)
{
    const json_t *items = json_object_get(node, "items");
    const char *kind = json_text(node, "kind");
    if (json_is_array(items) || str_eq(kind, "List"))
        return true;
    return str_ends(kind, "List") && (items || !json_at(node, "metadata.name"));
}

/* The API server leaves apiVersion and kind out of the items of a typed list. */
static json_t *typed_item(const json_t *list, json_t *item)
{
    if (!json_is_object(item) || *json_text(item, "kind") || *json_text(item, "apiVersion"))
        return json_incref(item);
    const char *kind = json_text(list, "kind");
    size_t len = strlen(kind) - (str_ends(kind, "List") ? strlen("List") : 0);
    if (len == 0)
        return json_incref(item);
    json_t *typed = json_copy(item);
    json_object_set_new(typed, "kind", json_stringn(kind, len));
    json_object_set(typed, "apiVersion", json_object_get(list, "apiVersion"));
    return typed;
}

bool render_tolerates(const Render *render, const Err *err)
{
    if (render->faults)
        strlist_add(render->faults, err->text);
    return render->faults != NULL;
}

static bool add_items(Render *render, const json_t *list, const char *place, Err *err)
{
    const json_t *items = json_object_get(list, "items");
    if (!field_expect(items, JSON_ARRAY, "items", err))
        return err_wrap(err, "%s", place);
    for (size_t i = 0; i < json_array_size(items); i++) {
        AUTO_JSON json_t *item = typed_item(list, json_array_get(items, i));
        AUTO_FREE char *item_place = xasprintf("%s items[%zu]", place, i);
        if (!add_node(render, item, item_place, err) && !render_tolerates(render, err))
            return false;
    }
    return true;
}

static bool add_node(Render *render, const json_t *node, const char *place, Err *err)
{
    if (!check_type(node, err))
        return err_wrap(err, "%s", place);
    if (is_list(node))
        return add_items(render, node, place, err);
    if (!check_metadata(node, err))
        return err_wrap(err, "%s", place);
    return add_object(render, node, place, err);
}

bool render_add_document(Render *render, const json_t *document, const char *place, Err *err)
{
    return field_is_unset(document) || add_node(render, document, place, err) ||
           render_tolerates(render, err);
}

typedef struct {
    Render *render;
    const char *file;
} Destination;

static bool add_parsed(void *context, json_t *value, int line, Err *err)
{
    const Destination *destination = context;
    AUTO_JSON json_t *document = value;
    AUTO_FREE char *place = xasprintf("%s:%d", destination->file, line);
    return render_add_document(destination->render, document, place, err);
}

bool render_add_text(Render *render, const char *file, const char *text, size_t len, Err *err)
{
    return yaml_read_past_faults(file, text, len, add_parsed, &(Destination){render, file},
                                 render->faults, err) ||
           render_tolerates(render, err);
}

void render_remove(Render *render, size_t index)
{
    RenderedObject *object = &render->objects[index];
    render->bytes -= strlen(object->json);
    free(object->json);
    free(object->place);
    memmove(object, object + 1, (--render->count - index) * sizeof *object);
}

bool prune_is_massive(size_t pruned, size_t total)
{
    return pruned > 10 && pruned * 2 > total;
}

void render_free(Render *render)
{
    for (size_t i = 0; i < render->count; i++) {
        free(render->objects[i].json);
        free(render->objects[i].place);
    }
    free(render->objects);
    *render = (Render){0};
}
