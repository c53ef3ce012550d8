/* Writing one object, and the few cases where server-side apply needs a hand. */
#include "sync/remove.h"

#include "sync/fields.h"

enum { HTTP_CREATED = 201, REARRANGE_TRIES = 8 };

static char *write_path(const Item *item, const char *name, bool dry_run)
{
    char *path = resource_path(item->resource, item->id->namespace, name);
    path_add_query(&path, "fieldManager", FIELD_MANAGER);
    path_add_query(&path, "dryRun", dry_run ? "All" : NULL);
    return path;
}

static json_t *parse_body(const Item *item)
{
    Err err;
    return json_parse(item->body, strlen(item->body), &err);
}

static json_t *send_apply(Sync *sync, const Item *item, bool dry_run, bool *created, Err *err)
{
    AUTO_FREE char *path = write_path(item, item->id->name, dry_run);
    path_add_query(&path, "force", "true");
    bool whole = dry_run || (item->track && track_reads_status(item->track));
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body_text = item->body,
                           .content_type = CONTENT_APPLY,
                           .accept = whole ? NULL : ACCEPT_METADATA};
    AUTO_REPLY HttpReply reply = {0};
    if (!kube_send(sync_kube(sync), &request, &reply, err))
        return NULL;
    *created |= reply.status == HTTP_CREATED;
    return json_parse(reply.body.data, reply.body.len, err);
}

static bool send_patch(Sync *sync, const Item *item, const json_t *patch, Err *err)
{
    AUTO_FREE char *path = write_path(item, item->id->name, false);
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body = patch,
                           .content_type = CONTENT_MERGE_PATCH,
                           .accept = ACCEPT_METADATA};
    return kube_do(sync_kube(sync), &request, err);
}

/* See fields_rearrange. known is the object as just seen, or NULL. */
static bool rearrange_fields(Sync *sync, const Item *item, json_t *known, bool adopt, bool *changed,
                             Err *err)
{
    AUTO_FREE char *path = resource_path(item->resource, item->id->namespace, item->id->name);
    AUTO_JSON json_t *desired = parse_body(item);
    for (int tries = 1;; tries++) {
        AUTO_JSON json_t *live = json_incref(TAKE(known));
        if (!live && !kube_get(sync_kube(sync), path, ACCEPT_METADATA, &live, err))
            return false;
        json_t *fields = fields_rearrange(live, desired, adopt);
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
    AUTO_JSON json_t *desired = parse_body(item);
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

static bool is_about_immutable(const Err *refusal)
{
    static const char *const signs[] = {"immutable", "may not change", "cannot change",
                                        "may not be changed", "Forbidden: updates to"};
    for (size_t i = 0; i < COUNT(signs); i++)
        if (refusal->status == HTTP_UNPROCESSABLE && str_contains(refusal->text, signs[i]))
            return true;
    return false;
}

/* Succeeds if the refusal in *err calls for a replacement, and the new object would be accepted:
 * the server validates a create before it finds that the name is taken. */
static bool may_replace(Sync *sync, const Item *item, Err *err)
{
    if (!is_about_immutable(err))
        return false;
    if (!item->may_replace) {
        message_format(err->text,
                       "%s (annotate it " ANNOTATION_REPLACE
                       ": \"true\" to have it deleted and made again)",
                       err->text);
        return false;
    }
    AUTO_FREE char *path = write_path(item, NULL, true);
    path_add_query(&path, "fieldValidation", "Strict");
    KubeRequest request = {.method = "POST", .path = path, .body_text = item->body};
    return kube_do(sync_kube(sync), &request, err) || err->status == HTTP_CONFLICT;
}

static bool delete_for_replacement(Sync *sync, Entry *entry, Err *err)
{
    Removal removal = {.entry = entry};
    bool ok = removal_inspect(sync, &removal, err) && removal_delete(sync, &removal, err);
    if (ok && removal.fate == FATE_TERMINATING)
        ok = err_set(err, "it is being replaced, and the old one is not gone yet");
    else if (ok && removal.fate != FATE_GONE)
        ok = err_input(err, "an immutable field has changed, but it is not replaced: %s",
                       removal.note);
    removal_clear(&removal);
    if (ok) {
        free(TAKE(entry->uid));
        ok = sync_lock(sync, err);
    }
    return ok;
}

/* After a 422, which is in *err. True if the cause is out of the way. */
static bool clear_the_way(Sync *sync, const Item *item, Entry *entry, Err *err)
{
    Err refusal = *err;
    bool changed = false;
    /* What the previous tool left may be what the render clashes with. */
    if (!entry->uid && !rearrange_fields(sync, item, NULL, true, &changed, err))
        return false;
    if (changed)
        return true;
    AUTO_JSON json_t *patch = strategy_patch(item, &refusal);
    if (patch)
        return send_patch(sync, item, patch, err) &&
               rearrange_fields(sync, item, NULL, false, &changed, err);
    *err = refusal;
    return may_replace(sync, item, err) && delete_for_replacement(sync, entry, err);
}

static json_t *write_object(Sync *sync, const Item *item, Entry *entry, bool *created, Err *err)
{
    const LiveObject *live = item_live(item);
    bool changed = false;
    if (live && live->owns_replicas && !item->has_replicas &&
        !rearrange_fields(sync, item, NULL, false, &changed, err))
        return NULL;
    AUTO_JSON json_t *result = send_apply(sync, item, false, created, err);
    for (int hands = 0; !result && err->status == HTTP_UNPROCESSABLE && hands < 3; hands++) {
        if (!clear_the_way(sync, item, entry, err))
            return NULL;
        result = send_apply(sync, item, false, created, err);
    }
    if (!result || *created || entry->uid)
        return TAKE(result);
    changed = false;
    if (!rearrange_fields(sync, item, result, true, &changed, err))
        return NULL;
    return changed ? send_apply(sync, item, false, created, err) : TAKE(result);
}

static bool blame(const Item *item, Err *err)
{
    return err_wrap(err, "%s: %s", item->place, object_name(item->id).text);
}

bool apply_item(Sync *sync, Item *item, Err *err)
{
    Entry *entry = record_find(sync_record(sync), item->id);
    bool created = false;
    AUTO_JSON json_t *result = write_object(sync, item, entry, &created, err);
    if (!result)
        return blame(item, err);
    ChangeType type = item->repairing ? CHANGE_REPAIRED
                      : created       ? CHANGE_CREATED
                      : entry->uid    ? CHANGE_UPDATED
                                      : CHANGE_ADOPTED;
    str_assign(&entry->uid, json_str(result, "metadata.uid"));
    sync->inventory->dirty = true;
    if (!str_eq(json_label(result, LABEL_OWNER), sync->inventory->owner.hex)) {
        err_input(err, "the cluster removed the label " LABEL_OWNER ", by which convoy watches it");
        return blame(item, err);
    }
    entry->hash = item->hash;
    entry->fields = fields_fingerprint(result);
    item->repairing = false;
    if (item->track)
        track_note(item->track, result);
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
    if (patch || (*replaces = may_replace(sync, item, err)))
        return parse_body(item);
    blame(item, err);
    return NULL;
}
