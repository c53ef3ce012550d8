#include "control/preview/idle_controller.h"

#include "control/kinds.h"

Controller *idle_controller_new(Kube *kube, bool allow_file_sources, Err *err)
{
    SourceCache *cache = source_cache_open(NULL, err);
    if (!cache)
        return NULL;
    Controller *controller = NEW(Controller);
    *controller =
        (Controller){.kube = kube, .allow_file_sources = allow_file_sources, .cache = cache};
    kinds_open(controller);
    return controller;
}

void idle_controller_free(Controller *controller)
{
    kinds_close(controller);
    source_cache_close(controller->cache);
    free(controller);
}

bool idle_fetch_referent(Reconciler *reconciler, const json_t *object, const json_t *ref,
                         json_t **out, Err *err)
{
    const char *namespace =
        str_or(json_str(ref, "namespace"), json_text(object, "metadata.namespace"));
    const Resource *resource = reconciler->ops->resource;
    if (!kube_read(reconciler->kube, resource, namespace, json_text(ref, "name"), NULL, out, err))
        return err_wrap(err, "%s %s/%s", resource->kind, namespace, json_text(ref, "name"));
    /* Its secret is none of a preview's business. */
    json_object_del(json_at(*out, "spec"), "webhook");
    return true;
}
