/* Apps whose files decide which Releases they have. The files are read by a Release of their own,
 * which follows their source with its own rights. */
#include "render/translate/work.h"

const ImportFiles *import_files(const Origin *origin)
{
    return origin->import->rules->files;
}

json_t *import_defer(Origin *origin, const json_t *source, json_t *details,
                     const json_t *references)
{
    AUTO_FREE char *name = import_release_name(origin->kind, origin->name);
    json_t *release = import_release(origin, "Release", name);
    import_use_local_cluster(origin, release);
    import_use_source(release, source, details);
    json_t *object =
        json_pack("{sOsss{ssss}sO*}", "apiVersion", json_at(origin->object, "apiVersion"), "kind",
                  origin->kind, "metadata", "name", origin->name, "namespace", origin->namespace,
                  "spec", json_at(origin->object, "spec"));
    import_set(object, "metadata", "labels",
               json_deep_copy(json_at(origin->object, "metadata.labels")));
    json_object_set_new(import_content(release, "app"), "object", object);
    import_set(release, "spec.syncPolicy.prune", "orphaned", json_true());
    if (json_array_size(references))
        import_set(release, "spec.nestedApps", "references", json_deep_copy(references));
    return release;
}
