#include "sync/object/fields.h"

#include "base/str.h"
#include "manifest/annotation.h"
#include "manifest/floor.h"
#include "sync/object/field_set.h"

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

bool fields_entry_is_ours(const json_t *entry)
{
    return is_entry_of(entry, FIELD_MANAGER, "Apply");
}

json_t *fields_of_ours(const json_t *object)
{
    return json_at(our_entry(object), "fieldsV1");
}

json_t *fields_of_others(const json_t *object)
{
    json_t *all = json_object();
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(object, "metadata.managedFields"), i, entry) {
        AUTO_JSON json_t *fields = json_deep_copy(json_at(entry, "fieldsV1"));
        if (!fields_entry_is_ours(entry))
            json_object_update_recursive(all, fields);
    }
    return all;
}

const char *fields_other_owner(const json_t *object, const json_t *set)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(object, "metadata.managedFields"), i, entry) {
        AUTO_JSON json_t *common = field_set_common(json_at(entry, "fieldsV1"), set);
        if (common && !str_starts(json_str(entry, "manager"), FIELD_MANAGER))
            return json_str(entry, "manager");
    }
    return NULL;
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

Digest fields_fingerprint_with_replicas(const json_t *object)
{
    AUTO_JSON json_t *copy =
        json_pack("{s:o?}", "metadata", json_deep_copy(json_at(object, "metadata")));
    json_t *spec = json_at(fields_of_ours(copy), "f:spec");
    AUTO_JSON json_t *later = json_object();
    const char *name;
    json_t *below;
    void *next;
    json_object_foreach_safe (spec, next, name, below) {
        if (strcmp(name, "f:replicas") > 0) {
            json_object_set(later, name, below);
            json_object_del(spec, name);
        }
    }
    json_object_set_new(spec, "f:replicas", json_object());
    json_object_update(spec, later);
    return fields_fingerprint(copy);
}

bool fields_have_patch_of_ours(const json_t *object)
{
    return find_entry(json_at(object, "metadata.managedFields"), FIELD_MANAGER, "Update") != NULL;
}

bool fields_own_replicas(const json_t *object)
{
    return json_at(our_entry(object), "fieldsV1.f:spec.f:replicas") != NULL;
}

bool fields_others_own_replicas(const json_t *object)
{
    AUTO_JSON json_t *theirs = fields_of_others(object);
    return json_at(theirs, "f:spec.f:replicas") != NULL;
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

json_t *fields_ensure_set(json_t *entries, const char *manager)
{
    const json_t *ours = find_entry(entries, FIELD_MANAGER, "Apply");
    return json_ensure(ensure_entry(entries, manager, ours), "fieldsV1");
}

json_t *fields_rearrange(const json_t *live, const json_t *desired, bool adopt)
{
    adopt = adopt && !object_has_mark(desired, MARK_MERGE);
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

static json_t *find_twin(const json_t *entries, const json_t *entry)
{
    size_t i;
    json_t *other;
    json_array_foreach (entries, i, other)
        if (str_eq(json_str(other, "manager"), json_str(entry, "manager")) &&
            str_eq(json_str(other, "operation"), json_str(entry, "operation")) &&
            str_eq(json_str(other, "subresource"), json_str(entry, "subresource")))
            return other;
    return NULL;
}

json_t *fields_at_version(const json_t *live, const char *api_version)
{
    AUTO_JSON json_t *before = json_deep_copy(json_at(live, "metadata.managedFields"));
    AUTO_JSON json_t *after = json_array();
    bool changed = false;
    size_t i;
    json_t *entry;
    json_array_foreach (before, i, entry) {
        changed |= !str_eq(json_str(entry, "apiVersion"), api_version);
        json_set_text(entry, "apiVersion", api_version);
        const json_t *twin = find_twin(after, entry);
        if (twin)
            json_object_update_recursive(json_at(twin, "fieldsV1"), json_at(entry, "fieldsV1"));
        else
            json_array_append(after, entry);
    }
    return changed ? TAKE(after) : NULL;
}

bool fields_drop_inherited(json_t *object)
{
    if (object_has_mark(object, MARK_MERGE))
        return false;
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
    field_set_drop(object, inherited, kept);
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
