/* Deleting an object so that it can be made again, when an immutable field changes. */
#include "sync/delete/remove.h"

#include "sync/delete/dependents.h"
#include "sync/object/refusal.h"
#include "sync/object/uses.h"
#include "sync/write/apply.h"
#include "sync/write/write.h"

/* The server validates a create before it finds that the name is taken. */
static bool successor_is_valid(Sync *sync, const Item *item, Err *err)
{
    AUTO_FREE char *path = item_write_path(item, NULL, true);
    path_add_query(&path, "fieldValidation", "Strict");
    KubeRequest request = {.method = "POST", .path = path, .body_text = item_body(item)};
    return kube_do(sync_kube(sync), &request, err) || err->status == HTTP_CONFLICT ||
           holder_is_predecessor(sync, item, err);
}

static bool decline(Err *err, const Err *refusal, const char *why)
{
    *err = *refusal;
    message_format(err->text, "%s, but it is not replaced: %s", refusal->text, why);
    return false;
}

#define HOLDS_DATA "put the old value back, or add a second one and move the data"

/* What the annotation would cost, where that is more than a moment without the object. */
static const char *cost_of_replacing(const Item *item)
{
    const ObjectId *id = item->id;
    if (object_id_is(id, "apps", "StatefulSet"))
        return "; its claims stay as they are";
    if (str_eq(id->group, "apps"))
        return ", which stops all its Pods at once";
    if (object_id_is(id, "", "Service"))
        return ", which may change its addresses";
    AUTO_JSON json_t *desired = item_object(item);
    return object_is_built_in(desired) ? "" : ", with all that its controller made for it";
}

static bool advise(const Item *item, const Err *refusal, Err *err)
{
    const ObjectId *id = item->id;
    if (item->phase == PHASE_FOUNDATION || object_id_is(id, "", "PersistentVolumeClaim") ||
        object_id_is(id, "", "PersistentVolume"))
        message_format(err->text, "%s (deleting it would lose what it holds; " HOLDS_DATA ")",
                       refusal->text);
    else
        message_format(err->text,
                       "%s (annotate it " ANNOTATION_REPLACE
                       ": \"true\" to have it deleted and made again%s)",
                       refusal->text, cost_of_replacing(item));
    return false;
}

static bool deletes_claims(const json_t *stateful_set)
{
    return str_eq(json_str(stateful_set, "spec.persistentVolumeClaimRetentionPolicy.whenDeleted"),
                  "Delete");
}

/* Otherwise its controller would attach the claims again. */
static bool retain_claims(Sync *sync, const Item *item, const Removal *removal, Err *err)
{
    AUTO_FREE char *path = item_write_path(item, item->id->name, false);
    AUTO_JSON json_t *patch =
        json_pack("{s:{s:s},s:{s:{s:s}}}", "metadata", "uid", removal->uid, "spec",
                  "persistentVolumeClaimRetentionPolicy", "whenDeleted", "Retain");
    KubeRequest request = {
        .method = "PATCH", .path = path, .body = patch, .content_type = CONTENT_MERGE_PATCH};
    return inventory_may_write(sync->inventory, err) && kube_do(sync_kube(sync), &request, err);
}

/* The claims always stay. So do the Pods, unless nothing would look after them. */
static bool prepare_stateful_set(Sync *sync, const Item *item, const json_t *desired,
                                 Removal *removal, bool dry_run, Err *err)
{
    const json_t *old = removal->object;
    removal->orphans = stateful_set_adopts(desired, old);
    if (removal->orphans && !dry_run &&
        !str_eq(json_str(desired, "spec.serviceName"), json_str(old, "spec.serviceName")))
        sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number,
                  "its Pods keep their DNS names until `kubectl rollout restart`");
    if (removal->orphans)
        return true;
    if (!protect_claims(sync, removal, err) &&
        (err->status != HTTP_FORBIDDEN || deletes_claims(old)))
        return false;
    if (dry_run)
        return true;
    if (deletes_claims(old) && !retain_claims(sync, item, removal, err))
        return false;
    /* Its controller must have seen that, and would write a late status onto the new one. */
    int64_t observed = json_int(old, "status.observedGeneration", 0);
    bool unseen =
        deletes_claims(old) || (observed && observed < json_int(old, "metadata.generation", 0));
    return !unseen || err_set(err, "it is being replaced, and has to orphan its claims first");
}

static bool protect_contents(Sync *sync, const Item *item, const json_t *desired, Removal *removal,
                             bool dry_run, Err *err)
{
    if (removal->fate != FATE_DELETE)
        return true;
    if (volume_holds_data(item->id, removal->object)) {
        removal->fate = FATE_KEEP;
        removal->note = xstrdup("its data would be lost; " HOLDS_DATA);
        return true;
    }
    if (object_id_is(item->id, "apps", "StatefulSet"))
        return prepare_stateful_set(sync, item, desired, removal, dry_run, err);
    AUTO_DEPENDENTS Dependents dependents = {.sync = sync};
    return protect_dependents(&dependents, removal, err);
}

bool replace_old_object(Sync *sync, const Item *item, bool dry_run, Err *err)
{
    const Err refusal = *err;
    if (!refusal_is_about_immutable(&refusal))
        return false;
    if (!item->may_replace)
        return advise(item, &refusal, err);
    Entry *entry = record_find(sync_record(sync), item->id);
    if (!entry || entry->adopted)
        return decline(err, &refusal, "convoy did not create it; delete it yourself");
    AUTO_JSON json_t *desired = item_object(item);
    if (object_keep(desired) == KEEP_PROTECTED)
        return decline(err, &refusal, "its manifest is annotated prune: never");
    Removal removal = {.entry = entry};
    bool ok = successor_is_valid(sync, item, err) && removal_inspect(sync, &removal, err) &&
              protect_contents(sync, item, desired, &removal, dry_run, err) &&
              (dry_run || removal_delete(sync, &removal, err));
    if (ok && removal.fate == FATE_TERMINATING)
        ok = dry_run || err_set(err, "it is being replaced, and the old one is not gone yet");
    else if (ok && removal.fate != FATE_GONE && removal.fate != FATE_DELETE)
        ok = decline(err, &refusal, removal.note);
    removal_clear(&removal);
    return ok;
}
