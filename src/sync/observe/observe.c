
#include "sync/observe/observe.h"
#include "health/custom.h"
#include "io/loop.h"
#include "sync/observe/autoscalers.h"
#include "sync/observe/kinds.h"
#include "sync/state/hands_off.h"

/* A watch would then only echo our own writes, which costs both sides as much again to read. */
static bool may_never_wait(const Sync *sync)
{
    return sync->policy.one_shot && sync->policy.skip_final_health && sync->hook_count == 0 &&
           !sync_has_health_gate(sync) && !sync->predeploys;
}

static Track *ensure_track(Sync *sync, const ObjectId *id, const Resource *resource)
{
    AUTO_FREE char *key = track_key(id);
    Track *track = map_get(&sync->tracks, key);
    if (track || !resource)
        return track;
    const Definition *definition = definition_find(sync, id);
    /* The controller's policy may change under a running track. */
    bool lasts = !sync->policy.one_shot && live_is_watching(sync->inventory->target->live);
    bool with_status = lasts || object_id_is_crd(id) || sync->keeps_counts ||
                       sync->hook_count > 0 || sync->purpose == SYNC_REMOVE ||
                       (sync->policy.health && !sync->policy.skip_final_health) ||
                       sync_has_health_gate(sync) || sync->predeploys;
    /* The order within a wave rests on what the built-in rule says of a CRD. */
    HealthSubject subject = {id->group, resource->version, resource->plural, id->kind};
    AUTO_JSON json_t *rule =
        object_id_is_crd(id) ? NULL : health_rule_for(sync->policy.health_rules, &subject);
    if (!rule && definition)
        rule = json_incref(definition->health_rule);
    const Target *target = sync->inventory->target;
    if (rule && health_rule_version(rule))
        resource = discovery_find(target->discovery, id->group, health_rule_version(rule), id->kind)
                       ?: resource;
    track = live_track(target->live, resource, id->namespace, with_status, rule);
    if (!may_never_wait(sync))
        track_follow(track);
    map_put(&sync->tracks, key, track);
    return track;
}

/* The version to watch an item's kind at, or NULL if there is none yet. */
static const Resource *served_resource(const Sync *sync, const Item *item)
{
    const Discovery *discovery = sync_discovery(sync);
    const ObjectId *id = item->id;
    if (item->awaits_kind)
        return NULL;
    const char *version = item->resource ? item->resource->version : NULL;
    const Resource *resource = discovery_find(discovery, id->group, version, id->kind)
                                   ?: discovery_find(discovery, id->group, NULL, id->kind);
    if (resource || !item->crd)
        return resource;
    /* Discovery learns of a new CRD later than its status does. */
    const LiveObject *crd = item_live(item->crd);
    return crd && crd->health == HEALTH_HEALTHY ? item->resource : NULL;
}

static bool start_tracks(Sync *sync, Span span, Err *err)
{
    bool all_tracked = true;
    for (size_t i = 0; i < span.count; i++)
        all_tracked &= span.items[i].track != NULL;
    if (all_tracked)
        return true;
    if (!definitions_read(sync, span, err) || !self_observe(sync, span, err))
        return false;
    const Discovery *discovery = sync_discovery(sync);
    for (size_t i = 0; i < span.count; i++) {
        Item *item = &span.items[i];
        if (item->track)
            continue;
        item->track = ensure_track(sync, item->id, served_resource(sync, item));
        item->has_status |= item->definition && item->track &&
                            discovery_has_status(discovery, track_resource(item->track));
    }
    return true;
}

static void start_stray_tracks(Sync *sync)
{
    MAP_EACH (&sync_record(sync)->entries, slot) {
        const ObjectId *id = ((const Entry *)slot->value)->id;
        if (is_stray(sync, slot->value))
            ensure_track(sync, id, sync_resource(sync, id));
    }
}

static void drop_track(Sync *sync, const char *key)
{
    Track *track = map_remove(&sync->tracks, key);
    for (size_t i = 0; i < sync->all.count; i++)
        if (sync->all.items[i].track == track)
            sync->all.items[i].track = NULL;
    if (sync->active_hook && sync->active_hook->track == track)
        sync->active_hook->track = NULL;
    track_release(track);
}

void drop_tracks(Sync *sync)
{
    AUTO_STRLIST StrList keys = map_keys(&sync->tracks);
    for (size_t i = 0; i < keys.count; i++)
        drop_track(sync, keys.items[i]);
}

static bool track_has_items(const Sync *sync, const Track *track)
{
    for (size_t i = 0; i < sync->all.count; i++)
        if (sync->all.items[i].track == track)
            return true;
    return sync->active_hook && sync->active_hook->track == track;
}

static bool await_tracks(Sync *sync, Err *err)
{
    bool ok = true;
    AUTO_STRLIST StrList keys = map_keys(&sync->tracks);
    for (size_t i = 0; i < keys.count; i++) {
        Track *track = map_get(&sync->tracks, keys.items[i]);
        Err failure;
        if (track_ready(track, &failure))
            continue;
        /* A kind that is only left over must not hold up the render. The delete path reads each
         * object afresh, and deletes nothing that it cannot see. */
        bool needed = track_has_items(sync, track) || failure.kind == ERR_CANCELLED;
        if (needed && ok)
            *err = failure;
        ok = ok && !needed;
        if (!needed || failure.status == HTTP_NOT_FOUND)
            drop_track(sync, keys.items[i]);
    }
    return ok;
}

bool observe_span(Sync *sync, Span span, Err *err)
{
    size_t before = sync->tracks.count;
    if (!start_tracks(sync, span, err) || (sync->tracks.count > before && !await_tracks(sync, err)))
        return false;
    /* Two Releases may both have an object that is only created. */
    for (size_t i = 0; i < span.count; i++) {
        Item *item = &span.items[i];
        if (!item->if_absent)
            continue;
        const LiveObject *live = item_live(item);
        item->borrowed = live && !digest_eq(&live->owner, &sync->inventory->owner);
    }
    return true;
}

static void take_items_from_record(Sync *sync)
{
    const Record *record = sync_record(sync);
    MAP_EACH (&record->entries, slot) {
        const Entry *entry = slot->value;
        if (!entry->orphaned && !entry->hook)
            *ARRAY_PUSH(sync->all.items, sync->all.count) = (Item){.id = object_id_copy(entry->id),
                                                                   .hash = entry->hash,
                                                                   .rule.number = entry->wave,
                                                                   .phase = entry->phase};
    }
    sync_arrange(sync);
    for (size_t i = 0; i < sync->all.count; i++)
        map_put(&sync->items_by_key, sync->all.items[i].id->key, &sync->all.items[i]);
    sync->id = record->run.id;
    sync->revision = xstrdup(str_or(record->run.revision, ""));
}

/* Looked for in the wrong cluster, every object would seem gone. */
static bool require_same_cluster(Sync *sync, Err *err)
{
    Inventory *inventory = sync->inventory;
    if (!inventory_is_elsewhere(inventory))
        return true;
    if (!inventory->record.disowned || sync->purpose == SYNC_OBSERVE)
        return err_input(err, "the objects of %s are in %s%s", inventory->release,
                         inventory->record.cluster ? "Cluster " : "the controller's own cluster",
                         str_or(inventory->record.cluster, ""));
    record_clear(&inventory->record);
    inventory->sweep_owed = true;
    return true;
}

static bool observe_once(Sync *sync, Millis discovery_age, Err *err)
{
    if (!discovery_refresh(sync_discovery(sync), discovery_age, err))
        return false;
    /* The lists run while the inventory is read. */
    if (!start_tracks(sync, sync->all, err) || !inventory_load(sync->inventory, err) ||
        !require_same_cluster(sync, err))
        return false;
    if (sync->purpose == SYNC_OBSERVE && !sync->revision)
        take_items_from_record(sync);
    kinds_settle(sync, sync->all);
    if (!start_tracks(sync, sync->all, err))
        return false;
    start_stray_tracks(sync);
    return await_tracks(sync, err) && observe_span(sync, sync->all, err) &&
           hands_off_observe(sync, err) && replicas_observe(sync, err);
}

bool observe_all(Sync *sync, Err *err)
{
    /* A 404 means that a version has stopped being served; another may have taken its place. */
    return observe_once(sync, NEVER, err) ||
           (err->status == HTTP_NOT_FOUND && observe_once(sync, 0, err));
}

/* A Job with a time to live takes its outcome with it, so that is noted while it can be seen. */
static void note_job_outcome(Sync *sync, Entry *entry, const LiveObject *job, bool gone)
{
    if (!job->assessed || (entry->uid && !str_eq(entry->uid, job->uid)))
        return;
    if (job->final && job->health == HEALTH_DEGRADED && !entry->failed) {
        entry->failed = true;
        sync->inventory->dirty = true;
    } else if (gone && !job->final && entry->uid) {
        entry->expires = false; /* it was deleted, and did not finish */
        sync->inventory->dirty = true;
    }
}

static void heard(void *context, const ObjectId *id, const LiveObject *object, bool gone)
{
    Sync *sync = context;
    Entry *entry = id ? record_find(sync_record(sync), id) : NULL;
    if (entry)
        replicas_note(sync, entry, object);
    if (entry && entry->expires)
        note_job_outcome(sync, entry, object, gone);
    sync_wake(sync);
}

static void on_inventory(void *context, json_t *secret, bool deleted)
{
    Sync *sync = context;
    Digest recorded = inventory_sync_of(secret);
    sync->overtaken = deleted || !digest_eq(&recorded, &sync->id);
    if (sync->overtaken)
        sync_wake(sync);
}

void observe_while_waiting(Sync *sync)
{
    MAP_EACH (&sync->tracks, slot)
        track_follow(slot->value);
    if (sync->policy.one_shot && sync->purpose == SYNC_APPLY && !sync->inventory_watch &&
        sync_is_recorded(sync) && !sync->inventory->dirty)
        sync->inventory_watch = inventory_watch(
            sync->inventory, &(WatchHandlers){.context = sync, .on_object = on_inventory});
}

void observe_begin(Sync *sync)
{
    sync->opened_at = clock_now();
    sync->listener = (Listener){.context = sync, .heard = heard};
    live_listen(sync->inventory->target->live, &sync->inventory->owner, &sync->listener);
}

void observe_end(Sync *sync)
{
    live_unlisten(sync->inventory->target->live, &sync->inventory->owner, &sync->listener);
    watch_stop(sync->inventory_watch);
    MAP_FREE_VALUES(&sync->tracks, track_release);
    definitions_clear(sync);
}
