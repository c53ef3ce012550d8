/* Writing one object, and noting the result. */
#include "sync/write/apply.h"

#include "io/loop.h"
#include "sync/object/fields.h"
#include "sync/observe/autoscalers.h"
#include "sync/state/hands_off.h"
#include "sync/write/ignored.h"
#include "sync/write/write.h"

char *item_write_path(const Item *item, const char *name, bool dry_run)
{
    char *path = resource_path(item->resource, item->id->namespace, name);
    path_add_query(&path, "fieldManager", FIELD_MANAGER);
    path_add_query(&path, "dryRun", dry_run ? "All" : NULL);
    return path;
}

bool made_by_us_since(const json_t *object, Millis since)
{
    Millis made_at;
    return time_parse(json_str(object, "metadata.creationTimestamp"), &made_at) &&
           made_at + SECOND > since && fields_only_ours(object);
}

bool item_blame(const Item *item, Err *err)
{
    return err_wrap(err, "%s: %s", item->position, object_name(item->id).text);
}

bool item_written(Sync *sync, Item *item, const json_t *object, bool created, Err *err)
{
    Entry *entry = record_find(sync_record(sync), item->id);
    plan_written(sync_record(sync), entry, json_text(object, "metadata.uid"), created);
    sync->inventory->dirty = true;
    if (!str_eq(json_label(object, LABEL_OWNER), sync->inventory->owner.hex))
        return err_input(err, "the cluster removed the label " LABEL_OWNER
                              ", by which convoy watches it");
    entry->hash = item->hash;
    entry->fields = fields_fingerprint(object);
    entry->ignored =
        item->ignoring && item->ignoring->deviates ? ignored_digest(sync, item) : (Digest){""};
    entry->replicas = item->keeps_count
                          ? (int32_t)json_int(object, "spec.replicas", REPLICAS_UNKNOWN)
                          : REPLICAS_UNKNOWN;
    item->repairing = false;
    item->written_at = clock_steady();
    if (item->track)
        track_note(item->track, object);
    return true;
}

/* A health rule may want to see it at another version than the one that was written. */
static bool read_as_watched(Sync *sync, const Item *item, json_t **object, Err *err)
{
    if (!track_has_rule(item->track) || track_resource(item->track) == item->resource)
        return true;
    AUTO_FREE char *path =
        resource_path(track_resource(item->track), item->id->namespace, item->id->name);
    json_decref(*object);
    *object = kube_call(sync_kube(sync), &(KubeRequest){.path = path}, err);
    return *object != NULL;
}

static bool was_only_autoscaled(const Item *item, const Entry *entry)
{
    const LiveObject *live = item_live(item);
    return item->repairing && item->has_replicas && item->autoscaled && live &&
           str_eq(live->uid, entry->uid) && *live->fields.hex &&
           digest_eq(&live->fields, &entry->fields);
}

bool apply_item(Sync *sync, Item *item, Err *err)
{
    Entry *entry = record_find(sync_record(sync), item->id);
    const LiveObject *live = item_live(item);
    /* We wrote it, and were stopped before we could note how that went. */
    bool half_done = live && !str_eq(live->uid, entry->uid) &&
                     digest_eq(&live->owner, &sync->inventory->owner) && *live->fields.hex;
    /* An autoscaler may have taken the count since the step began. */
    if (live && !live->owns_replicas && !autoscaled_observe(sync, (Span){item, 1}, err))
        return item_blame(item, err);
    if (was_only_autoscaled(item, entry)) {
        entry->hash = item->hash;
        item->repairing = false;
        sync->inventory->dirty = true;
        return true;
    }
    CLEANUP(repair_clear) Repair repair = {0};
    if (!repair_begin(sync, item, &repair, err))
        return item_blame(item, err);
    CLEANUP(write_clear) Write write = {.sync = sync, .item = item};
    AUTO_JSON json_t *result = write_object(&write, repair.left, err);
    for (size_t i = 0; i < write.notes.count; i++)
        sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number, write.notes.items[i]);
    if (!result || (item->floored && !replicas_raise(sync, item, &result, err)))
        return item_blame(item, err);
    if (object_id_is(item->id, "apps", "StatefulSet"))
        replace_stuck_pods(sync, item, result, write.created && entry->uid);
    if (!read_as_watched(sync, item, &result, err))
        return item_blame(item, err);
    bool created =
        write.created || (half_done && made_by_us_since(result, sync_record(sync)->run.started_at));
    ChangeType type = item->repairing                                        ? CHANGE_REPAIRED
                      : created                                              ? CHANGE_CREATED
                      : str_eq(entry->uid, json_str(result, "metadata.uid")) ? CHANGE_UPDATED
                                                                             : CHANGE_ADOPTED;
    if (!item_written(sync, item, result, created, err))
        return item_blame(item, err);
    if (type != CHANGE_REPAIRED || repair_end(sync, item, &repair, result))
        sync_tell(sync, type, item->id, item->rule.number, NULL);
    return true;
}

json_t *apply_preview(Sync *sync, const Item *item, bool *replaces, StrList *notes, Err *err)
{
    CLEANUP(write_clear) Write write = {.sync = sync, .item = item, .dry_run = true};
    json_t *result = write_dry_run(&write, err);
    *replaces = write.replaced;
    if (!result) {
        item_blame(item, err);
        return NULL;
    }
    if (!notes)
        return result;
    const Entry *entry = record_find(sync_record(sync), item->id);
    if (!entry || !str_eq(entry->uid, json_str(result, "metadata.uid")))
        write_dry_adoption(&write, &result);
    *notes = write.notes;
    write.notes = (StrList){0};
    return result;
}

/* An apply ignores a resourceVersion when it creates, and no stored object has this one. So it
 * is refused with a conflict exactly if the object exists, and a create costs no read. */
static bool apply_if_new(Sync *sync, Item *item, Err *err)
{
    AUTO_JSON json_t *object = item_object(item);
    json_set_text(json_at(object, "metadata"), "resourceVersion", "1");
    char *plain = item->body;
    item->body = apply_body(object);
    json_decref(TAKE(object));
    bool ok = apply_item(sync, item, err);
    free(item->body);
    item->body = plain;
    return ok;
}

bool apply_unless_left_alone(Sync *sync, Item *item, Err *err)
{
    if (item_live(item))
        return item_is_left_alone(sync, item) || apply_item(sync, item, err);
    if (apply_if_new(sync, item, err))
        return true;
    AUTO_JSON json_t *existing = NULL;
    if (err->status != HTTP_CONFLICT || !hands_off_read(sync, item, NULL, &existing, err))
        return false;
    /* The try that made it may have lost its reply; apply_item knows that from the track. */
    bool made = str_eq(json_label(existing, LABEL_OWNER), sync->inventory->owner.hex) &&
                made_by_us_since(existing, sync_record(sync)->run.started_at);
    if (made && item->track)
        track_note(item->track, existing);
    if (made || !object_is_left_alone(item, existing))
        return apply_item(sync, item, err);
    item->left_unwatched = true;
    hands_off_note(sync, (Span){item, 1});
    return true;
}
