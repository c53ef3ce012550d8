/* What the garbage collector takes with an owner, and what it must not. */
#include "sync/delete/dependents.h"

#include "kube/delete.h"

enum { DETACH_TRIES = 8 };

static bool is_stateful_set(const ObjectId *id)
{
    return object_id_is(id, "apps", "StatefulSet");
}

static bool is_custom(const ObjectId *id)
{
    return strchr(id->group, '.') && !str_ends(id->group, ".k8s.io");
}

typedef struct {
    const Sync *sync;
    const Resource *resource;
    const char *owner_uid; /* NULL: those that are protected */
    json_t *found;
} Search;

/* A claim that is still rendered would come back empty. */
static bool must_stay(const Sync *sync, const json_t *excerpt, const json_t *object)
{
    AUTO_FREE ObjectId *id = object_id_of_json(excerpt);
    return object_keep(object) != KEEP_NO ||
           (object_id_is(id, "", resource_claims.kind) && map_get(&sync->items_by_key, id->key));
}

static bool consider(void *context, json_t *object)
{
    const Search *search = context;
    const json_t *owners = json_at(object, "metadata.ownerReferences");
    if (json_array_size(owners) == 0 || json_is_being_deleted(object))
        return true;
    AUTO_JSON json_t *excerpt = object_excerpt(search->resource, object);
    json_t *owner = search->owner_uid ? json_find(owners, "uid", search->owner_uid) : NULL;
    if (owner)
        json_object_set(excerpt, "owner", owner);
    if (owner || (!search->owner_uid && must_stay(search->sync, excerpt, object)))
        json_array_append(search->found, excerpt);
    return true;
}

static bool search_in(Search search, const char *namespace, Err *err)
{
    Collection collection = {search.resource, namespace, .metadata_only = true};
    return kube_list(sync_kube(search.sync), &collection, consider, &search, NULL, err);
}

static bool search_inventory(const Sync *sync, json_t *found, Err *err)
{
    /* Not straight from the map, to which another task may add while this one waits. */
    AUTO_FREE const Entry **entries = NULL;
    size_t count = 0;
    MAP_EACH (&sync_record(sync)->entries, slot) {
        const Entry *entry = slot->value;
        const LiveObject *live = entry_live(sync, entry);
        if (live && live->keep != KEEP_NO)
            *ARRAY_PUSH(entries, count) = entry;
    }
    for (size_t i = 0; i < count; i++) {
        const ObjectId *id = entries[i]->id;
        const Resource *resource = track_resource(entry_track(sync, entries[i]));
        AUTO_JSON json_t *object = NULL;
        if (!sync_read(sync, resource, id, ACCEPT_METADATA, &object, err))
            return false;
        consider(&(Search){sync, resource, NULL, found}, object);
    }
    return true;
}

static bool note_ancestors(Dependents *dependents, json_t *excerpt, Err *err)
{
    const json_t *object = excerpt;
    for (int depth = 0; json_str(object, "owner.uid") && depth < MOST_ANCESTORS; depth++) {
        const char *uid = json_str(object, "owner.uid");
        if (!map_get(&dependents->protected, uid))
            map_put(&dependents->protected, uid, json_array());
        json_array_append(map_get(&dependents->protected, uid), excerpt);
        if (!find_owner(dependents, object, &object, err))
            return false;
    }
    return true;
}

/* Among one kind in a namespace, or in the inventory if resource is NULL. */
static bool find_protected(Dependents *dependents, const Resource *resource, const char *namespace,
                           Err *err)
{
    AUTO_FREE char *key = xasprintf("protected/%s/%s", resource ? resource->plural : "", namespace);
    if (!mutex_lock(&dependents->reading, err))
        return false;
    const Sync *sync = dependents->sync;
    AUTO_JSON json_t *found = json_array();
    bool ok = map_get(&dependents->read, key) ||
              (resource ? search_in((Search){sync, resource, NULL, found}, namespace, err)
                        : search_inventory(sync, found, err)) ||
              err->status == HTTP_FORBIDDEN;
    for (size_t i = 0; ok && i < json_array_size(found); i++)
        ok = note_ancestors(dependents, json_array_get(found, i), err);
    if (ok)
        map_put(&dependents->read, key, dependents);
    mutex_unlock(&dependents->reading);
    return ok;
}

bool protect_dependents(Dependents *dependents, Removal *removal, Err *err)
{
    const ObjectId *id = removal->entry->id;
    /* Listing every kind for every deletion would cost too much. These hold what cannot be made
     * again. */
    bool custom = is_custom(id);
    if (!find_protected(dependents, NULL, "", err) ||
        ((custom || is_stateful_set(id)) &&
         !find_protected(dependents, &resource_claims, id->namespace, err)) ||
        (custom && *id->namespace &&
         !find_protected(dependents, &resource_secrets, id->namespace, err)))
        return err_wrap(err, "cannot tell what %s owns", object_name(id).text);
    json_t *protected = map_get(&dependents->protected, removal->uid);
    size_t i;
    const json_t *dependent;
    json_array_foreach (protected, i, dependent) {
        /* An operator would put its reference back at once. */
        if (!custom && str_eq(json_str(dependent, "owner.uid"), removal->uid))
            continue;
        AUTO_FREE ObjectId *taken = object_id_of_json(dependent);
        removal->fate = FATE_KEEP;
        removal->note = xasprintf("it owns %s, which has to stay", object_name(taken).text);
        return true;
    }
    removal->detach = json_copy(protected);
    return true;
}

bool protect_claims(Sync *sync, Removal *removal, Err *err)
{
    removal->detach = json_array();
    return search_in((Search){sync, &resource_claims, removal->uid, removal->detach},
                     removal->entry->id->namespace, err) ||
           err_wrap(err, "cannot keep its claims");
}

bool detach_from_owner(Sync *sync, const json_t *excerpt, Err *err)
{
    AUTO_FREE ObjectId *id = object_id_of_json(excerpt);
    Resource resource = {id->group, json_text(excerpt, "version"), id->kind,
                         json_text(excerpt, "plural"), *id->namespace != '\0'};
    AUTO_FREE char *path = resource_path(&resource, id->namespace, id->name);
    for (int tries = 1;; tries++) {
        AUTO_JSON json_t *object = NULL;
        if (!kube_get(sync_kube(sync), path, ACCEPT_METADATA, &object, err))
            break;
        const json_t *owners = json_at(object, "metadata.ownerReferences");
        AUTO_JSON json_t *others = json_array();
        size_t i;
        json_t *owner;
        json_array_foreach (owners, i, owner)
            if (!str_eq(json_str(owner, "uid"), json_str(excerpt, "owner.uid")))
                json_array_append(others, owner);
        if (json_array_size(others) == json_array_size(owners))
            return true;
        AUTO_JSON json_t *patch =
            json_pack("{s:{s:O,s:s}}", "metadata", "ownerReferences", others, "resourceVersion",
                      json_text(object, "metadata.resourceVersion"));
        KubeRequest request = {.method = "PATCH",
                               .path = path,
                               .body = patch,
                               .content_type = CONTENT_MERGE_PATCH,
                               .accept = ACCEPT_METADATA};
        if (kube_do(sync_kube(sync), &request, err))
            return true;
        if (err->status != HTTP_CONFLICT || tries == DETACH_TRIES)
            break;
    }
    return err_wrap(err, "%s would go with it", object_name(id).text);
}

bool may_have_left_pods(const Removal *removal)
{
    const Entry *entry = removal->entry;
    return removal->fate == FATE_GONE && !removal->object && is_stateful_set(entry->id) &&
           entry->uid && !*entry->hash.hex;
}

static bool is_pod_of(const char *name, const char *stateful_set)
{
    if (!str_starts(name, stateful_set) || name[strlen(stateful_set)] != '-')
        return false;
    const char *ordinal = name + strlen(stateful_set) + 1;
    return *ordinal && !ordinal[strspn(ordinal, "0123456789")];
}

bool delete_left_pods(Sync *sync, const Entry *entry, Err *err)
{
    const ObjectId *set = entry->id;
    Collection collection = {&resource_pods, set->namespace, "statefulset.kubernetes.io/pod-name",
                             .metadata_only = true};
    AUTO_JSON json_t *pods = kube_list_some(sync_kube(sync), &collection, SIZE_MAX, err);
    bool ok = pods != NULL;
    for (size_t i = 0; ok && i < json_array_size(pods); i++) {
        const json_t *pod = json_array_get(pods, i);
        const char *name = json_text(pod, "metadata.name");
        if (!is_pod_of(name, set->name) || json_at(pod, "metadata.ownerReferences") ||
            object_keep(pod) != KEEP_NO)
            continue;
        AUTO_FREE ObjectId *id = object_id_new("", resource_pods.kind, set->namespace, name);
        AUTO_FREE char *path = resource_path(&resource_pods, set->namespace, name);
        ok = inventory_may_write(sync->inventory, err) &&
             kube_delete_exactly(sync_kube(sync), path, json_text(pod, "metadata.uid"), err);
        if (ok)
            sync_tell(sync, CHANGE_DELETED, id, entry->wave, "its StatefulSet is gone");
    }
    if (ok || err->status != HTTP_FORBIDDEN)
        return ok;
    sync_tell(sync, CHANGE_WARNING, set, entry->wave,
              "it was being replaced, and may have left Pods that this account cannot delete");
    return true;
}
