/* Who still uses an object that is to go, and whether they are going too. */
#include "sync/delete/dependents.h"

#include "io/loop.h"
#include "sync/object/uses.h"

/* What the garbage collector or a kubelet needs beyond a grace period. */
#define CLEANUP_TIME (10 * SECOND)
/* A Pod that is still there so long after its grace period is on a node that is gone. */
#define STUCK_AFTER (5 * MINUTE)

static const Resource replica_sets = {"apps", "v1", "ReplicaSet", "replicasets", true},
                      jobs = {"batch", "v1", "Job", "jobs", true};

typedef struct {
    Dependents *dependents;
    const Collection *collection;
    json_t *user;
} UserListing;

static void note_use(void *context, const ObjectId *used, bool optional)
{
    const UserListing *listing = context;
    /* Each key is filled by one listing only, so none grows while it is read. */
    if (!*used->namespace != !*listing->collection->namespace)
        return;
    Map *users = &listing->dependents->users;
    if (!map_get(users, used->key))
        map_put(users, used->key, json_object());
    /* The replicas of one owner share their fate. */
    const json_t *user = listing->user;
    bool alike = json_at(user, "owner") && !json_int(user, "deletedAt", 0) &&
                 listing->collection->resource == &resource_pods;
    AUTO_FREE char *key =
        xasprintf("%d%d%s", alike, optional, json_text(user, alike ? "owner.uid" : "uid"));
    json_object_set_new(map_get(users, used->key), key,
                        json_pack("{s:O,s:b}", "user", user, "optional", optional));
}

static bool note_user(void *context, json_t *object)
{
    UserListing *listing = context;
    const Resource *resource = listing->collection->resource;
    Map *owners = &listing->dependents->owners;
    AUTO_JSON json_t *user = listing->user = object_excerpt(resource, object);
    AUTO_FREE ObjectId *id = object_id_of_json(user);
    if (resource == &replica_sets && !map_get(owners, id->key))
        map_put(owners, id->key, json_incref(user));
    object_uses(resource->kind, object, note_use, listing);
    return true;
}

static bool list_users(Dependents *dependents, const Resource *resource, const char *namespace,
                       Err *err)
{
    bool pods = resource == &resource_pods;
    Collection collection = {resource, namespace,
                             .fields =
                                 pods ? "status.phase!=Succeeded,status.phase!=Failed" : NULL};
    if (kube_list(sync_kube(dependents->sync), &collection, note_user,
                  &(UserListing){dependents, &collection, NULL}, NULL, err))
        return true;
    if (pods && err->status == HTTP_FORBIDDEN)
        map_put(&dependents->blind, namespace, dependents);
    return err->status == HTTP_FORBIDDEN || err_wrap(err, "cannot list %s", resource->plural);
}

/* An empty namespace means all of them. */
static bool read_users(Dependents *dependents, UsedBy by, const char *namespace, Err *err)
{
    AUTO_FREE char *key = xasprintf("users/%d/%s", by, namespace);
    if (!mutex_lock(&dependents->reading, err))
        return false;
    /* Pods last, as the others may make one meanwhile. */
    bool ok = map_get(&dependents->read, key) ||
              (by == USED_BY_CLAIMS ? list_users(dependents, &resource_claims, namespace, err)
                                    : list_users(dependents, &replica_sets, namespace, err) &&
                                          list_users(dependents, &jobs, namespace, err) &&
                                          list_users(dependents, &resource_pods, namespace, err));
    if (ok)
        map_put(&dependents->read, key, dependents);
    mutex_unlock(&dependents->reading);
    return ok;
}

/* Whether this sync has yet to delete it. */
static bool is_to_go(const Sync *sync, const Entry *entry)
{
    const LiveObject *live = entry_live(sync, entry);
    const char *why;
    return is_stray(sync, entry) && !map_get(&sync->spared, entry->id->key) &&
           decide_fate(entry, live, &sync->inventory->owner, &sync->policy, &why) != FATE_KEEP &&
           plan_stray(&sync_record(sync)->run, entry, &sync->policy) == STRAY_DELETE;
}

/* What a user and its owners have in common. */
typedef struct {
    bool doomed;      /* one of them is gone, or is to go */
    bool ours;        /* one of them is in the inventory, */
    bool rolling_out; /* and is replacing its Pods */
} Lineage;

static bool trace(Dependents *dependents, const json_t *user, Lineage *out, Err *err)
{
    const Sync *sync = dependents->sync;
    const json_t *object = user;
    for (int depth = 0; object && depth < MOST_ANCESTORS; depth++) {
        AUTO_FREE ObjectId *id = object_id_of_json(object);
        if (json_is_null(object) || (object != user && json_int(object, "deletedAt", 0)) ||
            map_get(&dependents->deleted, id->key)) {
            out->doomed = true;
            return true;
        }
        const Entry *entry = record_find(sync_record(sync), id);
        if (entry && (!entry->uid || str_eq(entry->uid, json_str(object, "uid")))) {
            out->ours = true;
            out->rolling_out = json_bool(object, "rollingOut", false);
            out->doomed = is_to_go(sync, entry) && !deferral_lasts(sync, entry);
            return true;
        }
        if (!find_owner(dependents, object, &object, err))
            return false;
    }
    return true;
}

static void raise_use(Use *use, UseLevel level, const json_t *user, Millis ends_by)
{
    /* A Pod says more to a reader than what made it. */
    bool is_pod = str_eq(json_str(user, "kind"), "Pod");
    if (level > use->level || (level == use->level && is_pod)) {
        AUTO_FREE ObjectId *id = object_id_of_json(user);
        use->user = object_name(id);
        use->level = level;
    }
    use->ends_by = MAX(use->ends_by, ends_by);
}

/* What is optional is withdrawn from users that stay, or it could never be. */
static bool weigh_user(Dependents *dependents, const json_t *user, bool optional, Use *use,
                       Err *err)
{
    Millis deadline = json_int(user, "deletedAt", 0);
    Millis left = deadline ? deadline - kube_server_time(sync_kube(dependents->sync)) : 0;
    Lineage lineage = {0};
    if (left < -STUCK_AFTER)
        return true;
    if ((optional || !deadline) && !trace(dependents, user, &lineage, err))
        return false;
    if (lineage.doomed || (deadline && (!optional || lineage.ours)))
        raise_use(use, USE_ENDING, user, clock_now() + left + CLEANUP_TIME);
    else if (!optional || lineage.rolling_out)
        raise_use(use, USE_LASTING, user, 0);
    return true;
}

/* Where Pods cannot be seen, any rollout of ours may have some that use it. */
static bool weigh_rollouts(Dependents *dependents, const char *namespace, Use *use, Err *err)
{
    const Span all = dependents->sync->all;
    for (size_t i = 0; i < all.count && use->level != USE_LASTING; i++) {
        const ObjectId *id = all.items[i].id;
        if (!str_eq(id->group, "apps") || !str_eq(id->namespace, namespace))
            continue;
        AUTO_JSON json_t *pod =
            json_pack("{s:s,s:{s:s,s:s,s:s}}", "namespace", namespace, "owner", "apiVersion",
                      "apps/v1", "kind", id->kind, "name", id->name);
        const json_t *workload;
        if (!find_owner(dependents, pod, &workload, err))
            return false;
        if (json_bool(workload, "rollingOut", false))
            raise_use(use, USE_LASTING, workload, 0);
    }
    return true;
}

static bool weigh_users(Dependents *dependents, const ObjectId *id, bool optional, Use *use,
                        Err *err)
{
    if (!read_users(dependents, kind_used_by(id), id->namespace, err))
        return false;
    const char *key;
    const json_t *found;
    json_object_foreach ((json_t *)map_get(&dependents->users, id->key), key, found)
        if (!weigh_user(dependents, json_at(found, "user"),
                        optional || json_bool(found, "optional", false), use, err))
            return false;
    return !map_get(&dependents->blind, id->namespace) ||
           weigh_rollouts(dependents, id->namespace, use, err);
}

typedef struct {
    ObjectId **ids;
    size_t count;
} Accounts;

static void add_account(void *context, const ObjectId *used, bool optional)
{
    (void)optional;
    Accounts *accounts = context;
    *ARRAY_PUSH(accounts->ids, accounts->count) = object_id_copy(used);
}

/* Taking rights from an account that stays is meant to take them from its Pods. */
static bool weigh_binding(Dependents *dependents, const json_t *binding, Use *use, Err *err)
{
    Accounts accounts = {0};
    binding_accounts(binding, add_account, &accounts);
    bool ok = true;
    for (size_t i = 0; i < accounts.count; i++) {
        const Entry *account = record_find(sync_record(dependents->sync), accounts.ids[i]);
        bool stays = !account || !is_stray(dependents->sync, account);
        ok = ok && weigh_users(dependents, accounts.ids[i], stays, use, err);
        free(accounts.ids[i]);
    }
    free(accounts.ids);
    return ok;
}

/* Those that have outlasted their own turn, or have yet to have it. */
static bool read_stray_bindings(Dependents *dependents, Err *err)
{
    Sync *sync = dependents->sync;
    size_t count;
    AUTO_FREE Entry **strays = strays_in_order(sync, &count);
    AUTO_JSON json_t *bindings = json_array();
    for (size_t i = 0; i < count; i++) {
        const ObjectId *id = strays[i]->id;
        const Resource *resource = sync_resource(sync, id);
        if (!resource || kind_used_by(id) != USED_AS_BINDING)
            continue;
        AUTO_JSON json_t *binding = NULL;
        if (!sync_read(sync, resource, id, NULL, &binding, err))
            return false;
        if (binding)
            json_array_append(bindings, binding);
    }
    dependents->bindings = TAKE(bindings);
    return true;
}

static bool weigh_role(Dependents *dependents, const ObjectId *role, Use *use, Err *err)
{
    if (!mutex_lock(&dependents->reading, err))
        return false;
    bool ok = dependents->bindings || read_stray_bindings(dependents, err);
    mutex_unlock(&dependents->reading);
    size_t i;
    const json_t *binding;
    json_array_foreach (dependents->bindings, i, binding)
        ok = ok && (!binding_grants(binding, role) || weigh_binding(dependents, binding, use, err));
    return ok;
}

bool find_use(Dependents *dependents, const Removal *removal, Use *out, Err *err)
{
    const ObjectId *id = removal->entry->id;
    UsedBy by = kind_used_by(id);
    *out = (Use){0};
    bool ok = by == USED_AS_BINDING ? weigh_binding(dependents, removal->object, out, err)
              : by == USED_AS_ROLE
                  ? weigh_role(dependents, id, out, err)
                  : by == USED_BY_NONE || weigh_users(dependents, id, false, out, err);
    return ok || err_wrap(err, "cannot tell what uses %s", object_name(id).text);
}
