/* Tells people from controllers by the names of their field managers, and edits from routine. */
#include "sync/object/fields.h"

#include "sync/object/field_set.h"

bool manager_is_person(const char *manager)
{
    /* A manager is named after the client's user agent: the last two are Lens and browsers. */
    static const char *const tools[] = {"kubectl",   "k9s",        "headlamp", "curl",
                                        "dashboard", "node-fetch", "Mozilla"};
    for (size_t i = 0; i < COUNT(tools); i++)
        if (str_starts(manager, tools[i]))
            return true;
    return str_eq(manager, "oc");
}

static bool only_does_routine(const json_t *entry)
{
    static const char *const starts[] = {FIELD_MANAGER, "kube-", "kubelet", "k3s",
                                         /* These two hold what the object was born with. */
                                         "kubectl-create", "before-first-apply"};
    static const char *const words[] = {"controller", "operator", "manager", "injector"};
    const char *manager = json_str(entry, "manager");
    bool routine = json_str(entry, "subresource") != NULL;
    for (size_t i = 0; i < COUNT(starts) && !routine; i++)
        routine = str_starts(manager, starts[i]);
    for (size_t i = 0; i < COUNT(words) && !routine; i++)
        routine = str_contains(manager, words[i]);
    return routine;
}

static bool is_routine(const char *name, int depth, bool by_person)
{
    static const char *const names[] = {"f:finalizers",
                                        "f:ownerReferences",
                                        "f:kubectl.kubernetes.io/last-applied-configuration",
                                        "f:kubectl.kubernetes.io/restartedAt",
                                        "f:kubernetes.io/change-cause",
                                        "f:deployment.kubernetes.io/revision",
                                        "f:caBundle"};
    return STR_IN(name, names) || (depth == 0 && str_eq(name, "f:status")) ||
           (depth == 1 && str_eq(name, "f:replicas")) || (!by_person && str_eq(name, "f:metadata"));
}

static void drop_routine(json_t *set, int depth, bool by_person)
{
    const char *name;
    json_t *below;
    void *next;
    json_object_foreach_safe (set, next, name, below) {
        size_t before = json_object_size(below);
        drop_routine(below, depth + 1, by_person);
        size_t left = json_object_size(below);
        bool emptied = left < before && left == (json_object_get(below, ".") ? 1 : 0);
        if (emptied || is_routine(name, depth, by_person))
            json_object_del(set, name);
    }
}

json_t *fields_added(const json_t *object)
{
    json_t *added = NULL;
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(object, "metadata.managedFields"), i, entry) {
        if (only_does_routine(entry))
            continue;
        AUTO_JSON json_t *set = field_set_minus(json_at(entry, "fieldsV1"), fields_of_ours(object));
        drop_routine(set, 0, manager_is_person(json_str(entry, "manager")));
        AUTO_STRLIST StrList paths = {0};
        field_set_paths(set, &paths);
        if (paths.count == 0)
            continue;
        json_t *fields = json_array();
        for (size_t p = 0; p < paths.count; p++)
            json_array_append_new(fields, json_string(paths.items[p]));
        added = added ? added : json_array();
        json_array_append_new(added, json_pack("{s:s,s:o}", "manager", json_text(entry, "manager"),
                                               "fields", fields));
    }
    return added;
}

bool fields_edited(const json_t *object)
{
    AUTO_JSON json_t *added = fields_added(object);
    return added != NULL;
}
