/* All that follows a hook or an earlier wave is dry-run. What comes first is not, which would
 * double the requests of an ordinary sync: of that, only an object with a field or a type that no
 * other has shown. A mistyped field is always such a one. */
#include "sync/write/preflight.h"

#include "io/loop.h"
#include "manifest/check/shape.h"
#include "sync/state/hands_off.h"
#include "sync/write/apply.h"

enum { OBJECTS_AT_A_STRETCH = 500 };

typedef struct {
    const Item *item;
    size_t stage_start; /* the first write of its wave; for a hook, itself */
    bool asked;
} Step;

typedef struct {
    Sync *sync;
    Step *writes; /* in the order of the sync */
    const ObjectId **ids;
    size_t count;
    /* The new fields of the first stage. Those of custom kinds are not remembered for later syncs,
     * as a CRD may lose one. */
    Map built_in_fields, custom_fields;
    Map outlines;
    Map schemas; /* the CRDs that this sync changes, parsed, by key */
    bool all_accepted, refused;
} Preflight;

static void preflight_free(Preflight *flight)
{
    MAP_FREE_VALUES(&flight->schemas, json_decref);
    map_free(&flight->outlines);
    map_free(&flight->built_in_fields);
    map_free(&flight->custom_fields);
    free(flight->writes);
    free(flight->ids);
}

static void add_write(Preflight *flight, const Item *item, size_t stage_start)
{
    size_t count = flight->count;
    *ARRAY_PUSH(flight->ids, count) = item->id;
    *ARRAY_PUSH(flight->writes, flight->count) = (Step){item, stage_start, false};
}

static void add_hooks(Preflight *flight, HookPoint point, int64_t from, int64_t to)
{
    const Sync *sync = flight->sync;
    for (size_t i = 0; i < sync->hook_count; i++) {
        const Hook *hook = &sync->hooks[i];
        if (hook_is_due(sync, hook, point) && hook->rule.weight >= from && hook->rule.weight < to)
            add_write(flight, &hook->item, flight->count);
    }
}

static void list_writes(Preflight *flight)
{
    const Sync *sync = flight->sync;
    add_hooks(flight, HOOK_PRE_SYNC, INT64_MIN, INT64_MAX);
    int64_t from = INT64_MIN;
    for (size_t i = 0; i < sync->wave_count; i++) {
        const Wave *wave = &sync->waves[i];
        add_hooks(flight, HOOK_SYNC, from, wave->rule.number);
        from = wave->rule.number;
        size_t start = flight->count;
        for (size_t k = 0; k < wave->span.count; k++) {
            ObjectState state = item_state(sync, &wave->span.items[k]);
            if (state != STATE_SYNCED && state != STATE_TERMINATING)
                add_write(flight, &wave->span.items[k], start);
        }
    }
    add_hooks(flight, HOOK_SYNC, from, INT64_MAX);
    add_hooks(flight, HOOK_POST_SYNC, INT64_MIN, INT64_MAX);
}

static bool check_by_crd(const Item *item, const json_t *crd, Err *err)
{
    AUTO_JSON json_t *object = item_object(item);
    const json_t *version =
        json_find(json_at(crd, "spec.versions"), "name", item->resource->version);
    return shape_check(object, json_at(version, "schema.openAPIV3Schema"), err) ||
           item_blame(item, err);
}

/* Where this sync brings or changes an object's CRD, only that can tell, and the server cannot. */
static const json_t *coming_crd(Preflight *flight, const Map *crds, const Item *item)
{
    AUTO_FREE char *key = crds->count ? crd_key_of(item->resource) : NULL;
    const Item *crd = key ? map_get(crds, key) : NULL;
    if (crd && !map_get(&flight->schemas, key))
        map_put(&flight->schemas, key, item_object(crd));
    return crd ? map_get(&flight->schemas, key) : NULL;
}

static bool has_new_fields(Preflight *flight, const Item *item)
{
    /* A CRD is all schema, and is written before any other kind. */
    if (object_id_is_crd(item->id))
        return false;
    AUTO_BUF Buf outline = {0};
    buf_addf(&outline, "%s/%s/%s", item->id->group, item->resource->version, item->id->kind);
    shape_outline(item_body(item), &outline);
    if (map_put(&flight->outlines, digest_of(outline.data, outline.len).hex, flight))
        return false;
    AUTO_JSON json_t *object = item_object(item);
    return shape_add(object, &flight->sync->inventory->target->accepted_fields,
                     object_is_built_in(object) ? &flight->built_in_fields
                                                : &flight->custom_fields);
}

static bool choose_writes(Preflight *flight, Err *err)
{
    const Target *target = flight->sync->inventory->target;
    AUTO_MAP Map crds = {0};
    for (size_t i = 0; i < flight->count; i++)
        if (object_id_is_crd(flight->ids[i]))
            map_put(&crds, flight->ids[i]->key, (void *)flight->writes[i].item);
    for (size_t i = 0; i < flight->count; i++) {
        if ((i + 1) % OBJECTS_AT_A_STRETCH == 0 && !loop_let_others_run(err))
            return false;
        Step *write = &flight->writes[i];
        const Resource *resource = write->item->resource;
        const json_t *crd = coming_crd(flight, &crds, write->item);
        if (crd && !check_by_crd(write->item, crd, err))
            return false;
        if (crd ||
            !discovery_find(target->discovery, resource->group, resource->version, resource->kind))
            continue;
        write->asked = write->stage_start > 0 || has_new_fields(flight, write->item);
    }
    return true;
}

static bool is_rendered(const Sync *sync, const ObjectId *id)
{
    return map_get(&sync->items_by_key, id->key) || hooks_include(sync, id);
}

/* Rights that the render does not spell out may be any. */
static bool may_grant(const Sync *sync, const Item *item, const char *plural, const char *verb)
{
    if (!str_eq(item->id->group, "rbac.authorization.k8s.io"))
        return false;
    AUTO_JSON json_t *object = item_object(item);
    const json_t *role = json_at(object, "roleRef");
    if (!role)
        return role_grants(object, plural, verb);
    const char *kind = json_text(role, "kind"), *name = json_text(role, "name");
    AUTO_FREE ObjectId *id =
        object_id_new(item->id->group, kind, str_eq(kind, "Role") ? item->id->namespace : "", name);
    return !is_rendered(sync, id) && !str_starts(name, "system:") && !str_eq(name, "view");
}

static bool render_may_grant(const Sync *sync, const char *plural, const char *verb)
{
    for (size_t i = 0; i < sync->all.count; i++)
        if (may_grant(sync, &sync->all.items[i], plural, verb))
            return true;
    for (size_t i = 0; i < sync->hook_count; i++)
        if (may_grant(sync, &sync->hooks[i].item, plural, verb))
            return true;
    return false;
}

static bool has_outside_account(const Sync *sync, const Item *hook)
{
    AUTO_JSON json_t *object = item_object(hook);
    const char *name = json_str(object, "spec.template.spec.serviceAccountName")
                           ?: json_text(object, "spec.serviceAccountName");
    AUTO_FREE ObjectId *id = object_id_new("", "ServiceAccount", hook->id->namespace, name);
    return *name && !str_eq(name, "default") && !is_rendered(sync, id);
}

static Before what_comes_before(const Preflight *flight, size_t index)
{
    const Sync *sync = flight->sync;
    const Item *refused = flight->writes[index].item;
    bool workload_starts = false, hook_starts = false, any_rights = false;
    for (size_t i = 0; i < flight->writes[index].stage_start; i++) {
        const Item *item = flight->writes[i].item;
        bool runs = item->phase == PHASE_WORKLOAD;
        workload_starts |= runs;
        hook_starts |= runs && item->is_hook;
        any_rights |= runs && item->is_hook && has_outside_account(sync, item);
    }
    AUTO_JSON json_t *object = item_object(refused);
    bool custom = !object_is_built_in(object) && !refused->crd;
    return (Before){
        .written = flight->ids,
        .count = index,
        .hook_may_delete =
            any_rights ||
            (hook_starts && render_may_grant(sync, refused->resource->plural, "delete")),
        .may_change_schema = custom && workload_starts &&
                             (any_rights || render_may_grant(sync, resource_crds.plural, "patch") ||
                              render_may_grant(sync, resource_crds.plural, "update")),
        .is_hook = refused->is_hook};
}

/* A hook is made anew, so the one that it follows has no say. */
static bool send_dry_run(Sync *sync, const Item *item, bool once, Err *err)
{
    AUTO_FREE char *path = item_write_path(item, item->is_hook ? NULL : item->id->name, true);
    path_add_query(&path, "fieldValidation", "Strict");
    path_add_query(&path, "force", item->is_hook ? NULL : "true");
    KubeRequest request = {.method = item->is_hook ? "POST" : "PATCH",
                           .path = path,
                           .body_text = item_body(item),
                           .content_type = item->is_hook ? NULL : CONTENT_APPLY,
                           .accept = ACCEPT_METADATA,
                           .redactor = &sync->redactor,
                           .once = once};
    return kube_do(sync_kube(sync), &request, err) || item_blame(item, err);
}

static bool dry_run(Sync *sync, const Item *item, Err *err)
{
    /* A 5xx is not tried again: mostly it is a webhook that an earlier wave has yet to start. */
    if (send_dry_run(sync, item, true, err))
        return true;
    if (err->status >= 500 || err->status == HTTP_NOT_FOUND || err->status == HTTP_CONFLICT)
        return false;
    if (item->is_hook)
        return send_dry_run(sync, item, false, err);
    /* The write path has its ways around some refusals. */
    bool replaces = false;
    AUTO_JSON json_t *result = apply_preview(sync, item, &replaces, NULL, err);
    return result != NULL;
}

/* An object that convoy has yet to label shows its hands-off marks only when it is read. */
static bool is_left_alone(Sync *sync, const Item *item)
{
    AUTO_JSON json_t *existing = NULL;
    Err ignored;
    return !item->is_hook && !item_live(item) &&
           item_read(sync, item, ACCEPT_METADATA, &existing, &ignored) && existing &&
           object_is_left_alone(item, existing);
}

static bool ask_server(void *context, size_t index, Err *err)
{
    Preflight *flight = context;
    const Step *write = &flight->writes[index];
    if (!write->asked || flight->refused || dry_run(flight->sync, write->item, err))
        return true;
    flight->all_accepted = false;
    if (err->status == 0 && err->kind != ERR_INPUT)
        return false;
    /* These say nothing of the object, and there may be thousands of them. */
    if (err->status == HTTP_NOT_FOUND || err->status >= 500)
        return true;
    Before before = what_comes_before(flight, index);
    bool may_pass =
        refusal_may_pass(write->item->id, err, &before) || is_left_alone(flight->sync, write->item);
    flight->refused |= !may_pass;
    return may_pass;
}

Gate preflight(Sync *sync)
{
    CLEANUP(preflight_free) Preflight flight = {.sync = sync, .all_accepted = true};
    list_writes(&flight);
    if (flight.count < 2)
        return gate_go();
    Err err;
    if (!choose_writes(&flight, &err) ||
        !task_each(flight.count, KUBE_WINDOW, ask_server, &flight, &err))
        return sync_failed(sync, REASON_APPLY_FAILED, &err);
    Map *accepted = &sync->inventory->target->accepted_fields;
    MAP_EACH (&flight.built_in_fields, entry)
        if (flight.all_accepted)
            map_put(accepted, entry->key, accepted);
    return gate_go();
}
