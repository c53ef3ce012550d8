/* From a Release's render to its final objects. */
#include "manifest/object.h"
#include "ops/render/world.h"
#include "render/inputs/holder.h"
#include "render/mutate/expand.h"
#include "render/mutate/mutation.h"
#include "source/files/tree.h"

static bool get_found(void *found, const char *kind UNUSED, const char *name UNUSED, json_t **out,
                      Err *err UNUSED)
{
    *out = json_incref(found);
    return true;
}

static bool read_from(Visit *visit, const json_t *from, Buf *text, Err *err)
{
    const char *kind = json_text(from, "kind"), *name = json_text(from, "name");
    const char *path = json_text(from, "path");
    if (str_eq(kind, "GitRepository")) {
        AUTO_JSON json_t *source =
            json_pack("{sssO}", "type", "gitRepository", "gitRepository", from);
        AUTO_SOURCE_FILES SourceFiles files = {0};
        AUTO_NODE Node file = {0};
        return source_files_open(visit, source, &files, err) &&
               node_find(files.root, path, &file, err) &&
               node_read(&file, MANIFEST_MAX_BYTES, text, err);
    }
    const json_t *found = visit_find(visit, kind, json_str(from, "namespace"), name);
    if (!found)
        return visit_lacks(visit, err, "%s %s", kind, name);
    AUTO_JSON json_t *entries =
        holder_read(&(Holders){get_found, (void *)found}, kind, name, false, err);
    const char *value = json_string_value(json_object_get(entries, path));
    if (value)
        buf_adds(text, value);
    return value || (entries && err_input(err, "%s %s has no key %s", kind, name, path));
}

static json_t *expand_mutations(Visit *visit, const Bundle *bundle, Err *err)
{
    const json_t *release = visit->object, *ref = json_at(release, "spec.clusterRef");
    const json_t *given = json_at(release, "mutations");
    if (!mutations_check(given, err))
        return NULL;
    const json_t *cluster =
        visit_find(visit, "Cluster", json_str(ref, "namespace"), json_text(ref, "name"));
    if (!cluster && mutations_use_context(given))
        visit_lacks(visit, err, "Cluster %s", json_text(ref, "name"));
    AUTO_JSON json_t *context = mutation_context(release, cluster);
    AUTO_JSON json_t *located = mutations_locate(given, context, err);
    size_t i;
    json_t *mutation;
    json_array_foreach (located, i, mutation) {
        AUTO_BUF Buf text = {0};
        const json_t *from = json_at(mutation, "from");
        if ((from && !read_from(visit, from, &text, err)) ||
            !mutation_supply(mutation, context, from ? &text : NULL, err)) {
            err_wrap(err, "mutations[%zu]", i);
            return NULL;
        }
    }
    return located ? mutations_expand(located, &bundle->render, bundle->namespace,
                                      bundle->forces_namespace, &visit->world->secrets, err)
                   : NULL;
}

json_t *visit_mutate(Visit *visit, const Bundle *bundle, Err *err)
{
    AUTO_JSON json_t *mutations = expand_mutations(visit, bundle, err);
    AUTO_JSON json_t *objects = json_array();
    AUTO_FREE bool *matched = xcalloc(json_array_size(mutations), sizeof *matched);
    for (size_t i = 0; mutations && i < bundle->render.count; i++) {
        const RenderedObject *rendered = &bundle->render.objects[i];
        AUTO_JSON json_t *object = json_loads(rendered->json, JSON_ALLOW_NUL, NULL);
        if (object_hook(object) == HOOK_SKIP)
            continue;
        if (bundle->forces_namespace)
            json_set_text(json_at(object, "metadata"), "namespace", bundle->namespace);
        AUTO_FREE char *namespace =
            xstrdup(str_or(json_str(object, "metadata.namespace"), bundle->namespace));
        if (!mutations_apply(mutations, object, namespace, matched, err)) {
            err_wrap(err, "%s", rendered->place);
            return NULL;
        }
        json_array_append(objects, object);
    }
    return mutations ? TAKE(objects) : NULL;
}
