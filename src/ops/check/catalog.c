#include "ops/check/catalog.h"

#include "manifest/check/inspect.h"
#include "manifest/scope.h"

#define CRD_GROUP "apiextensions.k8s.io"
#define CRD_KIND "CustomResourceDefinition"

static json_t *parse(const RenderedObject *rendered)
{
    return json_parse(rendered->json, strlen(rendered->json), &(Err){0});
}

void definitions_add(json_t *definitions, const Render *render)
{
    for (size_t i = 0; i < render->count; i++) {
        const RenderedObject *rendered = &render->objects[i];
        AUTO_JSON json_t *crd = str_contains(rendered->json, CRD_KIND) ? parse(rendered) : NULL;
        if (!object_is(crd, CRD_GROUP, CRD_KIND))
            continue;
        size_t k;
        json_t *served = json_object(), *version;
        json_array_foreach (json_at(crd, "spec.versions"), k, version)
            if (json_bool(version, "served", false))
                json_object_set_new(served, json_text(version, "name"), json_true());
        AUTO_FREE char *key =
            xasprintf("%s/%s", json_text(crd, "spec.group"), json_text(crd, "spec.names.kind"));
        json_object_set_new(
            definitions, key,
            json_pack("{sssbso}", "name", json_text(crd, "metadata.name"), "clusterScoped",
                      str_eq(json_str(crd, "spec.scope"), "Cluster"), "served", served));
    }
}

static const json_t *definition_of(const json_t *definitions, const char *group, const char *kind)
{
    AUTO_FREE char *key = xasprintf("%s/%s", group, kind);
    return json_object_get(definitions, key);
}

static ObjectId *identify(const json_t *object, const json_t *definitions,
                          const Placement *placement)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    const char *kind = json_text(object, "kind");
    bool cluster_scoped = json_bool(definition_of(definitions, group, kind), "clusterScoped",
                                    kind_is_cluster_scoped(group, kind));
    const char *own_namespace = placement->forced ? NULL : json_str(object, "metadata.namespace");
    return object_id_new(
        group, kind, cluster_scoped ? "" : str_or(own_namespace, placement->namespace),
        str_or(json_str(object, "metadata.name"), json_text(object, "metadata.generateName")));
}

#define REFUSE(findings, item, ...)                                                                \
    findings_add(findings, REASON_INVALID, (item)->rendered->place, object_name((item)->id).text,  \
                 __VA_ARGS__)

static void inspect(CatalogItem *item, json_t *object, Findings *findings)
{
    AUTO_STRLIST StrList faults = {0};
    AUTO_STRLIST StrList warnings = {0};
    ObjectRules rules;
    item->sound = object_inspect(object, &rules, &faults, &warnings, &(Err){0});
    /* A chart's crds/ folder comes before all its templates. */
    item->wave = item->rendered->shared_crd && !rules.wave.number ? INT32_MIN : rules.wave.number;
    own_kinds_check(object, &faults);
    for (size_t i = 0; i < faults.count; i++)
        REFUSE(findings, item, "%s", faults.items[i]);
    for (size_t i = 0; i < warnings.count; i++)
        findings_add(findings, REASON_WARNING, item->rendered->place, object_name(item->id).text,
                     "%s", warnings.items[i]);
}

static void index_item(Catalog *catalog, CatalogItem *item, Findings *findings)
{
    const CatalogItem *first = map_get(&catalog->deployed, item->id->key);
    if (!first)
        map_put(&catalog->deployed, item->id->key, item);
    else if (*item->id->name && !(first->rendered->shared_crd && item->rendered->shared_crd))
        REFUSE(findings, item, "metadata.name: defined twice; the first is at %s",
               first->rendered->place);
}

static const CatalogItem *find_cluster_object(const Catalog *catalog, const char *group,
                                              const char *kind, const char *name)
{
    AUTO_FREE ObjectId *id = object_id_new(group, kind, "", name);
    return map_get(&catalog->deployed, id->key);
}

static void check_after(const CatalogItem *item, const CatalogItem *needed, const char *what,
                        Findings *findings)
{
    if (needed && needed->sound && item->sound && needed->wave > item->wave)
        REFUSE(findings, item,
               "annotation " ANNOTATION_WAVE ": it is in wave %d, before its %s (%s) in wave %d",
               item->wave, what, needed->rendered->place, needed->wave);
}

static void check_needs(const Catalog *catalog, const CatalogItem *item, const json_t *definitions,
                        Findings *findings)
{
    check_after(item, find_cluster_object(catalog, "", "Namespace", item->id->namespace),
                "Namespace", findings);
    const json_t *definition = definition_of(definitions, item->id->group, item->id->kind);
    const CatalogItem *crd = definition ? find_cluster_object(catalog, CRD_GROUP, CRD_KIND,
                                                              json_text(definition, "name"))
                                        : NULL;
    check_after(item, crd, "CRD", findings);
    if (crd && !json_object_get(json_at(definition, "served"), item->version))
        REFUSE(findings, item, "apiVersion: its CRD (%s) does not serve %s", crd->rendered->place,
               item->version);
}

void catalog_build(Catalog *catalog, const Render *render, const json_t *definitions,
                   const Placement *placement, Findings *findings)
{
    catalog->items = xcalloc(render->count, sizeof *catalog->items);
    for (size_t i = 0; i < render->count; i++) {
        AUTO_JSON json_t *object = parse(&render->objects[i]);
        if (object_hook(object) == HOOK_SKIP)
            continue;
        CatalogItem *item = &catalog->items[catalog->count++];
        *item = (CatalogItem){
            .id = identify(object, definitions, placement),
            .rendered = &render->objects[i],
            .version = xstrdup(api_version_version(json_text(object, "apiVersion"))),
            .hook = object_hook(object),
            .keep = object_keep(object),
        };
        inspect(item, object, findings);
        if (placement->forced && !*item->id->namespace)
            REFUSE(findings, item,
                   "it is cluster-scoped, and the namespace in fleet.yaml allows only "
                   "namespaced objects; use defaultNamespace");
        if (item->hook == HOOK_NONE)
            index_item(catalog, item, findings);
    }
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->items[i].hook == HOOK_NONE)
            check_needs(catalog, &catalog->items[i], definitions, findings);
}

void catalog_free(Catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        free(catalog->items[i].id);
        free(catalog->items[i].version);
    }
    free(catalog->items);
    map_free(&catalog->deployed);
}
