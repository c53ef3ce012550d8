/* A Fleet's Releases, for the Clusters and templates that the World has. */
#include "control/fleet/generate/find.h"
#include "control/fleet/generate/generate.h"
#include "control/fleet/template.h"
#include "kube/selector.h"
#include "ops/render/world.h"

static json_t *selected(Visit *visit, const char *kind, const char *field)
{
    json_t *objects = visit_list(visit, kind, json_text(visit->object, "metadata.namespace"));
    for (size_t i = json_array_size(objects); i-- > 0;)
        if (!selector_matches(json_at(visit->object, field),
                              json_at(json_array_get(objects, i), "metadata.labels")))
            json_array_remove(objects, i);
    if (json_array_size(objects) == 0)
        visit_lacks(visit, &(Err){0}, "a %s that %s matches", kind, field);
    return objects;
}

static const json_t *template_named(const void *templates, const json_t *fleet UNUSED,
                                    const char *name)
{
    return json_find(templates, "metadata.name", name);
}

static json_t *find(void *visit, const json_t *spec, bool files, Err *err)
{
    AUTO_SOURCE_FILES SourceFiles source = {0};
    return source_files_open(visit, json_at(spec, "source"), &source, err)
               ? generator_find(source.root, spec, files, err)
               : NULL;
}

/* items is NULL without generators. */
static bool add_releases(ReleaseParts parts, const json_t *items, json_t *releases, Err *err)
{
    const json_t *own = json_object_get(items, json_text(parts.cluster, "metadata.name"));
    for (size_t i = 0; i < (items ? json_array_size(own) : 1); i++) {
        parts.item = json_array_get(own, i);
        json_t *release = fleet_release_of(&parts, err);
        if (!release)
            return false;
        /* It would name a UID, which only a cluster gives. */
        json_object_del(json_at(release, "metadata"), "ownerReferences");
        json_set_text(json_at(release, "metadata"), "namespace",
                      json_text(parts.fleet, "metadata.namespace"));
        json_array_append_new(releases, release);
        if (json_array_size(releases) > MOST_ITEMS)
            return err_input(err, "it would have more than %d Releases", MOST_ITEMS);
    }
    return true;
}

bool visit_fleet(Visit *visit, json_t *app, Err *err)
{
    AUTO_JSON json_t *clusters = selected(visit, "Cluster", "spec.clusterSelector");
    AUTO_JSON json_t *templates = selected(visit, "ReleaseTemplate", "spec.templateSelector");
    const json_t *generators = json_at(visit->object, "spec.generators");
    AUTO_JSON json_t *items =
        generators ? generate_items(generators, clusters, &(GeneratorHost){find, visit}, err)
                   : NULL;
    if (generators && *err->text)
        return false;
    AUTO_JSON json_t *releases = json_array();
    ReleaseParts parts = {visit->object, .template_named = template_named, .context = templates};
    size_t i, k;
    json_array_foreach (templates, i, parts.template)
        json_array_foreach (clusters, k, parts.cluster)
            if (!add_releases(parts, items, releases, err))
                return false;
    json_object_set(app, "objects", releases);
    return true;
}
