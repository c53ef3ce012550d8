/* What a sync would do. Nothing here writes. */
#include "sync/delete/dependents.h"
#include "sync/delete/remove.h"
#include "sync/observe/observe.h"
#include "sync/report/report.h"
#include "sync/run.h"
#include "sync/state/hands_off.h"
#include "sync/write/apply.h"
#include "sync/write/ignored.h"

typedef struct {
    Sync *sync;
    json_t *changes;
    Entry **strays;
    Gate *gate;
    Run run; /* as far as it decides about strays */
    Dependents *dependents;
    json_t *written; /* or NULL */
} Preview;

static void drop_mark(json_t *metadata, const char *map, const char *key)
{
    json_t *marks = json_object_get(metadata, map);
    json_object_del(marks, key);
    if (json_object_size(marks) == 0)
        json_object_del(metadata, map);
}

static void drop_bookkeeping(json_t *object)
{
    static const char *const fields[] = {"managedFields", "resourceVersion", "generation", "uid",
                                         "creationTimestamp"};
    json_t *metadata = json_at(object, "metadata");
    for (size_t i = 0; i < COUNT(fields); i++)
        json_object_del(metadata, fields[i]);
    json_object_del(object, "status");
    drop_mark(metadata, "labels", LABEL_OWNER);
    drop_mark(metadata, "annotations", ANNOTATION_RELEASE);
    /* It repeats the whole object, a Secret's values included. */
    drop_mark(metadata, "annotations", "kubectl.kubernetes.io/last-applied-configuration");
}

/* Shows which keys change, and nothing of their values. */
static void mask_secret(json_t *before, json_t *after)
{
    json_t *old_data = json_at(before, "data"), *new_data = json_at(after, "data");
    const char *key;
    json_t *value;
    json_object_foreach (new_data, key, value) {
        json_t *old = json_object_get(old_data, key);
        bool changes = old && !json_equal(old, value);
        json_object_set_new(new_data, key, json_string(changes ? "*** (new value)" : "***"));
    }
    json_object_foreach (old_data, key, value)
        json_object_set_new(old_data, key, json_string("***"));
}

typedef struct {
    const Redactor *redactor;
    Map old_texts, old_masks; /* of the strings that were masked in the old object */
    bool in_old;
} Masking;

/* NULL if it holds nothing secret. */
static char *mask_text(Masking *masking, const char *text)
{
    AUTO_FREE char *masked = redactor_mask(masking->redactor, text);
    if (str_eq(masked, text))
        return NULL;
    if (masking->in_old) {
        map_put(&masking->old_texts, text, masking);
        map_put(&masking->old_masks, masked, masking);
    }
    bool hides_change = map_get(&masking->old_masks, masked) && !map_get(&masking->old_texts, text);
    return xasprintf("%s%s", masked, hides_change ? " (new value)" : "");
}

/* A Secret's value may also have been rendered into other objects, as text, a number or a key.
 * Gives a copy. */
static json_t *masked_copy(Masking *masking, json_t *value)
{
    if (!json_is_object(value) && !json_is_array(value)) {
        AUTO_FREE char *digits = json_is_integer(value) ? json_to_text(value) : NULL;
        const char *text = digits ?: json_string_value(value);
        AUTO_FREE char *shown = text ? mask_text(masking, text) : NULL;
        return shown ? json_string(shown) : json_incref(value);
    }
    json_t *copy = json_is_object(value) ? json_object() : json_array(), *member;
    const char *key;
    size_t i;
    json_object_foreach (value, key, member) {
        AUTO_FREE char *masked = mask_text(masking, key);
        AUTO_FREE char *apart = masked && json_object_get(copy, masked)
                                    ? xasprintf("%s (%zu)", masked, json_object_size(copy))
                                    : NULL;
        json_object_set_new(copy, apart ?: masked ?: key, masked_copy(masking, member));
    }
    json_array_foreach (value, i, member)
        json_array_append_new(copy, masked_copy(masking, member));
    return copy;
}

static void mask_member(Masking *masking, json_t *change, const char *key)
{
    if (json_at(change, key))
        json_object_set_new(change, key, masked_copy(masking, json_at(change, key)));
}

/* What stood where a secret value is to stand was a secret too. */
static void learn_replaced(const Redactor *redactor, Redactor *learned, json_t *before,
                           json_t *after)
{
    const char *key, *old = json_string_value(before);
    size_t i;
    json_t *member;
    json_object_foreach (before, key, member)
        learn_replaced(redactor, learned, member, json_object_get(after, key));
    json_array_foreach (before, i, member)
        learn_replaced(redactor, learned, member, json_array_get(after, i));
    if (!old || !json_is_string(after) || json_equal(before, after))
        return;
    AUTO_FREE char *masked = redactor_mask(redactor, json_string_value(after));
    if (str_eq(masked, json_string_value(after)))
        return;
    size_t head = (size_t)(strstr(masked, "***") - masked);
    const char *tail = strrchr(masked, '*') + 1;
    if (strlen(old) < head + strlen(tail) || strncmp(old, masked, head) != 0 ||
        !str_ends(old, tail))
        return;
    AUTO_FREE char *replaced = xstrndup(old + head, strlen(old) - head - strlen(tail));
    redactor_add(learned, replaced);
}

/* Only when all are read: an old value of a Secret may stand in an object that came before it. */
static void mask_changes(Sync *sync, json_t *changes)
{
    size_t i;
    json_t *change;
    CLEANUP(redactor_free) Redactor learned = {0};
    json_array_foreach (changes, i, change)
        learn_replaced(&sync->redactor, &learned, json_at(change, "before"),
                       json_at(change, "after"));
    redactor_add_all(&sync->redactor, &learned);
    json_array_foreach (changes, i, change) {
        Masking masking = {.redactor = &sync->redactor, .in_old = true};
        mask_member(&masking, change, "before");
        masking.in_old = false;
        mask_member(&masking, change, "after");
        mask_member(&masking, change, "note");
        map_free(&masking.old_texts);
        map_free(&masking.old_masks);
    }
}

/* A dry run allocates nothing, so the addresses and ports in its answer are made up. */
static void drop_placeholders(const Item *item, json_t *service)
{
    static const char *const allocated[] = {"clusterIP", "clusterIPs", "healthCheckNodePort"};
    AUTO_JSON json_t *desired = item_object(item);
    const json_t *wanted = json_at(desired, "spec");
    json_t *spec = json_at(service, "spec");
    for (size_t i = 0; i < COUNT(allocated); i++)
        if (!json_at(wanted, allocated[i]))
            json_object_del(spec, allocated[i]);
    for (size_t i = 0; i < json_array_size(json_at(spec, "ports")); i++)
        if (!json_at(json_array_get(json_at(wanted, "ports"), i), "nodePort"))
            json_object_del(json_array_get(json_at(spec, "ports"), i), "nodePort");
}

static void describe_write(Sync *sync, const Item *item, json_t *change, json_t *before,
                           json_t *after)
{
    /* A real sync gives up the count first. */
    int64_t count = json_int(before, "spec.replicas", REPLICAS_UNKNOWN);
    if (!item->has_replicas && count != REPLICAS_UNKNOWN && json_at(after, "spec"))
        json_object_set_new(json_at(after, "spec"), "replicas",
                            json_integer(item->autoscaled ? count : MAX(count, item->floor)));
    if (!before && object_id_is(item->id, "", "Service"))
        drop_placeholders(item, after);
    redactor_add_object(&sync->redactor, before);
    drop_bookkeeping(before);
    drop_bookkeeping(after);
    if (object_id_is(item->id, "", "Secret"))
        mask_secret(before, after);
    if (before)
        json_object_set(change, "before", before);
    if (after)
        json_object_set(change, "after", after);
}

static void set_notes(json_t *change, const StrList *notes)
{
    AUTO_BUF Buf text = {0};
    for (size_t i = 0; i < notes->count; i++)
        buf_addf(&text, "%s%s", i ? "; " : "", notes->items[i]);
    json_set_text(change, "note", buf_text(&text));
}

static bool preview_item(void *context, size_t index, Err *err)
{
    const Preview *preview = context;
    Sync *sync = preview->sync;
    const Item *item = &sync->all.items[index];
    json_t *change = json_array_get(preview->changes, index);
    if (item_state(sync, item) == STATE_SYNCED)
        return added_fields_read(sync, item, change, err);
    AUTO_JSON json_t *before = NULL;
    if (!item_read(sync, item, NULL, &before, err) && err->status != HTTP_NOT_FOUND)
        return err_wrap(err, "%s", object_name(item->id).text);
    if (object_is_left_alone(item, before))
        return true;

    bool replaces = false;
    AUTO_STRLIST StrList notes = {0};
    AUTO_JSON json_t *after = apply_preview(sync, item, &replaces, &notes, err);
    set_notes(change, &notes);
    /* Its Namespace or CRD comes with this sync, or its CRD changes with it. */
    bool early =
        err->status == HTTP_NOT_FOUND || (item->crd && item_state(sync, item->crd) != STATE_SYNCED);
    if (!after && !early && (err->status == 0 || err->status >= 500))
        return false;
    if (!after) {
        Gate refusal = gate_stop(REASON_APPLY_FAILED, "%s", err->text);
        redactor_apply(&sync->redactor, refusal.message);
        json_set_text(change, "note", early ? "the server cannot check it yet" : refusal.message);
        if (!early && preview->gate->answer == GATE_GO)
            *preview->gate = refusal;
    }
    if (!after && !before)
        after = item_object(item);
    const Entry *entry = record_find(sync_record(sync), item->id);
    bool ours = entry && str_eq(entry->uid, json_str(before, "metadata.uid"));
    json_set_text(change, "action",
                  !before    ? "create"
                  : replaces ? "replace"
                  : ours     ? "update"
                             : "adopt");
    if (after && preview->written)
        json_object_set_new(preview->written, item->id->key, json_deep_copy(after));
    if (ours)
        added_fields_report(sync, after, change);
    if (after)
        describe_write(sync, item, change, before, after);
    return true;
}

static bool preview_stray(void *context, size_t index, Err *err)
{
    const Preview *preview = context;
    Sync *sync = preview->sync;
    json_t *change = json_array_get(preview->changes, sync->all.count + index);
    Removal removal = {.entry = preview->strays[index]};
    bool ok = removal_foresee(preview->dependents, &removal, err);
    const char *heir = removal.fate == FATE_DELETE ? entry_wanted_by(sync, removal.entry) : NULL;
    if (heir) {
        removal.fate = FATE_KEEP;
        free(removal.note);
        removal.note = xasprintf("Release %s renders it now", heir);
    }
    bool goes = removal.fate == FATE_DELETE || removal.fate == FATE_TERMINATING;
    bool pruned = plan_stray(&preview->run, removal.entry, &sync->policy) == STRAY_DELETE;
    json_set_text(change, "note",
                  !goes || pruned              ? removal.note
                  : sync->kind == RUN_ROLLBACK ? "the failed sync did not create it"
                                               : "pruning is off");
    json_set_text(change, "action",
                  removal.fate == FATE_GONE ? NULL
                  : goes && pruned          ? "prune"
                                            : "keep");
    removal_clear(&removal);
    return ok;
}

static void add_change(json_t *changes, const ObjectId *id, int32_t wave)
{
    json_t *change = report_object(id, wave);
    json_set_text(change, "action", "unchanged");
    json_array_append_new(changes, change);
}

/* A Namespace that is part of the render has its step already. */
static void add_made_namespaces(const Sync *sync, const StrList *missing, json_t *changes)
{
    for (size_t i = missing->count; i-- > 0;) {
        AUTO_FREE ObjectId *id = object_id_new("", resource_namespaces.kind, "", missing->items[i]);
        if (map_get(&sync->items_by_key, id->key))
            continue;
        json_t *change = report_object(id, sync->waves[0].rule.number);
        json_set_text(change, "action", "create");
        json_set_text(change, "note", "it is not part of the Release");
        json_object_set_new(change, "after",
                            json_pack("{s:s,s:s,s:{s:s}}", "apiVersion", "v1", "kind", id->kind,
                                      "metadata", "name", id->name));
        json_array_insert_new(changes, 0, change);
    }
}

static void add_hooks(Sync *sync, bool installed, json_t *changes)
{
    Occasion occasion = occasion_of(coming_kind(sync), installed);
    bool removal = sync->purpose == SYNC_REMOVE;
    if (sync->policy.skip_hooks || would_only_repair(sync))
        return;
    for (HookPoint point = 0; point < HOOK_POINTS; point++) {
        for (size_t i = 0; i < sync->hook_count && point != HOOK_SYNC_FAILED &&
                           removal == (point >= HOOK_PRE_DELETE);
             i++) {
            const Hook *hook = &sync->hooks[i];
            if (!(hook->rule.occasions[point] & occasion))
                continue;
            json_t *change = report_object(hook->item.id, hook->item.rule.number);
            json_set_text(change, "action", "hook");
            json_set_text(change, "note", hook_point_name(point));
            json_array_append_new(changes, change);
        }
    }
}

json_t *sync_preview(Sync *sync, Gate *gate, Err *err)
{
    return sync_preview_writes(sync, NULL, gate, err);
}

const Redactor *sync_secrets(const Sync *sync)
{
    return &sync->redactor;
}

json_t *sync_preview_writes(Sync *sync, json_t *written, Gate *gate, Err *err)
{
    bool installed;
    if (!observe_all(sync, err) || !hooks_examine_leftovers(sync, err) ||
        !find_earlier_install(sync, &installed, err) ||
        (sync->purpose == SYNC_REMOVE && !prepare_delete_hooks(sync, err)))
        return NULL;
    ignored_judge_drift(sync);
    AUTO_STRLIST StrList missing = {0};
    *gate = check_before_begin(sync, &missing);
    size_t stray_count;
    AUTO_FREE Entry **strays = strays_in_order(sync, &stray_count);
    AUTO_JSON json_t *changes = json_array();
    for (size_t i = 0; i < sync->all.count; i++)
        add_change(changes, sync->all.items[i].id, sync->all.items[i].rule.number);
    for (size_t i = 0; i < stray_count; i++)
        add_change(changes, strays[i]->id, strays[i]->wave);

    AUTO_DEPENDENTS Dependents dependents = {.sync = sync};
    Preview preview = {
        sync,        changes, strays, gate, plan_coming_run(sync_record(sync), sync->kind),
        &dependents, written};
    sync->previewing = true;
    bool ok = task_each(sync->all.count, KUBE_WINDOW, preview_item, &preview, err) &&
              task_each(stray_count, KUBE_WINDOW, preview_stray, &preview, err);
    sync->previewing = false;
    if (!ok) {
        redactor_apply(&sync->redactor, err->text);
        return NULL;
    }
    for (size_t i = json_array_size(changes); i-- > sync->all.count;)
        if (!json_at(json_array_get(changes, i), "action"))
            json_array_remove(changes, i);
    add_made_namespaces(sync, &missing, changes);
    add_hooks(sync, installed, changes);
    mask_changes(sync, changes);
    return TAKE(changes);
}

static void add_manifest(const Sync *sync, const Item *item, json_t *manifests)
{
    AUTO_JSON json_t *object = item_object(item);
    drop_bookkeeping(object);
    if (object_id_is(item->id, "", "Secret"))
        mask_secret(NULL, object);
    json_array_append_new(manifests, masked_copy(&(Masking){.redactor = &sync->redactor}, object));
}

json_t *sync_manifests(const Sync *sync)
{
    json_t *manifests = json_array();
    for (size_t i = 0; i < sync->all.count; i++)
        add_manifest(sync, &sync->all.items[i], manifests);
    for (size_t i = 0; i < sync->hook_count; i++)
        add_manifest(sync, &sync->hooks[i].item, manifests);
    return manifests;
}
