#include "sync/delete/remove.h"

#include "kube/reply.h"
#include "sync/delete/dependents.h"
#include "sync/object/uses.h"
#include "sync/observe/observe.h"

enum { DELETE_TRIES = 8 };

static void clear_inspection(Removal *removal)
{
    free(TAKE(removal->note));
    free(TAKE(removal->uid));
    free(TAKE(removal->version));
    json_decref(TAKE(removal->object));
}

void removal_clear(Removal *removal)
{
    clear_inspection(removal);
    json_decref(removal->detach);
    *removal = (Removal){.entry = removal->entry};
}

static bool spec_has_a_say(const Entry *entry)
{
    const ObjectId *id = entry->id;
    return object_id_is_crd(id) || object_id_is(id, "apps", "StatefulSet") ||
           object_id_is(id, "", "PersistentVolumeClaim") ||
           object_id_is(id, "", "PersistentVolume") || kind_used_by(id) == USED_AS_BINDING ||
           entry->phase == PHASE_INTERCEPT;
}

static char *finalizers_note(const json_t *object)
{
    Buf note = {0};
    size_t i;
    const json_t *finalizer;
    json_array_foreach (json_at(object, "metadata.finalizers"), i, finalizer)
        buf_addf(&note, "%s%s",
                 i ? ", " : "finalizers: ", str_or(json_string_value(finalizer), ""));
    return buf_take(&note);
}

/* *object stays NULL if it is gone, as it is when its whole kind is. */
static bool read_object(Sync *sync, Removal *removal, json_t **object, Err *err)
{
    Discovery *discovery = sync_discovery(sync);
    const ObjectId *id = removal->entry->id;
    for (bool fresh = false;; fresh = true) {
        if (fresh && !discovery_refresh(discovery, 0, err))
            return false;
        removal->resource = discovery_find(discovery, id->group, NULL, id->kind);
        if (!removal->resource && !fresh)
            continue;
        if (!removal->resource) {
            removal->fate = discovery_is_down(discovery, id->group) ? FATE_UNKNOWN : FATE_GONE;
            return true;
        }
        if (sync_read(sync, removal->resource, id,
                      spec_has_a_say(removal->entry) ? NULL : ACCEPT_METADATA, object, err))
            return true;
        if (fresh && discovery_is_down(discovery, id->group)) {
            removal->fate = FATE_UNKNOWN;
            return true;
        }
        if (fresh || !(status_is_unserved(err) || err->status == 503))
            return false;
    }
}

static bool inspect(Sync *sync, Removal *removal, Err *err)
{
    const ObjectId *id = removal->entry->id;
    AUTO_JSON json_t *object = NULL;
    clear_inspection(removal);
    removal->fate = FATE_GONE;
    if (!read_object(sync, removal, &object, err))
        return false;
    if (removal->fate == FATE_UNKNOWN)
        removal->note = xasprintf("the API group %s does not answer", id->group);
    if (!object)
        return true;

    LiveObject live;
    live_object_read(&live, object);
    const char *why;
    Fate fate = decide_fate(removal->entry, &live, &sync->inventory->owner, &sync->policy, &why);
    removal->object = json_incref(object);
    removal->uid = TAKE(live.uid);
    live_object_clear(&live);
    removal->version = xstrdup(json_text(object, "metadata.resourceVersion"));
    removal->note = fate == FATE_TERMINATING ? finalizers_note(object) : xstrdup(why);
    if (fate == FATE_DELETE && object_id_is_namespace(id) &&
        !namespace_holdings(sync, id->name, &removal->note, err))
        return false;
    if (fate == FATE_DELETE && object_id_is_crd(id) &&
        !crd_holdings(sync, object, &removal->note, err))
        return false;
    char *needed = NULL;
    if ((fate == FATE_DELETE || fate == FATE_TERMINATING) && !self_holdings(sync, id, &needed, err))
        return false;
    if (needed) {
        free(removal->note);
        removal->note = needed;
    }
    removal->fate = needed || (fate == FATE_DELETE && removal->note) ? FATE_KEEP : fate;
    return true;
}

bool removal_inspect(Sync *sync, Removal *removal, Err *err)
{
    if (inspect(sync, removal, err))
        return true;
    removal->fate = FATE_UNKNOWN;
    return err_wrap(err, "%s", object_name(removal->entry->id).text);
}

static bool send_delete(Sync *sync, Removal *removal, Err *err)
{
    const Entry *entry = removal->entry;
    for (size_t i = 0; i < json_array_size(removal->detach); i++)
        if (!detach_from_owner(sync, json_array_get(removal->detach, i), err))
            return false;
    AUTO_FREE char *path = resource_path(removal->resource, entry->id->namespace, entry->id->name);
    /* The version too, so that a protection or a handover made a moment ago still counts. Without
     * a policy, a Job would leave its Pods behind. */
    AUTO_JSON json_t *options = json_pack(
        "{s:s,s:{s:s,s:s}}", "propagationPolicy", removal->orphans ? "Orphan" : "Background",
        "preconditions", "uid", removal->uid, "resourceVersion", removal->version);
    AUTO_JSON json_t *reply = kube_call(
        sync_kube(sync), &(KubeRequest){.method = "DELETE", .path = path, .body = options}, err);
    if (!reply && (err->status != HTTP_NOT_FOUND || status_is_unserved(err)))
        return false;
    bool lingers = json_str(reply, "metadata.deletionTimestamp") != NULL;
    removal->fate = lingers ? FATE_TERMINATING : FATE_GONE;
    removal->note = finalizers_note(reply);
    sync_tell(sync, CHANGE_DELETED, entry->id, entry->wave,
              removal->orphans ? "its Pods and claims stay for the new one" : NULL);
    return true;
}

bool removal_delete(Sync *sync, Removal *removal, Err *err)
{
    const ObjectId *id = removal->entry->id;
    for (int tries = 1; removal->fate == FATE_DELETE; tries++) {
        if (inventory_may_write(sync->inventory, err) && send_delete(sync, removal, err))
            return true;
        if (err->status != HTTP_CONFLICT || tries == DELETE_TRIES)
            return err_wrap(err, "cannot delete %s", object_name(id).text);
        if (!removal_inspect(sync, removal, err))
            return false;
    }
    return true;
}
