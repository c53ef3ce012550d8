/* What the object lacks is merged into nothing, so that no directive or null reaches the result. */
#include "base/str.h"
#include "manifest/field.h"
#include "render/mutate/patch.h"

#define DIRECTIVE "$patch"
#define RETAIN_KEYS "$retainKeys"
#define DELETE_FROM "$deleteFromPrimitiveList/"
#define SET_ORDER "$setElementOrder/"
#define NOT_FOUND SIZE_MAX

typedef struct {
    PatchBudget *budget;
    Buf path; /* in the patch; left as it is on an error */
    Err *err;
} Merge;

static bool merge_mapping(Merge *merge, json_t *mapping, const json_t *patch,
                          const MergeField *field);

static bool says(const json_t *patch, const char *directive)
{
    return str_eq(json_string_value(json_object_get(patch, DIRECTIVE)), directive);
}

static bool is_list_directive(const json_t *item)
{
    return says(item, "delete") || says(item, "replace") ||
           (says(item, "merge") && json_object_size(item) == 1);
}

/* kubectl takes 53/UDP for 53/TCP. Here a port that states its protocol means only that one. */
static bool same_protocol(const json_t *item, const json_t *wanted)
{
    const char *protocol = json_str(wanted, "protocol");
    return !protocol || str_eq(protocol, str_or(json_str(item, "protocol"), "TCP"));
}

static bool is_item(const json_t *item, const json_t *wanted, const char *key)
{
    if (!key)
        return json_equal(item, wanted);
    return json_equal(json_object_get(item, key), json_object_get(wanted, key)) &&
           same_protocol(item, wanted);
}

static size_t find_item(const json_t *list, const json_t *wanted, const char *key)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (is_item(json_array_get(list, i), wanted, key))
            return i;
    return NOT_FOUND;
}

static void remove_items(json_t *list, const json_t *wanted, const char *key)
{
    for (size_t i = json_array_size(list); i-- > 0;)
        if (is_item(json_array_get(list, i), wanted, key))
            json_array_remove(list, i);
}

/* For looking up each item of one list in both. */
static bool pay_for_search(Merge *merge, const json_t *list, const json_t *sought)
{
    size_t count = json_array_size(sought);
    return patch_spend(merge->budget, count * (json_array_size(list) + count), merge->err);
}

/* Puts the items that order names into its order. As in Kubernetes, each other item goes before the
 * first of those that followed it in the object; the first `old` items were there already. */
static void arrange(json_t *list, size_t old, const json_t *order, const char *key)
{
    size_t count = json_array_size(list), named_count = 0, other = 0;
    AUTO_FREE bool *is_named = xcalloc(count + 1, sizeof *is_named);
    AUTO_FREE size_t *named = xcalloc(count + 1, sizeof *named);
    for (size_t i = 0; i < json_array_size(order); i++) {
        const json_t *wanted = json_array_get(order, i);
        size_t at = is_list_directive(wanted) ? NOT_FOUND : find_item(list, wanted, key);
        if (at != NOT_FOUND && !is_named[at]) {
            is_named[at] = true;
            named[named_count++] = at;
        }
    }
    AUTO_JSON json_t *items = json_copy(list);
    json_array_clear(list);
    for (size_t i = 0; i <= named_count; i++) {
        size_t until = i == named_count ? count : named[i] < old ? named[i] : 0;
        for (; other < until; other++)
            if (!is_named[other])
                json_array_append(list, json_array_get(items, other));
        if (i < named_count)
            json_array_append(list, json_array_get(items, named[i]));
    }
}

static bool check_item(Merge *merge, const json_t *item, const MergeField *field)
{
    if (says(item, "delete") && !field->key)
        return err_input(merge->err, DIRECTIVE ": delete needs a list that is merged by a key");
    bool needs_key = field->key && (says(item, "delete") || !is_list_directive(item));
    if (needs_key && field_is_unset(json_object_get(item, field->key)))
        return err_input(merge->err, "an item has no %s, by which this list is merged", field->key);
    return true;
}

static bool merge_item(Merge *merge, json_t *list, const json_t *item, const MergeField *field,
                       bool may_match)
{
    size_t at = may_match ? find_item(list, item, field->key) : NOT_FOUND;
    if (at == NOT_FOUND) {
        at = json_array_size(list);
        json_array_append_new(list, field->key ? json_object() : json_deep_copy(item));
    }
    return !field->key || merge_mapping(merge, json_array_get(list, at), item, field);
}

/* order is the patch's $setElementOrder for this list, or NULL. */
static bool merge_list(Merge *merge, json_t *list, const json_t *patch, const json_t *order,
                       const MergeField *field)
{
    bool merges = field->mode == MERGE_ITEMS && json_array_size(list) > 0;
    if (merges && !(pay_for_search(merge, list, patch) && pay_for_search(merge, list, order)))
        return false;
    size_t i, path_len = merge->path.len;
    const json_t *item;
    json_array_foreach (patch, i, item) {
        if (!check_item(merge, item, field))
            return false;
        if (merges && says(item, "delete"))
            remove_items(list, item, field->key);
        merges = merges && !says(item, "replace");
    }
    if (!merges)
        json_array_clear(list);
    size_t old = json_array_size(list);
    json_array_foreach (patch, i, item) {
        buf_addf(&merge->path, "[%zu]", i);
        if (!is_list_directive(item) && !merge_item(merge, list, item, field, merges))
            return false;
        buf_resize(&merge->path, path_len);
    }
    if (merges)
        arrange(list, old, order ? order : patch, field->key);
    return true;
}

static bool merge_member(Merge *merge, json_t *mapping, const json_t *patch, const char *name,
                         const MergeField *field)
{
    const json_t *change = json_object_get(patch, name);
    json_t *value = json_object_get(mapping, name);
    if (json_is_null(change) || says(change, "delete")) {
        json_object_del(mapping, name);
        return true;
    }
    if (!json_is_object(change) && !json_is_array(change)) {
        json_object_set_new(mapping, name, json_deep_copy(change));
        return true;
    }
    if (!value || json_typeof(value) != json_typeof(change) || field->mode == MERGE_NEVER) {
        value = json_is_array(change) ? json_array() : json_object();
        json_object_set_new(mapping, name, value);
    }
    if (json_is_object(change))
        return merge_mapping(merge, value, change, field);
    AUTO_FREE char *order_key = xasprintf(SET_ORDER "%s", name);
    return merge_list(merge, value, change, json_object_get(patch, order_key), field);
}

static bool is_directive(const char *name)
{
    return str_eq(name, DIRECTIVE) || str_eq(name, RETAIN_KEYS) || str_starts(name, DELETE_FROM) ||
           str_starts(name, SET_ORDER);
}

static bool retain_keys(Merge *merge, json_t *mapping, const json_t *patch, const json_t *keys)
{
    AUTO_JSON json_t *retained = json_object();
    for (size_t i = 0; i < json_array_size(keys); i++)
        json_object_set_new(retained, str_or(json_string_value(json_array_get(keys, i)), ""),
                            json_true());
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach ((json_t *)patch, name, value)
        if (!is_directive(name) && !json_is_null(value) && !json_object_get(retained, name))
            return err_input(merge->err, "%s is set, but is not in " RETAIN_KEYS, name);
    json_object_foreach_safe (mapping, next, name, value)
        if (!json_object_get(retained, name))
            json_object_del(mapping, name);
    return true;
}

static bool follow_directive(Merge *merge, json_t *mapping, const json_t *patch, const char *name,
                             const MergeField *field)
{
    const json_t *items = json_object_get(patch, name);
    if (!json_is_array(items))
        return err_input(merge->err, "%s is %s, not a list", name, field_type_name(items));
    if (str_eq(name, RETAIN_KEYS))
        return retain_keys(merge, mapping, patch, items);
    const char *list_name = strchr(name, '/') + 1;
    json_t *list = json_object_get(mapping, list_name);
    if (!json_is_array(list))
        return true;
    if (!pay_for_search(merge, list, items))
        return false;
    if (str_starts(name, DELETE_FROM))
        for (size_t i = 0; i < json_array_size(items); i++)
            remove_items(list, json_array_get(items, i), NULL);
    else if (!json_object_get(patch, list_name))
        arrange(list, json_array_size(list), items, merge_schema_member(field, list_name)->key);
    return true;
}

static bool merge_mapping(Merge *merge, json_t *mapping, const json_t *patch,
                          const MergeField *field)
{
    if (says(patch, "replace"))
        json_object_clear(mapping);
    else if (json_object_get(patch, DIRECTIVE) && !says(patch, "merge"))
        return err_input(merge->err, DIRECTIVE " is not delete, replace or merge");
    size_t path_len = merge->path.len;
    const char *name;
    json_t *change;
    json_object_foreach ((json_t *)patch, name, change) {
        if (is_directive(name))
            continue;
        buf_addf(&merge->path, "%s%s", path_len ? "." : "", name);
        if (!merge_member(merge, mapping, patch, name, merge_schema_member(field, name)))
            return false;
        buf_resize(&merge->path, path_len);
    }
    json_object_foreach ((json_t *)patch, name, change)
        if (is_directive(name) && !str_eq(name, DIRECTIVE) &&
            !follow_directive(merge, mapping, patch, name, field))
            return false;
    return true;
}

bool strategic_merge(const json_t *patch, json_t *object, PatchBudget *budget, Err *err)
{
    if (says(patch, "delete"))
        return err_input(err, DIRECTIVE ": a patch cannot delete the whole object");
    Merge merge = {.budget = budget, .err = err};
    bool ok = patch_admit(budget, patch, 0, err) &&
              merge_mapping(&merge, object, patch, merge_schema_of(object));
    if (!ok && merge.path.len)
        err_wrap(err, "%s", buf_text(&merge.path));
    buf_free(&merge.path);
    return ok;
}
