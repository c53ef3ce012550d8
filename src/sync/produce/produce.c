#include "sync/produce/produce.h"

#include "render/content.h"
#include "sync/produce/chart.h"
#include "sync/produce/fleet_file.h"

bool content_render_offline(const Content *content, Render *out, Err *err)
{
    if (content->type == CONTENT_MANIFESTS)
        return content_manifests(content->root, content->paths, out, err);
    const char *path = content->paths->items[0];
    return content->type == CONTENT_KUSTOMIZE
               ? content_kustomize(content->root, path, out, err)
               : content_jsonnet(content->root, path, content->jsonnet_arguments, out, err);
}

bool bundle_produce(Inventory *inventory, const Content *content, Bundle *out, Err *err)
{
    *out = (Bundle){.namespace = xstrdup(content->namespace)};
    if (!fleet_file_read(content, out, err) ||
        !(content->type == CONTENT_HELM ? chart_produce(inventory, content, out, err)
                                        : content_render_offline(content, &out->render, err))) {
        bundle_free(out);
        return false;
    }
    out->mutations = json_deep_copy(content->mutations);
    out->revision = xstrdup(content->revision);
    return true;
}
