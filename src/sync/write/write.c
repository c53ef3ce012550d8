#include "sync/write/write.h"

#include "io/loop.h"
#include "sync/object/field_set.h"
#include "sync/object/fields.h"
#include "sync/observe/autoscalers.h"
#include "sync/state/chart_watch.h"
#include "sync/write/apply.h"
#include "sync/write/clash.h"
#include "sync/write/ignored.h"

#define SCHEMA_LAG (5 * SECOND)
enum { HTTP_CREATED = 201, CONFLICT_TRIES = 8, MOST_APPLIES = 6 };

void write_clear(Write *write)
{
    json_decref(write->body);
    strlist_free(&write->notes);
}

/* The body, to read or to change. */
static json_t *body_of(Write *write)
{
    if (!write->body)
        write->body = item_object(write->item);
    return write->body;
}

static const Entry *entry_of(const Write *write)
{
    return record_find(sync_record(write->sync), write->item->id);
}

static bool read_metadata(const Write *write, json_t **live, Err *err)
{
    return item_read(write->sync, write->item, ACCEPT_METADATA, live, err);
}

/* Only a create carries a kept count. The UID keeps an update from becoming a create if
 * the object goes meanwhile. */
static char *counted_body(Write *write, Err *err)
{
    AUTO_JSON json_t *live = NULL;
    if (!read_metadata(write, &live, err))
        return NULL;
    AUTO_JSON json_t *body = json_deep_copy(body_of(write));
    if (live)
        json_set_text(json_at(body, "metadata"), "uid", json_str(live, "metadata.uid"));
    else
        json_object_set_new(json_ensure(body, "spec"), "replicas",
                            json_integer(replicas_to_create(write->item, entry_of(write))));
    return apply_body(body);
}

static json_t *send_apply_once(Write *write, bool *retry, Err *err)
{
    Sync *sync = write->sync;
    const Item *item = write->item;
    const Entry *entry = entry_of(write);
    bool has_count =
        item->floored || (item->keeps_count && entry && entry->replicas != REPLICAS_UNKNOWN);
    AUTO_FREE char *changed = has_count     ? counted_body(write, err)
                              : write->body ? apply_body(write->body)
                                            : NULL;
    if ((has_count && !changed) || !ignored_keep(sync, item, write->dry_run, &changed, retry, err))
        return NULL;
    AUTO_FREE char *path = item_write_path(item, item->id->name, write->dry_run);
    path_add_query(&path, "force", "true");
    bool whole = write->dry_run || item->keeps_count ||
                 object_id_is(item->id, "apps", "StatefulSet") ||
                 (item->track && track_reads_status(item->track));
    bool repeated = false, was_absent = !item_live(item);
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body_text = changed ? changed : item_body(item),
                           .content_type = CONTENT_APPLY,
                           .accept = whole ? NULL : ACCEPT_METADATA,
                           .redactor = &sync->redactor,
                           .repeated = &repeated};
    AUTO_REPLY HttpReply reply = {0};
    if (!kube_send(sync_kube(sync), &request, &reply, err))
        return NULL;
    json_t *result = json_parse(reply.body.data, reply.body.len, err);
    /* The try that made it may have lost its reply. */
    write->created |=
        reply.status == HTTP_CREATED ||
        (repeated && was_absent && made_by_us_since(result, sync_record(sync)->run.started_at));
    return result;
}

static json_t *send_apply(Write *write, Err *err)
{
    for (int tries = 1;; tries++) {
        bool retry = false;
        json_t *result = send_apply_once(write, &retry, err);
        if (result || !retry || err->status != HTTP_CONFLICT || tries == CONFLICT_TRIES)
            return result;
    }
}

/* A list is a JSON patch, and a mapping a merge patch. */
static bool send_patch(const Write *write, const json_t *patch, Err *err)
{
    AUTO_FREE char *path = item_write_path(write->item, write->item->id->name, false);
    KubeRequest request = {.method = "PATCH",
                           .path = path,
                           .body = patch,
                           .content_type =
                               json_is_array(patch) ? CONTENT_JSON_PATCH : CONTENT_MERGE_PATCH,
                           .accept = ACCEPT_METADATA,
                           .redactor = &write->sync->redactor};
    return kube_do(sync_kube(write->sync), &request, err);
}

/* See fields_rearrange; it adopts an object that is not the entry's. known is the object as just
 * seen, or NULL. */
static bool rearrange_fields(Write *write, json_t *known, bool *changed, Err *err)
{
    for (int tries = 1;; tries++) {
        AUTO_JSON json_t *live = json_incref(TAKE(known));
        if (!live && !read_metadata(write, &live, err))
            return false;
        json_t *fields = fields_rearrange(
            live, body_of(write), !str_eq(json_str(live, "metadata.uid"), entry_of(write)->uid));
        if (!fields)
            return true;
        AUTO_JSON json_t *patch =
            json_pack("{s:{s:o,s:s}}", "metadata", "managedFields", fields, "resourceVersion",
                      json_text(live, "metadata.resourceVersion"));
        *changed = true;
        if (send_patch(write, patch, err))
            return true;
        if (err->status != HTTP_CONFLICT || tries == CONFLICT_TRIES)
            return false;
    }
}

/* Gives up a count that the body lacks before the apply, which would reset it. */
static bool give_up_count(Write *write, Err *err)
{
    const Item *item = write->item;
    const Entry *entry = entry_of(write);
    const LiveObject *live = item_live(item);
    /* Our view may lag behind another process's write, and lacks what has lost our label. */
    bool in_view = live && digest_eq(&live->fields, &entry->fields);
    bool may_own_count =
        (live && live->owns_replicas) || (!in_view && entry->uid && item->phase == PHASE_WORKLOAD);
    bool lacks_count = !item->has_replicas || write->count != REPLICAS_UNKNOWN;
    bool needed = lacks_count && (may_own_count || item->floored);
    bool changed = false;
    return !needed || rearrange_fields(write, NULL, &changed, err);
}

static bool leave_count_to_autoscaler(Write *write, Err *err)
{
    AUTO_FREE char *uid = NULL;
    if (!autoscaled_count(write->sync, write->item, &write->count, &uid, err))
        return false;
    if (write->count == REPLICAS_UNKNOWN)
        return true;
    json_t *spec = json_at(body_of(write), "spec");
    json_set_text(json_at(write->body, "metadata"), "uid", uid);
    /* A dry run cannot give up the count first. */
    if (write->dry_run)
        json_object_set_new(spec, "replicas", json_integer(write->count));
    else
        json_object_del(spec, "replicas");
    return true;
}

static bool leave_what_is_others(Write *write, Err *err)
{
    return leave_count_to_autoscaler(write, err) &&
           chart_keep_rotated(write->sync, write->item, &write->body, &write->notes, err);
}

/* See fields_emptying_patch. */
static bool empty_mappings(Write *write, Err *err)
{
    const Item *item = write->item;
    if (!strchr(item->id->group, '.') || object_id_is_crd(item->id) || !item_live(item) ||
        !str_contains(item_body(item), ":{}"))
        return true;
    AUTO_JSON json_t *live = NULL;
    if (!read_metadata(write, &live, err))
        return false;
    AUTO_JSON json_t *patch = fields_emptying_patch(live, body_of(write));
    return !patch || send_patch(write, patch, err);
}

/* A changed CRD stays Established, though for a moment its old schema is still in force. */
static json_t *apply_past_schema_lag(Write *write, Err *err)
{
    const Item *crd = write->item->crd;
    for (unsigned tries = 1;; tries++) {
        json_t *result = send_apply(write, err);
        bool refused = !result && !clash_is_of_versions(err) &&
                       (err->status == HTTP_BAD_REQUEST || err->status == HTTP_UNPROCESSABLE);
        if (!refused || !crd || !crd->written_at || clock_steady() > crd->written_at + SCHEMA_LAG ||
            !task_sleep(backoff_delay(tries, 100, SECOND)))
            return result;
    }
}

static bool resolve_clash(Write *write, const Err *refusal, Resolution *resolution, Err *err)
{
    for (int tries = 1;; tries++) {
        AUTO_JSON json_t *body = json_deep_copy(body_of(write));
        resolution_clear(resolution);
        if (!clash_resolve(write->sync, write->item, body, refusal, resolution, err))
            return false;
        if (!resolution->patch)
            return true;
        if (write->dry_run || (inventory_may_write(write->sync->inventory, err) &&
                               send_patch(write, resolution->patch, err))) {
            for (size_t i = 0; i < resolution->notes.count; i++)
                strlist_add(&write->notes, resolution->notes.items[i]);
            json_decref(write->body);
            write->body = TAKE(body);
            return true;
        }
        if (err->status != HTTP_CONFLICT || tries == CONFLICT_TRIES)
            return false;
    }
}

static bool replace_object(Write *write, const char *owners, Err *err)
{
    if (!replace_old_object(write->sync, write->item, write->dry_run, err)) {
        if (owners && err->status == HTTP_UNPROCESSABLE)
            message_format(err->text, "%s; %s: undo that, or make the manifest agree with it",
                           err->text, owners);
        return false;
    }
    write->replaced = true;
    json_decref(TAKE(write->body));
    if (write->count != REPLICAS_UNKNOWN)
        json_object_set_new(json_at(body_of(write), "spec"), "replicas",
                            json_integer(write->count));
    return true;
}

/* A policy does not say which field it means, so these are only candidates. */
static void name_added_fields(const Write *write, Err *refusal)
{
    const LiveObject *seen = item_live(write->item);
    AUTO_JSON json_t *live = NULL;
    Err ignored;
    if (!seen || !seen->edited || !read_metadata(write, &live, &ignored))
        return;
    AUTO_JSON json_t *added = fields_added(live);
    size_t i, j;
    const json_t *writer, *field;
    json_array_foreach (added, i, writer)
        json_array_foreach (json_at(writer, "fields"), j, field)
            message_format(refusal->text, "%s%s%s (set by %s)", refusal->text,
                           i + j ? ", " : "; if it is about what others have added, remove that: ",
                           json_string_value(field), json_text(writer, "manager"));
}

/* After the refusal in *err. True if its cause is out of the way or, in a dry run, could be. Then
 * *result is the object as it would be, if the server could tell. */
static bool clear_the_way(Write *write, json_t **result, Err *err)
{
    Err refusal = *err;
    if (holder_may_explain(&refusal)) {
        /* A write beside ours may just have had the holder deleted, so there is a second try. */
        bool last = write->dry_run || write->met_holder;
        write->met_holder = true;
        return holder_make_way(write->sync, write->item, write->dry_run, err) || !last;
    }
    if (clash_is_with_policy(&refusal))
        name_added_fields(write, &refusal);
    CLEANUP(resolution_clear) Resolution resolution = {0};
    if (clash_may_explain(&refusal) && !resolve_clash(write, &refusal, &resolution, err))
        return false;
    *err = refusal;
    *result = TAKE(resolution.result);
    return resolution.patch ||
           (refusal.status == HTTP_UNPROCESSABLE && replace_object(write, resolution.owners, err));
}

json_t *write_object(Write *write, const json_t *left, Err *err)
{
    if (left)
        field_set_drop(body_of(write), left, NULL);
    if (!leave_what_is_others(write, err) || !give_up_count(write, err) ||
        !empty_mappings(write, err))
        return NULL;
    for (int applies = 1;; applies++) {
        AUTO_JSON json_t *result = apply_past_schema_lag(write, err);
        if (!result) {
            if (applies >= MOST_APPLIES || !clear_the_way(write, &result, err))
                return NULL;
            continue;
        }
        bool adopts = !str_eq(json_str(result, "metadata.uid"), entry_of(write)->uid);
        bool changed = false;
        if (!write->created && applies <= MOST_APPLIES &&
            (adopts || fields_have_patch_of_ours(result)) &&
            !rearrange_fields(write, result, &changed, err))
            return NULL;
        if (!changed)
            return TAKE(result);
    }
}

json_t *write_dry_run(Write *write, Err *err)
{
    if (!leave_what_is_others(write, err))
        return NULL;
    json_t *result = send_apply(write, err);
    if (!result && clear_the_way(write, &result, err) && !result)
        return json_deep_copy(body_of(write));
    return result;
}

/* A second dry run puts back the defaults among what is removed; without it the removals are shown
 * as they are. */
void write_dry_adoption(Write *write, json_t **result)
{
    if (!fields_drop_inherited(*result))
        return;
    AUTO_FREE char *path = item_write_path(write->item, write->item->id->name, true);
    Err refusal, err;
    json_t *defaulted =
        kube_call(sync_kube(write->sync),
                  &(KubeRequest){.method = "PUT", .path = path, .body = *result}, &refusal);
    CLEANUP(resolution_clear) Resolution resolution = {0};
    if (!defaulted && clash_may_explain(&refusal) &&
        resolve_clash(write, &refusal, &resolution, &err))
        defaulted = TAKE(resolution.result);
    if (defaulted) {
        json_decref(*result);
        *result = defaulted;
    }
}
