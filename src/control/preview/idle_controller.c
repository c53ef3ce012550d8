#include "control/preview/idle_controller.h"

#include "control/kinds.h"
#include "io/file.h"

typedef struct {
    Controller controller;
    char *cache_dir;
} IdleController;

Controller *idle_controller_new(Kube *kube, bool allow_file_sources, Err *err)
{
    AUTO_FREE char *cache_dir = dir_make_temp(NULL, err);
    SourceCache *cache = cache_dir ? source_cache_open(cache_dir, err) : NULL;
    if (!cache) {
        if (cache_dir)
            dir_remove(cache_dir);
        return NULL;
    }
    IdleController *idle = NEW(IdleController);
    idle->cache_dir = TAKE(cache_dir);
    idle->controller =
        (Controller){.kube = kube, .allow_file_sources = allow_file_sources, .cache = cache};
    kinds_open(&idle->controller);
    return &idle->controller;
}

void idle_controller_free(Controller *controller)
{
    IdleController *idle = (IdleController *)controller;
    kinds_close(controller);
    source_cache_close(controller->cache);
    dir_remove(idle->cache_dir);
    free(idle->cache_dir);
    free(idle);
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
