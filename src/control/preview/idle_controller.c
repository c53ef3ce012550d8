#include "control/preview/idle_controller.h"

#include "control/kinds.h"
#include "control/release/context.h"
#include "control/source/access.h"
#include "render/mutate/expand.h"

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

void idle_read_login(Source *registry, const json_t *object)
{
    if (registry->tried_at || registry->remote)
        return;
    Err err;
    AUTO_REMOTE Remote *remote =
        source_read_remote(registry->managed.controller, source_kind_of(registry), object, &err);
    str_assign(&registry->failure, remote ? NULL : err.text);
    registry->remote = registry->remote ?: TAKE(remote);
}

bool idle_each_file_source(const Pass *pass, ReferenceFn *visit, void *context, Err *err)
{
    const json_t *object = pass->object, *entry, *content = json_at(object, "spec.content");
    size_t i;
    json_array_foreach (json_at(json_object_get(content, json_text(content, "type")), "values"), i,
                        entry)
        if (json_at(entry, "gitRepository") &&
            !visit(context, json_at(entry, "gitRepository"), err))
            return false;
    AUTO_JSON json_t *facts = release_context(pass);
    AUTO_JSON json_t *mutations = mutations_locate(json_at(object, "mutations"), facts, err);
    json_array_foreach (mutations, i, entry)
        if (str_eq(json_str(entry, "from.kind"), "GitRepository") &&
            !visit(context, json_at(entry, "from"), err))
            return false;
    return mutations != NULL;
}
