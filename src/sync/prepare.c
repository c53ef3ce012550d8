/* From a bundle to a Sync: mutate, validate and order. Nothing here writes. */

#include "io/loop.h"
#include "manifest/check/inspect.h"
#include "manifest/floor.h"
#include "manifest/krane.h"
#include "render/mutate/mutation.h"
#include "sync/observe/kinds.h"
#include "sync/run.h"
#include "sync/state/chart_watch.h"
#include "sync/state/holders.h"

#define DISCOVERY_MAX_AGE MINUTE
enum { OBJECTS_AT_A_STRETCH = 500 };

typedef struct {
    Sync *sync;
    const Bundle *bundle;
    KindResolver kinds;
    bool *matched; /* per mutation */
    size_t bytes;  /* of the bodies so far */
} Preparation;

static void read_marks(Sync *sync, const json_t *object, Item *item, bool hook)
{
    item->keep = object_keep(object);
    item->ignored = item->borrowed = !hook && object_has_mark(object, MARK_IGNORE);
    item->if_absent = !hook && !item->ignored && object_has_mark(object, MARK_IF_ABSENT);
    item->allows_drift = object_has_mark(object, MARK_ALLOW_DRIFT);
    item->predeploy = object_predeploy(object);
    item->is_task = object_is(object, "", "Pod") &&
                    !str_eq(str_or(json_str(object, "spec.restartPolicy"), "Always"), "Always");
    krane_timeout(object, MARK_TIMEOUT, &item->timeout, &(Err){0});
    sync->uses_krane |= object_uses_tool(object, TOOL_KRANE);
}

/* Mutates and checks object, marks it as ours, and fills in all of *item but its body. */
static bool read_item(Preparation *preparation, json_t *object, Item *item, ObjectRules *rules,
                      Err *err)
{
    Sync *sync = preparation->sync;
    const Resource *resource = resolver_find(&preparation->kinds, object, item, err);
    if (!resource)
        return false;
    bool forced = preparation->bundle->forces_namespace;
    if (forced && !resource->namespaced)
        return err_input(err, "it is cluster-scoped, and the namespace in fleet.yaml allows only "
                              "namespaced objects; use defaultNamespace");
    const char *own_namespace = forced ? NULL : json_str(object, "metadata.namespace");
    AUTO_FREE char *namespace =
        xstrdup(resource->namespaced ? str_or(own_namespace, sync->namespace) : "");
    if (!item->is_hook && !mutations_apply(preparation->bundle->mutations, object, namespace,
                                           preparation->matched, err))
        return false;
    AUTO_STRLIST StrList warnings = {0};
    bool stored = sync->stored || sync->purpose == SYNC_REMOVE;
    if (!(stored ? object_inspect_stored(object, rules, err)
                 : object_inspect(object, rules, NULL, &warnings, err)))
        return false;
    item->rule = rules->wave;
    item->floor = rules->floor;
    json_set_text(json_at(object, "metadata"), "namespace", namespace);
    json_set_text(json_ensure(object, "metadata.labels"), LABEL_OWNER, sync->inventory->owner.hex);
    json_set_text(json_ensure(object, "metadata.annotations"), ANNOTATION_RELEASE,
                  sync->inventory->release);
    redactor_add_object(&sync->redactor, object);

    item->floored = object_has_floor(object);
    item->first_replicas = (int32_t)json_int(object, "spec.replicas", 1);
    if (item->floored)
        json_object_del(json_at(object, "spec"), "replicas");
    item->id = object_id_new(
        resource->group, resource->kind, namespace,
        str_or(json_str(object, "metadata.name"), json_text(object, "metadata.generateName")));
    item->resource = resource;
    item->phase = object_phase(object);
    item->expires =
        (object_is(object, "batch", "Job") && json_at(object, "spec.ttlSecondsAfterFinished")) ||
        object_is(object, "atlassian.com", "CycleNodeRequest");
    item->may_replace = object_may_replace(object);
    item->has_replicas = json_at(object, "spec.replicas") != NULL;
    item->keeps_count = item->floored || (item->may_replace && !item->has_replicas);
    sync->keeps_counts |= item->keeps_count;
    read_marks(sync, object, item, item->is_hook || rules->hook != HOOK_NONE);
    for (size_t i = 0; sync->purpose == SYNC_APPLY && i < warnings.count; i++)
        sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number, warnings.items[i]);
    return true;
}

static bool runs_at_deletion(const HookRule *rule)
{
    return rule->occasions[HOOK_PRE_DELETE] || rule->occasions[HOOK_POST_DELETE];
}

static bool add_item(Preparation *preparation, json_t *object, size_t index, Err *err)
{
    Sync *sync = preparation->sync;
    const RenderedObject *rendered = &preparation->bundle->render.objects[index];
    HookRule rule;
    /* A test hook's kind need not be served, nor at a deletion that of any other object. */
    if (object_hook(object) == HOOK_SKIP ||
        (sync->purpose == SYNC_REMOVE &&
         !(hook_from_annotations(object, &rule, err) && runs_at_deletion(&rule))))
        return true;
    Item item = {.index = index, .shared_crd = rendered->shared_crd};
    ObjectRules rules;
    if (!read_item(preparation, object, &item, &rules, err))
        return false;
    /* A mutation may have made it one to skip. */
    if (rules.hook == HOOK_SKIP ||
        (rules.hook == HOOK_LIFECYCLE && object_has_mark(object, MARK_IGNORE))) {
        item_clear(&item);
        return true;
    }
    if (rules.hook == HOOK_LIFECYCLE) {
        hooks_add(sync, item, object, &rules.hook_rule, rendered->place);
        item = sync->hooks[sync->hook_count - 1].item;
    } else {
        item_seal(&item, object, rendered->place);
        *ARRAY_PUSH(sync->all.items, sync->all.count) = item;
    }
    /* The render was within the limit, but a patch may add to each of its objects. */
    preparation->bytes += strlen(item.body);
    return preparation->bytes <= RENDER_MAX_BYTES ||
           err_input(err, "more than %zu MiB of objects after mutations", RENDER_MAX_BYTES / MIB);
}

static bool add_lifecycle_hook(void *context, json_t *owned, const HookRule *rule,
                               const char *position, Err *err)
{
    Preparation *preparation = context;
    Sync *sync = preparation->sync;
    AUTO_JSON json_t *object = owned;
    if (sync->purpose == SYNC_REMOVE && !runs_at_deletion(rule))
        return true;
    /* Named for the checks, which allow a bare prefix only in annotated hooks. */
    bool generated = !json_str(object, "metadata.name");
    if (generated)
        json_set_text(json_at(object, "metadata"), "name",
                      json_str(object, "metadata.generateName"));
    Item item = {.index = preparation->bundle->render.count + sync->hook_count, .is_hook = true};
    ObjectRules rules;
    if (!read_item(preparation, object, &item, &rules, err))
        return err_wrap(err, "%s", position);
    if (generated)
        json_object_del(json_at(object, "metadata"), "name");
    hooks_add(sync, item, object, rule, position);
    return true;
}

/* CRDs are read first, because they say what the other kinds are. */
static bool add_items(Preparation *preparation, bool crds, Err *err)
{
    const Render *render = &preparation->bundle->render;
    for (size_t i = 0; i < render->count; i++) {
        const RenderedObject *rendered = &render->objects[i];
        if (crds != str_contains(rendered->json, "\"kind\":\"CustomResourceDefinition\""))
            continue;
        if ((i + 1) % OBJECTS_AT_A_STRETCH == 0 && !loop_let_others_run(err))
            return false;
        AUTO_JSON json_t *object = json_parse(rendered->json, strlen(rendered->json), err);
        if (crds && object_is(object, resource_crds.group, resource_crds.kind))
            resolver_expect(&preparation->kinds, object);
        if (!object || !add_item(preparation, object, i, err))
            return err_wrap(err, "%s: %s %s", rendered->place, json_text(object, "kind"),
                            str_or(json_str(object, "metadata.name"),
                                   json_text(object, "metadata.generateName")));
    }
    return true;
}

static void warn_of_idle_mutations(const Preparation *preparation)
{
    size_t i;
    const json_t *mutation;
    json_array_foreach (preparation->bundle->mutations, i, mutation) {
        if (preparation->matched[i])
            continue;
        AUTO_BUF Buf note = {0};
        buf_addf(&note, "mutations[%zu] matches nothing: ", i);
        mutation_describe_target(mutation, &note);
        sync_tell(preparation->sync, CHANGE_WARNING, NULL, 0, buf_text(&note));
    }
}

static void warn_of_left_out(const Preparation *preparation)
{
    size_t i;
    const json_t *note;
    json_array_foreach (json_at(preparation->bundle->nested, "warnings"), i, note)
        sync_tell(preparation->sync, CHANGE_WARNING, NULL, 0, json_string_value(note));
}

static void warn_of_skipped_hooks(Sync *sync, const Bundle *bundle)
{
    AUTO_STRLIST StrList warnings = {0};
    lifecycle_warnings(bundle->lifecycle, &warnings);
    for (size_t i = 0; sync->purpose != SYNC_OBSERVE && i < warnings.count; i++)
        sync_tell(sync, CHANGE_WARNING, NULL, 0, warnings.items[i]);
}

static bool read_bundle(Sync *sync, const Bundle *bundle, Err *err)
{
    redactor_add_all(&sync->redactor, &bundle->secrets);
    Discovery *discovery = sync_discovery(sync);
    if (!mutations_check(bundle->mutations, err) ||
        !discovery_refresh(discovery, DISCOVERY_MAX_AGE, err))
        return false;
    str_assign(&sync->namespace, bundle->namespace);
    sync->forces_namespace = bundle->forces_namespace;
    json_decref(sync->schedule);
    sync->schedule = json_incref(bundle->schedule);
    json_decref(sync->namespace_metadata);
    sync->namespace_metadata = json_incref(bundle->namespace_metadata);
    AUTO_FREE bool *matched = xcalloc(json_array_size(bundle->mutations), sizeof *matched);
    Preparation preparation = {.sync = sync,
                               .bundle = bundle,
                               .kinds = {.discovery = discovery,
                                         .may_wait = sync->purpose == SYNC_APPLY,
                                         .all_wait = bundle->waits_for_kinds},
                               .matched = matched};
    bool ok = add_items(&preparation, true, err) && add_items(&preparation, false, err) &&
              lifecycle_each(bundle->lifecycle, sync->inventory->name, add_lifecycle_hook,
                             &preparation, err);
    resolver_clear(&preparation.kinds);
    hooks_sort(sync);
    if (ok)
        warn_of_skipped_hooks(sync, bundle);
    if (ok && sync->purpose == SYNC_APPLY) {
        warn_of_idle_mutations(&preparation);
        warn_of_left_out(&preparation);
    }
    return ok;
}

static bool prepare(Sync *sync, const Bundle *bundle, Err *err)
{
    if (!read_bundle(sync, bundle, err) || !sync_order_items(sync, err))
        return false;
    sync->commit = json_incref(bundle->commit);
    sync->revision =
        bundle->revision ? xstrdup(bundle->revision) : xstrndup(sync->id.hex, RENDER_REF_DIGITS);
    holders_add(sync);
    return true;
}

bool prepare_delete_hooks(Sync *sync, Err *err)
{
    const Run *run = &sync_record(sync)->run;
    bool has_own = json_at(sync->lifecycle, "preDelete") || json_at(sync->lifecycle, "postDelete");
    if (sync->hooks_prepared || sync->policy.skip_hooks || !(run->has_delete_hooks || has_own))
        return true;
    AUTO_BUNDLE Bundle bundle = {0};
    if (!inventory_load_bundle(sync->inventory, run, &bundle, err))
        return false;
    if (sync->lifecycle) {
        json_decref(bundle.lifecycle);
        bundle.lifecycle = json_incref(sync->lifecycle);
    }
    sync->hooks_prepared = !bundle.revision || read_bundle(sync, &bundle, err);
    while (!sync->hooks_prepared && sync->hook_count)
        item_clear(&sync->hooks[--sync->hook_count].item);
    return sync->hooks_prepared;
}

static Sync *take_bundle(Sync *sync, Bundle *bundle, Err *err)
{
    sync->chart = chart_watch_new(&bundle->chart);
    sync->unstored = NEW(Bundle);
    *sync->unstored = *bundle;
    *bundle = (Bundle){0};
    if (prepare(sync, sync->unstored, err))
        return sync;
    redactor_apply(&sync->redactor, err->text);
    sync_free(sync);
    return NULL;
}

Sync *sync_new(Inventory *inventory, Bundle *bundle, const SyncPolicy *policy, const SyncHost *host,
               Err *err)
{
    return take_bundle(sync_alloc(SYNC_APPLY, inventory, policy, host), bundle, err);
}

Sync *sync_reopen(Inventory *inventory, Bundle *bundle, const SyncPolicy *policy,
                  const SyncHost *host, Err *err)
{
    Sync *sync = sync_alloc(SYNC_APPLY, inventory, policy, host);
    sync->stored = true;
    return take_bundle(sync, bundle, err);
}
