/* Follows owner references down to the Pods. A workload's selector keeps the lists short. */
#include "kube/selector.h"
#include "ops/tree/deployed.h"

enum { MOST_LISTED = 500, DEEPEST = 4 };

static const Resource deployments = {"apps", "v1", "Deployment", "deployments", true},
                      stateful_sets = {"apps", "v1", "StatefulSet", "statefulsets", true},
                      daemon_sets = {"apps", "v1", "DaemonSet", "daemonsets", true},
                      replica_sets = {"apps", "v1", "ReplicaSet", "replicasets", true},
                      jobs = {"batch", "v1", "Job", "jobs", true};

bool kind_may_own(const char *group, const char *kind)
{
    return str_eq(group, "apps") || str_eq(group, "batch") ||
           str_eq(kind, "ReplicationController") ||
           (strchr(group, '.') && !str_ends(group, ".k8s.io"));
}

/* Ends with NULL. */
static const Resource *const *kinds_below(const json_t *owner)
{
    static const Resource *const of_pods[] = {&resource_pods, NULL};
    static const Resource *const of_sets[] = {&replica_sets, NULL};
    static const Resource *const of_jobs[] = {&jobs, NULL};
    static const Resource *const of_any[] = {
        &deployments, &stateful_sets, &daemon_sets, &replica_sets, &jobs, &resource_pods, NULL};
    const char *kind = json_text(owner, "kind");
    if (strchr(json_text(owner, "apiVersion"), '.'))
        return of_any;
    if (str_eq(kind, "Pod"))
        return of_pods + 1;
    return str_eq(kind, "Deployment") ? of_sets : str_eq(kind, "CronJob") ? of_jobs : of_pods;
}

/* A new reference to the items, or to the error as a string. */
static json_t *listed(Deployed *deployed, const Collection *collection, json_t *owner)
{
    AUTO_FREE char *path = collection_path(collection);
    json_t *items = json_object_get(deployed->lists, path);
    Err err;
    if (!items) {
        items = kube_list_some(deployed->target->kube, collection, MOST_LISTED, &err)
                    ?: json_string(err.text);
        json_object_set_new(deployed->lists, path, json_incref(items));
    } else {
        json_incref(items);
    }
    if (json_is_string(items))
        json_object_set(owner, "unread", items);
    else if (json_array_size(items) == MOST_LISTED)
        json_object_set_new(owner, "unread",
                            json_sprintf("only the first %d %s were looked at", MOST_LISTED,
                                         collection->resource->plural));
    return items;
}

static json_t *whole_of(const Deployed *deployed, const Collection *collection, json_t *item)
{
    const Resource *resource = collection->resource;
    Subject subject = {resource, collection->namespace, json_text(item, "metadata.name")};
    if (collection->metadata_only)
        return subject_get(deployed->target->kube, &subject, &(Err){0});
    AUTO_FREE char *version = resource_api_version(resource);
    json_t *whole = json_copy(item);
    json_set_text(whole, "apiVersion", version);
    json_set_text(whole, "kind", resource->kind);
    return whole;
}

/* A Deployment keeps the ReplicaSets of its past. */
static bool is_at_rest(const json_t *object)
{
    return str_eq(json_str(object, "kind"), replica_sets.kind) &&
           json_int(object, "spec.replicas", 0) == 0 && json_int(object, "status.replicas", 0) == 0;
}

static json_t *owned_by(Deployed *deployed, json_t *owner, int depth)
{
    json_t *found = json_array(), *item;
    const char *namespace = json_str(owner, "metadata.namespace");
    AUTO_FREE char *labels =
        json_at(owner, "spec.template") ? selector_to_text(json_at(owner, "spec.selector")) : NULL;
    for (const Resource *const *kind = kinds_below(owner); namespace && depth < DEEPEST && *kind;
         kind++) {
        Collection collection = {*kind, namespace, str_or(labels, NULL),
                                 .metadata_only = str_empty(labels)};
        AUTO_JSON json_t *items = listed(deployed, &collection, owner);
        size_t i;
        json_array_foreach (items, i, item) {
            if (!json_find(json_at(item, "metadata.ownerReferences"), "uid",
                           json_text(owner, "metadata.uid")))
                continue;
            AUTO_JSON json_t *whole = whole_of(deployed, &collection, item);
            if (!whole || is_at_rest(whole))
                continue;
            json_object_set_new(whole, "owned", owned_by(deployed, whole, depth + 1));
            json_array_append(found, whole);
        }
    }
    return found;
}

json_t *deployed_owned(Deployed *deployed, json_t *owner)
{
    return owned_by(deployed, owner, 0);
}
