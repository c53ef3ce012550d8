/* From a bundle to a Sync: mutate, validate and order. Nothing here writes. */
#include "sync/hooks.h"

#include "io/loop.h"
#include "manifest/floor.h"
#include "manifest/inspect.h"
#include "manifest/krane.h"
#include "manifest/mutation.h"
#include "sync/kinds.h"

#define DISCOVERY_MAX_AGE MINUTE
enum { OBJECTS_AT_A_STRETCH = 500 };

typedef struct {
    Sync *sync;
    const Bundle *bundle;
    Discovery *discovery;
    bool discovery_is_fresh;
    Map rendered_kinds;  /* "apiVersion/kind" to the Resource that a CRD of the render will serve */
    Map reporting_kinds; /* those of them that have a status subresource */
    bool *matched;       /* per mutation */
    size_t bytes;        /* of the bodies so far */
} Preparation;

static json_t *parse_rendered(const RenderedObject *rendered, Err *err)
{
    return json_parse(rendered->json, strlen(rendered->json), err);
}

static void expect_kinds_of(Preparation *preparation, const json_t *crd)
{
    size_t i;
    const json_t *version;
    json_array_foreach (json_at(crd, "spec.versions"), i, version) {
        Resource resource = {json_text(crd, "spec.group"), json_text(version, "name"),
                             json_text(crd, "spec.names.kind"), json_text(crd, "spec.names.plural"),
                             str_eq(json_str(crd, "spec.scope"), "Namespaced")};
        AUTO_FREE char *key =
            xasprintf("%s/%s/%s", resource.group, resource.version, resource.kind);
        if (json_at(version, "subresources.status"))
            map_put(&preparation->reporting_kinds, key, preparation);
        if (json_bool(version, "served", false) && *resource.plural)
            map_put(&preparation->rendered_kinds, key,
                    (void *)discovery_expect(preparation->discovery, &resource));
    }
}

static const Resource *resolve_kind(Preparation *preparation, const json_t *object, Item *item,
                                    Err *err)
{
    const char *api_version = json_text(object, "apiVersion"), *kind = json_text(object, "kind");
    AUTO_FREE char *group = api_version_group(api_version);
    const char *version = api_version_version(api_version);
    Discovery *discovery = preparation->discovery;
    const Resource *resource = discovery_find(discovery, group, version, kind);
    AUTO_FREE char *key = resource ? NULL : xasprintf("%s/%s", api_version, kind);
    if (resource || (resource = map_get(&preparation->rendered_kinds, key)))
        return resource;
    if (!preparation->discovery_is_fresh) {
        preparation->discovery_is_fresh = true;
        return discovery_refresh(discovery, 0, err) ? resolve_kind(preparation, object, item, err)
                                                    : NULL;
    }
    item->awaits_kind =
        preparation->sync->purpose == SYNC_APPLY && !group_is_built_in(group) &&
        (object_has_mark(object, MARK_AWAIT_KIND) || object_has_mark(object, MARK_IGNORE));
    if (item->awaits_kind)
        return kind_guess(discovery, object);
    const Resource *other = discovery_find(discovery, group, NULL, kind);
    if (discovery_is_down(discovery, group))
        err_set(err, "the API %s is registered, but does not answer", api_version);
    else if (other)
        err_input(err, "apiVersion: the cluster does not serve %s in %s; it has %s%s%s", kind,
                  api_version, group, *group ? "/" : "", other->version);
    else
        err_input(err,
                  "kind: unknown kind %s in %s: the cluster does not serve it, and no CRD here "
                  "defines it",
                  kind, api_version);
    return NULL;
}

static void read_marks(Preparation *preparation, const json_t *object, Item *item, bool hook)
{
    Sync *sync = preparation->sync;
    item->ignored = item->borrowed = !hook && object_has_mark(object, MARK_IGNORE);
    item->if_absent = !hook && !item->ignored && object_has_mark(object, MARK_IF_ABSENT);
    item->allows_drift = object_has_mark(object, MARK_ALLOW_DRIFT);
    item->predeploy = object_predeploy(object);
    item->is_task = object_is(object, "", "Pod") &&
                    !str_eq(str_or(json_str(object, "spec.restartPolicy"), "Always"), "Always");
    krane_timeout(object, MARK_TIMEOUT, &item->timeout, &(Err){0});
    sync->uses_krane |= object_uses_tool(object, TOOL_KRANE);
    if (preparation->reporting_kinds.count) {
        AUTO_FREE char *key = xasprintf("%s/%s", json_text(object, "apiVersion"), item->id->kind);
        item->has_status = map_get(&preparation->reporting_kinds, key) != NULL;
    }
    AUTO_STRLIST StrList warnings = {0};
    if (!sync->stored && sync->purpose == SYNC_APPLY)
        object_warnings(object, &warnings);
    for (size_t i = 0; i < warnings.count; i++)
        sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number, warnings.items[i]);
}

/* Mutates and checks object, marks it as ours, and fills in all of *item but its body. */
static bool read_item(Preparation *preparation, json_t *object, Item *item, ObjectRules *rules,
                      Err *err)
{
    Sync *sync = preparation->sync;
    const Resource *resource = resolve_kind(preparation, object, item, err);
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
    bool stored = sync->stored || sync->purpose == SYNC_REMOVE;
    if (!(stored ? object_inspect_stored(object, rules, err)
                 : object_inspect(object, rules, NULL, err)))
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
        object_is(object, "batch", "Job") && json_at(object, "spec.ttlSecondsAfterFinished");
    item->may_replace = object_may_replace(object);
    item->has_replicas = json_at(object, "spec.replicas") != NULL;
    item->keeps_count = item->floored || (item->may_replace && !item->has_replicas);
    sync->keeps_counts |= item->keeps_count;
    read_marks(preparation, object, item, item->is_hook || rules->hook != HOOK_NONE);
    return true;
}

static bool runs_at_deletion(const HookRule *rule)
{
    return rule->occasions[HOOK_PRE_DELETE] || rule->occasions[HOOK_POST_DELETE];
}

static bool add_item(Preparation *preparation, json_t *object, size_t position, Err *err)
{
    Sync *sync = preparation->sync;
    const RenderedObject *rendered = &preparation->bundle->render.objects[position];
    HookRule rule;
    /* A test hook's kind need not be served, nor at a deletion that of any other object. */
    if (object_hook(object) == HOOK_SKIP ||
        (sync->purpose == SYNC_REMOVE &&
         !(hook_from_annotations(object, &rule, err) && runs_at_deletion(&rule))))
        return true;
    Item item = {.position = position, .shared_crd = rendered->shared_crd};
    ObjectRules rules;
    if (!read_item(preparation, object, &item, &rules, err))
        return false;
    /* The first by a mutation. */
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
                               const char *place, Err *err)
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
    Item item = {.position = preparation->bundle->render.count + sync->hook_count, .is_hook = true};
    ObjectRules rules;
    if (!read_item(preparation, object, &item, &rules, err))
        return err_wrap(err, "%s", place);
    if (generated)
        json_object_del(json_at(object, "metadata"), "name");
    hooks_add(sync, item, object, rule, place);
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
        AUTO_JSON json_t *object = parse_rendered(rendered, err);
        if (crds && object_is(object, resource_crds.group, resource_crds.kind))
            expect_kinds_of(preparation, object);
        if (!object || !add_item(preparation, object, i, err))
            return err_wrap(err, "%s: %s %s", rendered->place, json_text(object, "kind"),
                            str_or(json_str(object, "metadata.name"),
                                   json_text(object, "metadata.generateName")));
    }
    return true;
}

/* A chart's crds/ folder comes before all its templates. */
static void put_shared_crds_first(Span all)
{
    int32_t first = INT32_MAX;
    for (size_t i = 0; i < all.count; i++)
        first = MIN(first, all.items[i].rule.number);
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].shared_crd && all.items[i].rule.number == 0)
            all.items[i].rule.number = first;
}

static bool refuse_duplicates(Sync *sync, Err *err)
{
    AUTO_MAP Map seen = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        const Item *first = map_get(&seen, item->id->key);
        /* Subcharts often ship the same CRD, and Helm takes the first. */
        if (first && first->shared_crd && item->shared_crd) {
            item_clear(item);
            continue;
        }
        if (first && ok)
            ok = err_input(err, "%s: %s is defined twice; the first is at %s", item->place,
                           object_name(item->id).text, first->place);
        sync->all.items[kept] = *item;
        map_put(&seen, item->id->key, &sync->all.items[kept++]);
    }
    sync->all.count = kept;
    return ok;
}

static bool link_items(Sync *sync, Discovery *discovery, Err *err)
{
    for (size_t i = 0; i < sync->all.count; i++)
        map_put(&sync->items_by_key, sync->all.items[i].id->key, &sync->all.items[i]);
    for (size_t i = 0; i < sync->all.count; i++) {
        Item *item = &sync->all.items[i];
        const Resource *resource = item->resource;
        if (!strchr(resource->group, '.'))
            continue;
        AUTO_FREE char *key = xasprintf("%s/%s//%s.%s", resource_crds.group, resource_crds.kind,
                                        resource->plural, resource->group);
        item->crd = map_get(&sync->items_by_key, key);
        if (item->crd && item->crd->rule.number > item->rule.number &&
            !discovery_find(discovery, resource->group, resource->version, resource->kind))
            return err_input(err, "%s: %s is in wave %d, before its CRD (%s) in wave %d",
                             item->place, object_name(item->id).text, item->rule.number,
                             item->crd->place, item->crd->rule.number);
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

static bool read_bundle(Sync *sync, const Bundle *bundle, Err *err)
{
    for (size_t i = 0; i < bundle->secrets.values.count; i++)
        strlist_add(&sync->redactor.values, bundle->secrets.values.items[i]);
    Discovery *discovery = sync->inventory->target->discovery;
    if (!mutations_check(bundle->mutations, err) ||
        !discovery_refresh(discovery, DISCOVERY_MAX_AGE, err))
        return false;
    str_assign(&sync->namespace, bundle->namespace);
    sync->forces_namespace = bundle->forces_namespace;
    json_decref(sync->schedule);
    sync->schedule = json_incref(bundle->schedule);
    AUTO_FREE bool *matched = xcalloc(json_array_size(bundle->mutations), sizeof *matched);
    Preparation preparation = {
        .sync = sync, .bundle = bundle, .discovery = discovery, .matched = matched};
    bool ok = add_items(&preparation, true, err) && add_items(&preparation, false, err) &&
              lifecycle_each(bundle->lifecycle, sync->inventory->name, add_lifecycle_hook,
                             &preparation, err);
    map_free(&preparation.rendered_kinds);
    map_free(&preparation.reporting_kinds);
    hooks_sort(sync);
    if (ok && sync->purpose == SYNC_APPLY)
        warn_of_idle_mutations(&preparation);
    return ok;
}

void sync_identify(Sync *sync)
{
    sync->id = (Digest){""};
    for (size_t i = 0; i < sync->all.count; i++)
        digest_add_text(&sync->id, sync->all.items[i].hash.hex);
    for (size_t i = 0; i < sync->hook_count && sync->all.count > 0; i++)
        digest_add_text(&sync->id, sync->hooks[i].item.hash.hex);
}

static bool prepare(Sync *sync, const Bundle *bundle, Err *err)
{
    if (!read_bundle(sync, bundle, err) || !refuse_duplicates(sync, err))
        return false;
    put_shared_crds_first(sync->all);
    sync_arrange(sync);
    if (!link_items(sync, sync->inventory->target->discovery, err))
        return false;
    sync_identify(sync);
    sync->revision =
        bundle->revision ? xstrdup(bundle->revision) : xstrndup(sync->id.hex, RENDER_REF_DIGITS);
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
