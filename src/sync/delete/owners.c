/* Following owner references upward. */
#include "sync/delete/dependents.h"

#include "sync/object/uses.h"

const Resource resource_claims = {"", "v1", "PersistentVolumeClaim", "persistentvolumeclaims",
                                  true};

void dependents_clear(Dependents *dependents)
{
    map_free(&dependents->read);
    map_free(&dependents->blind);
    map_free(&dependents->deleted);
    MAP_FREE_VALUES(&dependents->owners, json_decref);
    MAP_FREE_VALUES(&dependents->users, json_decref);
    MAP_FREE_VALUES(&dependents->protected, json_decref);
    json_decref(dependents->bindings);
}

/* One is enough: an object goes only when all its owners have. */
static json_t *main_owner(const json_t *object)
{
    const json_t *owners = json_at(object, "metadata.ownerReferences");
    size_t i;
    json_t *owner;
    json_array_foreach (owners, i, owner)
        if (json_bool(owner, "controller", false))
            return owner;
    return json_array_get(owners, 0);
}

json_t *object_excerpt(const Resource *resource, const json_t *object)
{
    return json_pack("{s:s,s:s,s:s,s:s,s:s,s:s,s:s,s:I,s:b,s:O*,s:s*}", "group", resource->group,
                     "version", resource->version, "plural", resource->plural, "kind",
                     resource->kind, "namespace", json_text(object, "metadata.namespace"), "name",
                     json_text(object, "metadata.name"), "uid", json_text(object, "metadata.uid"),
                     "deletedAt", (json_int_t)json_time(object, "metadata.deletionTimestamp"),
                     "rollingOut",
                     str_eq(resource->group, "apps") && workload_is_rolling_out(object), "owner",
                     main_owner(object), "templateHash", json_label(object, "pod-template-hash"));
}

/* An account that deploys Deployments often may not read ReplicaSets, which are named after them.
 */
static json_t *guess_replica_set(const ObjectId *id, const json_t *pod)
{
    const char *hash = json_str(pod, "templateHash");
    if (!object_id_is(id, "apps", "ReplicaSet") || !hash || !str_ends(id->name, hash) ||
        strlen(id->name) <= strlen(hash) + 1)
        return json_false();
    AUTO_FREE char *deployment = xstrndup(id->name, strlen(id->name) - strlen(hash) - 1);
    return json_pack("{s:s,s:s,s:s,s:s,s:{s:s,s:s,s:s}}", "group", id->group, "kind", id->kind,
                     "namespace", id->namespace, "name", id->name, "owner", "apiVersion", "apps/v1",
                     "kind", "Deployment", "name", deployment);
}

static bool read_owner(Dependents *dependents, const Resource *resource, const ObjectId *id,
                       const json_t *dependent, Err *err)
{
    AUTO_JSON json_t *object = NULL;
    bool read = sync_read(dependents->sync, resource, id,
                          str_eq(id->group, "apps") ? NULL : ACCEPT_METADATA, &object, err);
    if (!read && err->status != HTTP_FORBIDDEN && err->status != HTTP_NOT_FOUND)
        return false;
    /* Another task may have been quicker, and lent its result out. */
    if (!map_get(&dependents->owners, id->key))
        map_put(&dependents->owners, id->key,
                !read    ? guess_replica_set(id, dependent)
                : object ? object_excerpt(resource, object)
                         : json_null());
    return true;
}

bool find_owner(Dependents *dependents, const json_t *excerpt, const json_t **owner, Err *err)
{
    const json_t *ref = json_at(excerpt, "owner");
    AUTO_FREE char *group = api_version_group(json_text(ref, "apiVersion"));
    const Resource *resource =
        discovery_find(sync_discovery(dependents->sync), group, NULL, json_text(ref, "kind"));
    *owner = NULL;
    if (!resource)
        return true;
    AUTO_FREE ObjectId *id = object_id_new(
        group, resource->kind, resource->namespaced ? json_text(excerpt, "namespace") : "",
        json_text(ref, "name"));
    if (!map_get(&dependents->owners, id->key) &&
        !read_owner(dependents, resource, id, excerpt, err))
        return false;
    const json_t *found = map_get(&dependents->owners, id->key);
    bool made_again = json_str(found, "uid") && json_str(ref, "uid") &&
                      !str_eq(json_str(found, "uid"), json_str(ref, "uid"));
    *owner = json_is_false(found) ? NULL : made_again ? json_null() : found;
    return true;
}
