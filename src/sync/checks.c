/* What must hold before a sync writes. */

#include "io/loop.h"
#include "sync/delete/remove.h"
#include "sync/run.h"

/* Another Release, or a person, may mend these; nothing tells us when. */
#define RECHECK_AFTER (10 * SECOND)

static Gate recheck_later(Gate gate)
{
    gate.look_again = clock_now() + RECHECK_AFTER;
    return gate;
}

/* The Release that applied this object last, if that is not ours. The caller frees it. */
static char *other_owner(const Sync *sync, const Item *item)
{
    const LiveObject *live = item_live(item);
    if (!live || !*live->fields.hex || !live->release || !strchr(live->release, '/'))
        return NULL;
    Digest named = owner_of(live->release);
    bool theirs = digest_eq(&named, &live->owner) && !digest_eq(&named, &sync->inventory->owner);
    return theirs ? xstrdup(live->release) : NULL;
}

/* inventories holds those read so far, by Release. */
static bool still_renders(Sync *sync, Map *inventories, const char *release, const ObjectId *id,
                          bool *out, Err *err)
{
    const SyncHost *host = &sync->host;
    Claim claim = host->claim ? host->claim(host->context, release, id->key) : CLAIM_UNKNOWN;
    *out = claim == CLAIM_RENDERS;
    if (claim != CLAIM_UNKNOWN)
        return true;
    Inventory *theirs = map_get(inventories, release);
    if (!theirs) {
        AUTO_FREE char *namespace = xstrndup(release, strcspn(release, "/"));
        theirs = inventory_open(sync->inventory->target, namespace, strchr(release, '/') + 1);
        map_put(inventories, release, theirs);
    }
    if (!inventory_load(theirs, err))
        return err_wrap(err, "%s was deployed by Release %s", object_name(id).text, release);
    const Entry *entry = record_find(&theirs->record, id);
    *out = entry && !entry->orphaned && !theirs->record.disowned;
    return true;
}

Gate check_ownership(Sync *sync, Span span)
{
    Map inventories = {0};
    Gate gate = gate_go();
    for (size_t i = 0; i < span.count && gate.answer == GATE_GO; i++) {
        Item *item = &span.items[i];
        AUTO_FREE char *release = other_owner(sync, item);
        if (!release || item->borrowed || (sync->policy.take_ownership && !item->shared_crd))
            continue;
        Err err;
        bool rendered;
        if (!still_renders(sync, &inventories, release, item->id, &rendered, &err))
            gate = sync_failed(sync, REASON_CLUSTER_ERROR, &err);
        else if (rendered && item->shared_crd)
            item->borrowed = true;
        else if (rendered)
            gate = recheck_later(gate_stop(
                REASON_OWNED_ELSEWHERE,
                "%s: %s belongs to Release %s, which still renders it; remove it there first",
                item->position, object_name(item->id).text, release));
    }
    MAP_FREE_VALUES(&inventories, inventory_close);
    return gate;
}

/* user is the first object in the namespace, or NULL for the inventory. That and hooks come before
 * all waves. */
static Gate check_namespace(Sync *sync, const char *name, const Item *user, StrList *missing)
{
    AUTO_FREE ObjectId *id = object_id_new("", resource_namespaces.kind, "", name);
    const Item *rendered = map_get(&sync->items_by_key, id->key);
    bool early = !user || user->is_hook;
    if (rendered && (item_live(rendered) || (!early && rendered->rule.number <= user->rule.number)))
        return gate_go();
    if (user && hooks_include(sync, id))
        return gate_go();
    AUTO_JSON json_t *found = NULL;
    Err err;
    /* An account that is confined to a namespace may not read it. */
    if (!kube_read(sync_kube(sync), &resource_namespaces, NULL, name, ACCEPT_METADATA, &found,
                   &err))
        return err.status == HTTP_FORBIDDEN ? gate_go()
                                            : sync_failed(sync, REASON_CLUSTER_ERROR, &err);
    if (found)
        return gate_go();
    if (rendered && !early)
        return gate_stop(REASON_INVALID,
                         "%s: %s is in wave %d, before its Namespace (%s) in wave %d",
                         user->position, object_name(user->id).text, user->rule.number,
                         rendered->position, rendered->rule.number);
    if (rendered || (sync->policy.create_namespace && (!user || str_eq(name, sync->namespace)))) {
        strlist_add(missing, name);
        return gate_go();
    }
    if (!user)
        return gate_stop(REASON_INVALID, "namespace %s does not exist; --create-namespace makes it",
                         name);
    return recheck_later(gate_stop(REASON_INVALID,
                                   "%s: %s: metadata.namespace: namespace %s does not exist",
                                   user->position, object_name(user->id).text, name));
}

static Gate check_namespaces(Sync *sync, StrList *missing)
{
    AUTO_MAP Map checked = {0};
    Gate gate = gate_go();
    bool holds_inventory = !sync->inventory->target->remote;
    if (holds_inventory)
        map_put(&checked, sync->inventory->namespace, sync);
    if (holds_inventory && !inventory_exists(sync->inventory))
        gate = check_namespace(sync, sync->inventory->namespace, NULL, missing);
    for (size_t i = 0; i < sync->hook_count + sync->all.count && gate.answer == GATE_GO; i++) {
        const Item *item =
            i < sync->hook_count ? &sync->hooks[i].item : &sync->all.items[i - sync->hook_count];
        const char *name = item->id->namespace;
        if (*name && !map_put(&checked, name, sync) && !item_live(item))
            gate = check_namespace(sync, name, item, missing);
    }
    return gate;
}

typedef struct {
    Sync *sync;
    Entry **strays;
} Unseen;

static bool look_at_unseen(void *context, size_t index, Err *err)
{
    const Unseen *unseen = context;
    Sync *sync = unseen->sync;
    const Entry *entry = unseen->strays[index];
    const Resource *resource = sync_resource(sync, entry->id);
    if (!resource || !entry->uid || entry_live(sync, entry))
        return true;
    AUTO_JSON json_t *object = NULL;
    /* What cannot be read now is not deleted either. */
    if (sync_read(sync, resource, entry->id, ACCEPT_METADATA, &object, err) && object) {
        LiveObject *live = NEW(LiveObject);
        live_object_read(live, object);
        map_put(&sync->unseen, entry->id->key, live);
    }
    return true;
}

/* The guards also count strays that have lost our label, and so are not watched. */
static Gate check_pruning_afresh(Sync *sync)
{
    size_t count;
    AUTO_FREE Entry **strays = strays_in_order(sync, &count);
    Err err;
    task_each(sync->policy.prune ? count : 0, KUBE_WINDOW, look_at_unseen, &(Unseen){sync, strays},
              &err);
    Gate gate = check_pruning(sync);
    MAP_EACH (&sync->unseen, slot) {
        live_object_clear(slot->value);
        free(slot->value);
    }
    map_free(&sync->unseen);
    return gate;
}

/* A chart's crds/ folder is there whatever its templates give. */
static bool is_empty_render(const Sync *sync)
{
    for (size_t i = 0; i < sync->all.count; i++)
        if (!sync->all.items[i].shared_crd)
            return false;
    bool loses_objects = false;
    MAP_EACH (&sync_record(sync)->entries, slot) {
        const Entry *entry = slot->value;
        loses_objects |= !entry->orphaned && !entry->hook && !object_id_is_crd(entry->id);
    }
    return sync->all.count == 0 || loses_objects;
}

Gate check_before_begin(Sync *sync, StrList *missing)
{
    if (sync->purpose == SYNC_REMOVE)
        return gate_go();
    learn_deployed_secrets(sync);
    if (is_empty_render(sync))
        return gate_stop(REASON_EMPTY_RENDER,
                         "the render has no objects, so nothing was applied or pruned. Check the "
                         "paths and values; to remove everything, delete %s",
                         sync->inventory->release);
    Gate gate = check_pruning_afresh(sync);
    if (gate.answer == GATE_GO)
        gate = check_ownership(sync, sync->all);
    return gate.answer == GATE_GO ? check_namespaces(sync, missing) : gate;
}
