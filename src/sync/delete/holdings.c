/* Deleting a Namespace or a CRD deletes all that it holds, so that is looked at first. */
#include "sync/delete/remove.h"

typedef struct {
    Sync *sync;
    const char *namespace;
    const Resource **resources;
    char **why;
} Search;

typedef struct {
    const Search *search;
    const Resource *resource;
} KindSearch;

/* These are not even listed. A CRD may define a kind of the same name. */
static bool is_event(const Resource *resource)
{
    return str_eq(resource->kind, "Event") &&
           (!*resource->group || str_eq(resource->group, "events.k8s.io"));
}

/* What a cluster makes by itself, in every namespace or for anything that runs there. */
static bool is_byproduct(const ObjectId *id, const json_t *object)
{
    return str_eq(id->group, "metrics.k8s.io") ||
           object_id_is(id, "coordination.k8s.io", "Lease") ||
           (object_id_is(id, "", "Endpoints") &&
            json_label(object, "endpoints.kubernetes.io/managed-by")) ||
           (object_id_is(id, "", "ServiceAccount") && str_eq(id->name, "default")) ||
           (object_id_is(id, "", "ConfigMap") &&
            (str_eq(id->name, "kube-root-ca.crt") || str_eq(id->name, "openshift-service-ca.crt")));
}

/* Such an object goes with its owner, which is judged for itself. */
static bool has_owner_nearby(const Sync *sync, const json_t *object)
{
    size_t i;
    const json_t *owner;
    json_array_foreach (json_at(object, "metadata.ownerReferences"), i, owner) {
        AUTO_FREE char *group = api_version_group(json_text(owner, "apiVersion"));
        const Resource *resource =
            discovery_find(sync_discovery(sync), group, NULL, json_text(owner, "kind"));
        if (resource && resource->namespaced)
            return true;
    }
    return false;
}

static bool may_go(const Search *search, const ObjectId *id, const json_t *object)
{
    const Sync *sync = search->sync;
    if (json_str(object, "metadata.deletionTimestamp"))
        return true;
    if (object_keep(object) != KEEP_NO)
        return false;
    const Entry *entry = record_find(sync_record(sync), id);
    if (entry)
        return entry->hook ||
               (sync->previewing && is_stray(sync, entry)); /* a real run deletes it first */
    const char *owner = sync->inventory->owner.hex;
    return search->namespace &&
           (is_byproduct(id, object) || has_owner_nearby(sync, object) ||
            (sync->purpose == SYNC_REMOVE && (str_eq(json_label(object, LABEL_INVENTORY), owner) ||
                                              str_eq(json_label(object, LABEL_PART_OF), owner))));
}

static bool look_at(void *context, json_t *object)
{
    const KindSearch *kind = context;
    char **why = kind->search->why;
    AUTO_FREE ObjectId *id =
        object_id_new(kind->resource->group, kind->resource->kind,
                      json_text(object, "metadata.namespace"), json_text(object, "metadata.name"));
    if (!*why && !may_go(kind->search, id, object))
        *why = xasprintf("it still holds %s", object_name(id).text);
    return !*why;
}

static bool search_kind(void *context, size_t index, Err *err)
{
    const Search *search = context;
    Collection collection = {search->resources[index], search->namespace, .metadata_only = true};
    KindSearch kind = {search, collection.resource};
    if (*search->why || is_event(kind.resource) ||
        kube_list(sync_kube(search->sync), &collection, look_at, &kind, NULL, err) ||
        err->status == HTTP_NOT_FOUND)
        return true;
    if (err->status != HTTP_FORBIDDEN)
        return false;
    if (!*search->why)
        *search->why = xasprintf("what it holds cannot be seen: %s", err->text);
    return true;
}

bool namespace_holdings(Sync *sync, const char *namespace, char **why, Err *err)
{
    Discovery *discovery = sync_discovery(sync);
    if (!discovery_refresh(discovery, 0, err))
        return false;
    if (discovery_any_down(discovery)) {
        *why = xasprintf("what it holds cannot be seen: the API group %s does not answer",
                         discovery_any_down(discovery));
        return true;
    }
    size_t count;
    AUTO_FREE const Resource **resources = discovery_listable(discovery, &count);
    return task_each(count, 8, search_kind, &(Search){sync, namespace, resources, why}, err);
}

bool crd_holdings(Sync *sync, const json_t *crd, char **why, Err *err)
{
    size_t i;
    const json_t *version;
    json_array_foreach (json_at(crd, "spec.versions"), i, version) {
        Resource resource = {json_text(crd, "spec.group"), json_text(version, "name"),
                             json_text(crd, "spec.names.kind"), json_text(crd, "spec.names.plural"),
                             false};
        const Resource *resources[] = {&resource};
        if (json_bool(version, "served", false))
            return search_kind(&(Search){sync, NULL, resources, why}, 0, err);
    }
    *why = xstrdup("what it holds cannot be seen: it serves no version");
    return true;
}
