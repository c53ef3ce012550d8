/* Writing one object, and the few cases where server-side apply needs a hand. */
#include "sync/engine.h"

#include "io/loop.h"
#include "sync/apply.h"
#include "sync/fields.h"
#include "sync/remove.h"

#define SCHEMA_LAG (5 * SECOND)
enum { HTTP_CREATED = 201, HTTP_BAD_REQUEST = 400, REARRANGE_TRIES = 8 };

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

/* Only a create carries a kept count. The UID keeps an update from becoming a create if
 * the object goes meanwhile. */
static char *counted_body(Sync *sync, const Item *item, const Entry *entry, Err *err)
{
    AUTO_FREE char *path = resource_path(item->resource, item->id->namespace, item->id->name);
    AUTO_JSON json_t *live = NULL;
    if (!kube_get(sync_kube(sync), path, ACCEPT_METADATA, &live, err))
        return NULL;
    AUTO_JSON json_t *body = item_object(item);
    if (live)
        json_set_text(json_at(body, "metadata"), "uid", json_str(live, "metadata.uid"));
    else
        json_object_set_new(json_ensure(body, "spec"), "replicas",
                            json_integer(replicas_to_create(item, entry)));
    return apply_body(body);
}

static json_t *send_apply(Sync *sync, const Item *item, bool dry_run, bool *created, Err *err)
{
    const Entry *entry = record_find(sync_record(sync), item->id);
    bool has_count =
        item->floored || (item->keeps_count && entry && entry->replicas != REPLICAS_UNKNOWN);
    AUTO_FREE char *counted = has_count ? counted_body(sync, item, entry, err) : NULL;
    if (has_count && !counted)
        return NULL;
    AUTO_FREE char *path = item_write_path(item, item->id->name, dry_run);
    path_add_query(&path, "force", "true");
    bool whole = dry_run || item->keeps_count || (item->track && track_reads_status(item->track));
    bool repeated = false, was_absent = !item_live(item);
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body_text = counted ? counted : item_body(item),
                           .content_type = CONTENT_APPLY,
                           .accept = whole ? NULL : ACCEPT_METADATA,
                           .redactor = &sync->redactor,
                           .repeated = &repeated};
    AUTO_REPLY HttpReply reply = {0};
    if (!kube_send(sync_kube(sync), &request, &reply, err))
        return NULL;
    json_t *result = json_parse(reply.body.data, reply.body.len, err);
    /* The try that made it may have lost its reply. */
    *created |=
        reply.status == HTTP_CREATED ||
        (repeated && was_absent && made_by_us_since(result, sync_record(sync)->run.started_at));
    return result;
}

static bool send_patch(Sync *sync, const Item *item, const json_t *patch, Err *err)
{
    AUTO_FREE char *path = item_write_path(item, item->id->name, false);
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body = patch,
                           .content_type = CONTENT_MERGE_PATCH,
                           .accept = ACCEPT_METADATA};
    return kube_do(sync_kube(sync), &request, err);
}

/* See fields_rearrange; it adopts an object that is not the entry's. known is the object as just
 * seen, or NULL. */
static bool rearrange_fields(Sync *sync, const Item *item, const Entry *entry, json_t *known,
                             bool *changed, Err *err)
{
    AUTO_FREE char *path = resource_path(item->resource, item->id->namespace, item->id->name);
    AUTO_JSON json_t *desired = item_object(item);
    for (int tries = 1;; tries++) {
        AUTO_JSON json_t *live = json_incref(TAKE(known));
        if (!live && !kube_get(sync_kube(sync), path, ACCEPT_METADATA, &live, err))
            return false;
        json_t *fields =
            fields_rearrange(live, desired, !str_eq(json_str(live, "metadata.uid"), entry->uid));
        if (!fields)
            return true;
        AUTO_JSON json_t *patch =
            json_pack("{s:{s:o,s:s}}", "metadata", "managedFields", fields, "resourceVersion",
                      json_text(live, "metadata.resourceVersion"));
        *changed = true;
        if (send_patch(sync, item, patch, err))
            return true;
        if (err->status != HTTP_CONFLICT || tries == REARRANGE_TRIES)
            return false;
    }
}

/* The server filled in rollingUpdate as a default, so nobody owns it and no apply removes it; yet
 * it refuses it beside another strategy. Gives the patch that clears the way, or NULL. */
static json_t *strategy_patch(const Item *item, const Err *refusal)
{
    static const char *const fields[] = {"strategy", "updateStrategy"};
    AUTO_JSON json_t *desired = item_object(item);
    for (size_t i = 0; i < COUNT(fields) && str_eq(item->id->group, "apps"); i++) {
        const json_t *strategy = json_object_get(json_at(desired, "spec"), fields[i]);
        AUTO_FREE char *blamed = xasprintf("spec.%s.rollingUpdate: ", fields[i]);
        if (str_contains(refusal->text, blamed) && json_str(strategy, "type") &&
            !json_is_object(json_at(strategy, "rollingUpdate")))
            return json_pack("{s:{s:{s:s,s:n}}}", "spec", fields[i], "type",
                             json_str(strategy, "type"), "rollingUpdate");
    }
    return NULL;
}

static bool may_empty_a_mapping(const Item *item)
{
    return strchr(item->id->group, '.') && !object_id_is_crd(item->id) && item_live(item) &&
           str_contains(item_body(item), ":{}");
}

/* *patch stays NULL if there is nothing to empty. */
static bool find_emptying_patch(Sync *sync, const Item *item, json_t **patch, Err *err)
{
    if (!may_empty_a_mapping(item))
        return true;
    AUTO_FREE char *path = resource_path(item->resource, item->id->namespace, item->id->name);
    AUTO_JSON json_t *live = NULL;
    AUTO_JSON json_t *desired = item_object(item);
    if (!kube_get(sync_kube(sync), path, ACCEPT_METADATA, &live, err))
        return false;
    *patch = fields_emptying_patch(live, desired);
    return true;
}

/* A changed CRD stays Established, though for a moment its old schema is still in force. */
static json_t *apply_past_schema_lag(Sync *sync, const Item *item, bool *created, Err *err)
{
    for (unsigned tries = 1;; tries++) {
        json_t *result = send_apply(sync, item, false, created, err);
        bool refused =
            !result && (err->status == HTTP_BAD_REQUEST || err->status == HTTP_UNPROCESSABLE);
        if (!refused || !item->crd || !item->crd->written_at ||
            clock_steady() > item->crd->written_at + SCHEMA_LAG ||
            !task_sleep(backoff_delay(tries, 100, SECOND)))
            return result;
    }
}

/* After a 422, which is in *err. True if the cause is out of the way. */
static bool clear_the_way(Sync *sync, const Item *item, Entry *entry, Err *err)
{
    Err refusal = *err;
    bool changed = false;
    /* What the previous tool left may be what the render clashes with. */
    if (!rearrange_fields(sync, item, entry, NULL, &changed, err))
        return false;
    if (changed)
        return true;
    AUTO_JSON json_t *patch = strategy_patch(item, &refusal);
    if (patch)
        return send_patch(sync, item, patch, err) &&
               rearrange_fields(sync, item, entry, NULL, &changed, err);
    *err = refusal;
    return replace_old_object(sync, item, false, err);
}

static json_t *write_object(Sync *sync, const Item *item, Entry *entry, bool *created, Err *err)
{
    const LiveObject *live = item_live(item);
    bool changed = false;
    /* Our view may lag behind another process's write, and lacks what has lost our label. */
    bool in_view = live && digest_eq(&live->fields, &entry->fields);
    bool may_own_count =
        (live && live->owns_replicas) || (!in_view && entry->uid && item->phase == PHASE_WORKLOAD);
    if ((may_own_count || item->floored) && !item->has_replicas &&
        !rearrange_fields(sync, item, entry, NULL, &changed, err))
        return NULL;
    AUTO_JSON json_t *emptying = NULL;
    if (!find_emptying_patch(sync, item, &emptying, err) ||
        (emptying && !send_patch(sync, item, emptying, err)))
        return NULL;
    AUTO_JSON json_t *result = apply_past_schema_lag(sync, item, created, err);
    for (int hands = 0; !result && err->status == HTTP_UNPROCESSABLE && hands < 3; hands++) {
        if (!clear_the_way(sync, item, entry, err))
            return NULL;
        result = send_apply(sync, item, false, created, err);
    }
    if (!result || *created || str_eq(json_str(result, "metadata.uid"), entry->uid))
        return TAKE(result);
    changed = false;
    if (!rearrange_fields(sync, item, entry, result, &changed, err))
        return NULL;
    return changed ? send_apply(sync, item, false, created, err) : TAKE(result);
}

static bool blame(const Item *item, Err *err)
{
    return err_wrap(err, "%s: %s", item->place, object_name(item->id).text);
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

bool apply_item(Sync *sync, Item *item, Err *err)
{
    Entry *entry = record_find(sync_record(sync), item->id);
    const LiveObject *live = item_live(item);
    /* We wrote it, and were stopped before we could note how that went. */
    bool half_done = live && !str_eq(live->uid, entry->uid) &&
                     digest_eq(&live->owner, &sync->inventory->owner) && *live->fields.hex;
    bool created = false;
    AUTO_JSON json_t *result = write_object(sync, item, entry, &created, err);
    if (!result || (item->floored && !replicas_raise(sync, item, &result, err)))
        return blame(item, err);
    if (!read_as_watched(sync, item, &result, err))
        return blame(item, err);
    created |= half_done && made_by_us_since(result, sync_record(sync)->run.started_at);
    ChangeType type = item->repairing                                        ? CHANGE_REPAIRED
                      : created                                              ? CHANGE_CREATED
                      : str_eq(entry->uid, json_str(result, "metadata.uid")) ? CHANGE_UPDATED
                                                                             : CHANGE_ADOPTED;
    if (!item_written(sync, item, result, created, err))
        return blame(item, err);
    sync_tell(sync, type, item->id, item->rule.number, NULL);
    return true;
}

json_t *apply_dry_run(Sync *sync, const Item *item, bool *replaces, Err *err)
{
    bool created = false;
    json_t *result = send_apply(sync, item, true, &created, err);
    if (result)
        return result;
    AUTO_JSON json_t *patch = err->status == HTTP_UNPROCESSABLE ? strategy_patch(item, err) : NULL;
    Err ignored;
    if (!patch && err->status == HTTP_UNPROCESSABLE)
        find_emptying_patch(sync, item, &patch, &ignored);
    if (patch || (*replaces = replace_old_object(sync, item, true, err)))
        return item_object(item);
    blame(item, err);
    return NULL;
}
