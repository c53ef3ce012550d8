#include "sync/object/merge.h"

#include "sync/object/field_set.h"
#include "sync/object/fields.h"

typedef struct {
    json_t *entries; /* the managedFields of the result */
    Extras *extras;
    size_t next;
} Merge;

/* A position in the object, and who owns what from there down. */
typedef struct Node {
    const struct Node *parent;
    const char *name; /* as in fieldsV1; NULL at the root, and for an element that nobody owns */
    const json_t *ours, *theirs;
    bool exempt; /* nothing here is an Extra */
} Node;

static Node node_below(const Node *parent, const char *name)
{
    bool exempt = parent->parent
                      ? parent->exempt || (!parent->parent->parent && str_eq(name, "f:replicas"))
                      : str_eq(name, "f:metadata") || str_eq(name, "f:status") ||
                            str_eq(name, "f:data") || str_eq(name, "f:binaryData");
    return (Node){parent, name, json_object_get(parent->ours, name),
                  json_object_get(parent->theirs, name), exempt};
}

static Node node_of_element(const Node *list, const json_t *element)
{
    return node_below(list, field_set_name_of(list->ours, element)
                                ?: field_set_name_of(list->theirs, element));
}

static void add_path(const Node *node, Buf *path)
{
    if (node->parent)
        add_path(node->parent, path);
    field_path_add(path, str_or(node->name, ""));
}

static json_t *find_in(json_t *set, const Node *node)
{
    return node->parent ? json_object_get(find_in(set, node->parent), node->name) : set;
}

static json_t *ensure_in(json_t *set, const Node *node)
{
    if (!node->parent)
        return set;
    json_t *above = ensure_in(set, node->parent);
    if (!json_object_get(above, node->name))
        json_object_set_new(above, node->name, json_object());
    return json_object_get(above, node->name);
}

static const char *manager_of(const Merge *merge, const Node *node)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (merge->entries, i, entry)
        if (!fields_entry_is_ours(entry) && find_in(json_at(entry, "fieldsV1"), node))
            return json_str(entry, "manager");
    return NULL;
}

static bool is_reversed(Merge *merge, const Node *node, ExtraKind kind)
{
    if (node->exempt)
        return false;
    Extras *extras = merge->extras;
    if (merge->next == extras->count) {
        Buf path = {0};
        add_path(node, &path);
        *ARRAY_PUSH(extras->items, extras->count) =
            (Extra){kind, buf_take(&path), xstrdup(manager_of(merge, node)), false};
    }
    return extras->items[merge->next++].reversed;
}

static void hand_over(const Merge *merge, const Node *node)
{
    json_t *kept = fields_ensure_set(merge->entries, KEPT_MANAGER);
    AUTO_JSON json_t *fields = json_deep_copy(node->ours);
    json_object_update_recursive(ensure_in(kept, node), fields);
    json_object_del(find_in(fields_ensure_set(merge->entries, FIELD_MANAGER), node->parent),
                    node->name);
}

static json_t *merge_mapping(Merge *merge, const Node *node, const json_t *live,
                             const json_t *desired);
static json_t *merge_list(Merge *merge, const Node *node, const json_t *live,
                          const json_t *desired);

/* What stays of a value that the manifest lacks, or NULL. */
static json_t *merge_extra(Merge *merge, const Node *node, const json_t *live)
{
    /* A field that another has set does not hold on to a list's element that is ours. */
    bool shared =
        node->theirs && (!str_starts(node->name, "k:") || json_object_get(node->theirs, ".") ||
                         json_object_size(node->theirs) == 0);
    if (node->ours && !shared) {
        if (!is_reversed(merge, node, EXTRA_DROPPED))
            return NULL;
        hand_over(merge, node);
        return json_deep_copy(live);
    }
    bool in_parts = json_is_array(live)
                        ? field_set_is_list(node->theirs)
                        : json_object_size(node->ours) > 0 && !str_starts(node->name, "k:");
    if (!in_parts)
        return is_reversed(merge, node, EXTRA_FOREIGN) ? NULL : json_deep_copy(live);
    AUTO_JSON json_t *rest = json_is_array(live) ? merge_list(merge, node, live, NULL)
                                                 : merge_mapping(merge, node, live, NULL);
    return json_array_size(rest) + json_object_size(rest) > 0 ? TAKE(rest) : NULL;
}

static json_t *merge_value(Merge *merge, const Node *node, const json_t *live,
                           const json_t *desired)
{
    bool owned_whole = (node->ours || node->theirs) && json_object_size(node->ours) == 0 &&
                       json_object_size(node->theirs) == 0;
    if (json_is_object(live) && json_is_object(desired) &&
        (!owned_whole || json_object_size(desired) == 0))
        return merge_mapping(merge, node, live, desired);
    if (json_is_array(live) && json_is_array(desired) &&
        (field_set_is_list(node->ours) || field_set_is_list(node->theirs)))
        return merge_list(merge, node, live, desired);
    return json_deep_copy(desired);
}

static json_t *merge_mapping(Merge *merge, const Node *node, const json_t *live,
                             const json_t *desired)
{
    json_t *merged = desired ? json_deep_copy(desired) : json_object();
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)live, key, value) {
        AUTO_FREE char *name = xasprintf("f:%s", key);
        Node below = node_below(node, name);
        const json_t *wanted = json_object_get(desired, key);
        json_t *result =
            wanted ? merge_value(merge, &below, value, wanted) : merge_extra(merge, &below, value);
        if (result)
            json_object_set_new(merged, key, result);
    }
    return merged;
}

static size_t index_of(const json_t *list, const char *name)
{
    size_t i = 0;
    while (i < json_array_size(list) && !field_set_names_element(name, json_array_get(list, i)))
        i++;
    return i;
}

static json_t *merge_list(Merge *merge, const Node *node, const json_t *live, const json_t *desired)
{
    json_t *merged = desired ? json_deep_copy(desired) : json_array();
    size_t i, after = 0;
    const json_t *element;
    json_array_foreach (live, i, element) {
        Node below = node_of_element(node, element);
        const json_t *wanted = json_array_get(desired, index_of(desired, below.name));
        if (wanted && index_of(live, below.name) == i) {
            size_t at = index_of(merged, below.name);
            json_array_set_new(merged, at, merge_value(merge, &below, element, wanted));
            after = at + 1;
        }
        /* The others keep their neighbour: a variable may refer to the one before it. */
        json_t *extra = wanted ? NULL : merge_extra(merge, &below, element);
        if (extra)
            json_array_insert_new(merged, after++, extra);
    }
    return merged;
}

json_t *merge_manifest(const json_t *live, const json_t *desired, Extras *extras)
{
    AUTO_JSON json_t *theirs = fields_of_others(live);
    Merge merge = {json_deep_copy(json_at(live, "metadata.managedFields")), extras, 0};
    Node root = {.ours = fields_of_ours(live), .theirs = theirs};
    json_t *merged = merge_mapping(&merge, &root, live, desired);
    if (merge.entries)
        json_object_set_new(json_ensure(merged, "metadata"), "managedFields", merge.entries);
    return merged;
}

void extras_free(Extras *extras)
{
    for (size_t i = 0; i < extras->count; i++) {
        free(extras->items[i].path);
        free(extras->items[i].manager);
    }
    free(extras->items);
    *extras = (Extras){0};
}

static void add_operation(json_t *patch, const char *prefix, const char *key, const json_t *value)
{
    AUTO_BUF Buf path = {0};
    buf_adds(&path, prefix);
    for (const char *at = key; *at; at++) {
        if (*at == '~' || *at == '/')
            buf_adds(&path, *at == '~' ? "~0" : "~1");
        else
            buf_add(&path, at, 1);
    }
    json_array_append_new(patch, json_pack("{s:s,s:s,s:O*}", "op", value ? "add" : "remove", "path",
                                           buf_text(&path), "value", value));
}

static void add_operations(json_t *patch, const char *prefix, const json_t *from, const json_t *to)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)from, key, value)
        if (!json_object_get(to, key))
            add_operation(patch, prefix, key, NULL);
    json_object_foreach ((json_t *)to, key, value)
        if (!str_eq(key, "metadata") && !json_equal(value, json_object_get(from, key)))
            add_operation(patch, prefix, key, value);
}

json_t *merge_patch(const json_t *live, const json_t *merged)
{
    json_t *patch = json_array();
    add_operations(patch, "/", live, merged);
    add_operations(patch, "/metadata/", json_at(live, "metadata"), json_at(merged, "metadata"));
    return patch;
}
