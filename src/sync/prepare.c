/* From a bundle to a Sync: mutate, validate and order. Nothing here writes. */
#include "sync/engine.h"

#include "io/loop.h"
#include "manifest/mutation.h"

#define DISCOVERY_MAX_AGE MINUTE

typedef struct {
    Sync *sync;
    const Bundle *bundle;
    Discovery *discovery;
    bool discovery_is_fresh;
    Map rendered_kinds; /* "apiVersion/kind" to the Resource that a CRD of the render will serve */
    bool *matched;      /* per mutation */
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
        if (json_bool(version, "served", false) && *resource.plural)
            map_put(&preparation->rendered_kinds, key,
                    (void *)discovery_expect(preparation->discovery, &resource));
    }
}

static const Resource *resolve_kind(Preparation *preparation, const json_t *object, Err *err)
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
        return discovery_refresh(discovery, 0, err) ? resolve_kind(preparation, object, err) : NULL;
    }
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

/* The server reads an apply as YAML, which forbids or folds these where JSON allows them raw. */
static char *body_text(const json_t *object)
{
    AUTO_FREE char *json = json_to_text(object);
    Buf text = {0};
    const unsigned char *at = (const unsigned char *)json;
    for (;;) {
        size_t len = strcspn((const char *)at, "\x7f\xc2\xe2\xef");
        buf_add(&text, at, len);
        at += len;
        if (!*at)
            return buf_take(&text);
        len = *at == 0x7f ? 1 : *at == 0xc2 ? 2 : 3;
        unsigned code =
            len < 3 ? at[len - 1] : (at[0] & 15U) << 12 | (at[1] & 63U) << 6 | (at[2] & 63U);
        if (code < 0xa0 || code == 0x2028 || code == 0x2029 || code == 0xfeff || code >= 0xfffe)
            buf_addf(&text, "\\u%04x", code);
        else
            buf_add(&text, at, len);
        at += len;
    }
}

static bool add_item(Preparation *preparation, json_t *object, size_t position, Err *err)
{
    Sync *sync = preparation->sync;
    const RenderedObject *rendered = &preparation->bundle->render.objects[position];
    if (object_hook(object) == HOOK_SKIP)
        return true;
    if (object_hook(object) == HOOK_LIFECYCLE)
        return err_input(err,
                         "metadata.annotations: it is a hook, and convoy does not run hooks yet");
    const Resource *resource;
    if (!object_normalize(object, err) || !(resource = resolve_kind(preparation, object, err)))
        return false;
    AUTO_FREE char *namespace = xstrdup(
        resource->namespaced ? str_or(json_str(object, "metadata.namespace"), sync->namespace)
                             : "");
    json_set_text(json_at(object, "metadata"), "namespace", namespace);
    if (!mutations_apply(preparation->bundle->mutations, object, namespace, preparation->matched, err))
        return false;
    WaveRule rule;
    if (!object_wave(object, &rule, err))
        return false;
    json_set_text(json_ensure(object, "metadata.labels"), LABEL_OWNER, sync->inventory->owner.hex);
    json_set_text(json_ensure(object, "metadata.annotations"), ANNOTATION_RELEASE,
                  sync->inventory->release);
    redactor_add_object(&sync->redactor, object);

    Item *item = ARRAY_PUSH(sync->all.items, sync->all.count);
    *item = (Item){
        .id = object_id_new(resource->group, resource->kind, namespace,
                            json_text(object, "metadata.name")),
        .resource = resource,
        .body = body_text(object),
        .place = xstrdup(rendered->place),
        .rule = rule,
        .phase = object_phase(object),
        .position = position,
        .shared_crd = rendered->shared_crd,
        .expires =
            object_is(object, "batch", "Job") && json_at(object, "spec.ttlSecondsAfterFinished"),
        .may_replace = object_may_replace(object),
        .has_replicas = json_at(object, "spec.replicas") != NULL,
    };
    item->hash = digest_of_text(item->body);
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
            free(item->id);
            free(item->body);
            free(item->place);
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
        digest_add_text(&sync->id, item->hash.hex);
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

static bool prepare(Sync *sync, Err *err)
{
    const Bundle *bundle = sync->unstored;
    Discovery *discovery = sync->inventory->target->discovery;
    if (!mutations_check(bundle->mutations, err) ||
        !discovery_refresh(discovery, DISCOVERY_MAX_AGE, err))
        return false;
    AUTO_FREE bool *matched = xcalloc(json_array_size(bundle->mutations), sizeof *matched);
    Preparation preparation = {
        .sync = sync, .bundle = bundle, .discovery = discovery, .matched = matched};
    bool ok = add_items(&preparation, true, err) && add_items(&preparation, false, err) &&
              refuse_duplicates(sync, err);
    map_free(&preparation.rendered_kinds);
    if (!ok)
        return false;
    put_shared_crds_first(sync->all);
    sync_arrange(sync);
    if (!link_items(sync, discovery, err))
        return false;
    sync->revision =
        bundle->revision ? xstrdup(bundle->revision) : xasprintf("%.12s", sync->id.hex);
    warn_of_idle_mutations(&preparation);
    return true;
}

Sync *sync_new(Inventory *inventory, Bundle *bundle, const SyncPolicy *policy, const SyncHost *host,
               Err *err)
{
    Sync *sync = sync_alloc(SYNC_APPLY, inventory, policy, host);
    sync->unstored = NEW(Bundle);
    *sync->unstored = *bundle;
    *bundle = (Bundle){0};
    sync->namespace = xstrdup(sync->unstored->namespace);
    if (prepare(sync, err))
        return sync;
    redactor_apply(&sync->redactor, err->text);
    sync_free(sync);
    return NULL;
}
