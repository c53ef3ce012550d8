#include "sync/produce.h"

#include "source/content.h"
#include "sync/history.h"
#include "sync/store.h"

static bool render_chart(Inventory *inventory, const Content *content, Render *out, Err *err)
{
    HelmInput input = {.root = content->root,
                       .path = content->paths->items[0],
                       .release_name = str_or(content->helm_release, inventory->name),
                       .namespace = content->namespace,
                       .values = content->helm_values};
    Digest inputs;
    if (!content_helm_inputs(&input, &inputs, err) || !inventory_load(inventory, err))
        return false;
    if (!content->rerender) {
        AUTO_BUNDLE Bundle stored = {0};
        if (!history_load_by_inputs(inventory, &inputs, &stored, err))
            return false;
        if (stored.revision) {
            *out = stored.render;
            stored.render = (Render){0};
            return true;
        }
    }
    Target *target = inventory->target;
    AUTO_FREE char *version = kube_version(target->kube, err);
    if (!version || !discovery_refresh(target->discovery, 0, err))
        return false;
    AUTO_STRLIST StrList api_versions = {0};
    discovery_api_versions(target->discovery, &api_versions);
    input.kube_version = version;
    input.api_versions = &api_versions;
    input.upgrade = inventory->record.installed;
    return content_helm(&input, out, err);
}

static bool render_content(Inventory *inventory, const Content *content, Render *out, Err *err)
{
    switch (content->type) {
    case CONTENT_KUSTOMIZE:
        return content_kustomize(content->root, content->paths->items[0], out, err);
    case CONTENT_HELM:
        return render_chart(inventory, content, out, err);
    case CONTENT_MANIFESTS:
        break;
    }
    return content_manifests(content->root, content->paths, out, err);
}

bool bundle_produce(Inventory *inventory, const Content *content, Bundle *out, Err *err)
{
    *out = (Bundle){0};
    if (!render_content(inventory, content, &out->render, err)) {
        bundle_free(out);
        return false;
    }
    out->mutations = json_deep_copy(content->mutations);
    out->namespace = xstrdup(content->namespace);
    out->revision = xstrdup(content->revision);
    return true;
}
