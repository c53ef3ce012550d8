#include "sync/fields.h"

#include "base/str.h"
#include "manifest/floor.h"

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

static void add_names(Buf *text, const json_t *fields, const json_t *except)
{
    const char *name;
    const json_t *below;
    json_object_foreach ((json_t *)fields, name, below) {
        if (below == except)
            continue;
        buf_add(text, name, strlen(name) + 1);
        add_names(text, below, except);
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
    /* Under a floor we set the count only to create, so whoever scales it causes no drift. */
    add_names(&text, json_at(ours, "fieldsV1"),
              object_has_floor(object) ? json_at(ours, "fieldsV1.f:spec.f:replicas") : NULL);
    return digest_of(text.data, text.len);
}

bool fields_own_replicas(const json_t *object)
{
    return json_at(our_entry(object), "fieldsV1.f:spec.f:replicas") != NULL;
}

bool fields_only_ours(const json_t *object)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(object, "metadata.managedFields"), i, entry)
        if (!str_starts(json_str(entry, "manager"), FIELD_MANAGER) &&
            !json_str(entry, "subresource"))
            return false;
    return true;
}

bool fields_edited(const json_t *object)
{
    return !fields_only_ours(object);
}

static bool is_predecessor(const json_t *entry, bool adopt)
{
    static const char *const deployers[] = {"kubectl-client-side-apply",
                                            "kubectl-last-applied",
                                            "helm",
                                            "helm-controller",
                                            "kustomize-controller",
                                            "argocd-controller",
                                            "argocd-application-controller",
                                            "fleetagent"};
    /* Our own patches, which prepare an apply, are always folded in. */
    if (is_entry_of(entry, FIELD_MANAGER, "Update"))
        return true;
    for (size_t i = 0; adopt && i < COUNT(deployers); i++)
        if (is_entry_of(entry, deployers[i], "Update") || is_entry_of(entry, deployers[i], "Apply"))
            return true;
    return adopt && is_entry_of(entry, "kubectl", "Apply");
}

/* Those tools are also the controllers of their own kinds, and what they set as such is not ours to
 * drop. */
static json_t *deployed_fields(const json_t *entry)
{
    json_t *fields = json_at(entry, "fieldsV1");
    json_object_del(fields, "f:status");
    json_object_del(json_at(fields, "f:metadata"), "f:finalizers");
    return fields;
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
                deployed_fields(entry));

    json_t *ours = find_entry(after, FIELD_MANAGER, "Apply");
    json_t *spec = json_at(ours, "fieldsV1.f:spec");
    if (!json_at(desired, "spec.replicas") && json_object_del(spec, "f:replicas") == 0) {
        json_ensure(ensure_entry(after, REPLICAS_MANAGER, ours), "fieldsV1.f:spec.f:replicas");
        changed = true;
    }
    return changed ? TAKE(after) : NULL;
}

/* name is "k:" and the keys of a list's element, or "v:" and its value. */
static bool names_element(const char *name, json_t *element)
{
    AUTO_JSON json_t *wanted = json_loads(name + 2, JSON_DECODE_ANY, NULL);
    if (!json_is_object(wanted))
        return json_equal(wanted, element);
    const char *key;
    json_t *value;
    json_object_foreach (wanted, key, value)
        if (!json_equal(value, json_object_get(element, key)))
            return false;
    return true;
}

static void drop_fields(json_t *value, json_t *dropped, const json_t *kept)
{
    const char *name;
    json_t *below;
    json_object_foreach (dropped, name, below) {
        const json_t *kept_below = json_object_get(kept, name);
        bool whole = !kept_below && (json_object_size(below) == 0 || json_object_get(below, "."));
        if (str_starts(name, "f:") && whole)
            json_object_del(value, name + 2);
        else if (str_starts(name, "f:"))
            drop_fields(json_object_get(value, name + 2), below, kept_below);
        bool in_list = str_starts(name, "k:") || str_starts(name, "v:");
        for (size_t i = json_array_size(value); in_list && i-- > 0;) {
            if (!names_element(name, json_array_get(value, i)))
                continue;
            if (whole)
                json_array_remove(value, i);
            else
                drop_fields(json_array_get(value, i), below, kept_below);
        }
    }
}

bool fields_drop_inherited(json_t *object)
{
    AUTO_JSON json_t *entries = json_deep_copy(json_at(object, "metadata.managedFields"));
    AUTO_JSON json_t *inherited = json_object();
    AUTO_JSON json_t *kept = json_object();
    size_t i;
    json_t *entry;
    json_array_foreach (entries, i, entry) {
        if (is_predecessor(entry, true))
            json_object_update_recursive(inherited, deployed_fields(entry));
        else
            json_object_update_recursive(kept, json_at(entry, "fieldsV1"));
    }
    drop_fields(object, inherited, kept);
    return json_object_size(inherited) > 0;
}

static json_t *emptying_patch(json_t *owned, const json_t *desired)
{
    AUTO_JSON json_t *patch = json_object();
    const char *name;
    json_t *below;
    json_object_foreach (owned, name, below) {
        if (!str_starts(name, "f:") || !json_is_object(desired))
            continue;
        json_t *change = json_object_size(desired) == 0
                             ? json_null()
                             : emptying_patch(below, json_object_get(desired, name + 2));
        if (change)
            json_object_set_new(patch, name + 2, change);
    }
    return json_object_size(patch) ? TAKE(patch) : NULL;
}

json_t *fields_emptying_patch(const json_t *live, const json_t *desired)
{
    return emptying_patch(json_at(our_entry(live), "fieldsV1"), desired);
}
