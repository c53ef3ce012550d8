#include "sync/fields.h"

#include "base/str.h"
#include "sync/identity.h"

#define REPLICAS_MANAGER FIELD_MANAGER "-replicas"

static bool is_entry_of(const json_t *entry, const char *manager, const char *operation)
{
    return str_eq(json_str(entry, "manager"), manager) &&
           str_eq(json_str(entry, "operation"), operation) && !json_str(entry, "subresource");
}

static json_t *find_entry(const json_t *entries, const char *manager, const char *operation)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (is_entry_of(json_array_get(entries, i), manager, operation))
            return json_array_get(entries, i);
    return NULL;
}

static json_t *our_entry(const json_t *object)
{
    return find_entry(json_at(object, "metadata.managedFields"), FIELD_MANAGER, "Apply");
}

static void add_names(Buf *text, const json_t *fields)
{
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)fields, name, below) {
        buf_add(text, name, strlen(name) + 1);
        add_names(text, below);
        buf_add(text, "", 1);
    }
}

Digest fields_fingerprint(const json_t *object)
{
    const json_t *ours = our_entry(object);
    if (!ours)
        return (Digest){""};
    /* The server writes the set in a fixed order. The time shows an apply in our name that we did
     * not record. */
    AUTO_BUF Buf text = {0};
    buf_adds(&text, json_text(ours, "time"));
    add_names(&text, json_at(ours, "fieldsV1"));
    return digest_of(text.data, text.len);
}

bool fields_own_replicas(const json_t *object)
{
    return json_at(our_entry(object), "fieldsV1.f:spec.f:replicas") != NULL;
}

static bool is_predecessor(const json_t *entry, bool adopt)
{
    /* Our own patches, which prepare an apply, are always folded in. */
    if (is_entry_of(entry, FIELD_MANAGER, "Update"))
        return true;
    return adopt && (is_entry_of(entry, "kubectl-client-side-apply", "Update") ||
                     is_entry_of(entry, "kubectl", "Apply"));
}

static json_t *ensure_entry(json_t *entries, const char *manager, const json_t *like)
{
    if (!find_entry(entries, manager, "Apply"))
        json_array_append_new(entries,
                              json_pack("{s:s,s:s,s:s,s:s,s:{}}", "manager", manager, "operation",
                                        "Apply", "apiVersion", json_text(like, "apiVersion"),
                                        "fieldsType", "FieldsV1", "fieldsV1"));
    return find_entry(entries, manager, "Apply");
}

json_t *fields_rearrange(const json_t *live, const json_t *desired, bool adopt)
{
    AUTO_JSON json_t *before = json_deep_copy(json_at(live, "metadata.managedFields"));
    AUTO_JSON json_t *after = json_array();
    size_t i;
    json_t *entry;
    json_array_foreach (before, i, entry)
        if (!is_predecessor(entry, adopt))
            json_array_append(after, entry);
    bool changed = json_array_size(after) != json_array_size(before);
    json_array_foreach (before, i, entry)
        if (is_predecessor(entry, adopt))
            json_object_update_recursive(
                json_ensure(ensure_entry(after, FIELD_MANAGER, entry), "fieldsV1"),
                json_at(entry, "fieldsV1"));

    json_t *ours = find_entry(after, FIELD_MANAGER, "Apply");
    json_t *spec = json_at(ours, "fieldsV1.f:spec");
    if (!json_at(desired, "spec.replicas") && json_object_del(spec, "f:replicas") == 0) {
        json_ensure(ensure_entry(after, REPLICAS_MANAGER, ours), "fieldsV1.f:spec.f:replicas");
        changed = true;
    }
    return changed ? TAKE(after) : NULL;
}
