#include "sync/produce.h"

#include "source/content.h"
#include "sync/fleet_file.h"
#include "sync/history.h"
#include "sync/store.h"

static bool render_chart(Inventory *inventory, const Content *content, const char *namespace,
                         Render *out, Err *err)
{
    AUTO_DEPENDENCIES Dependencies dependencies = {0};
    if (content->helm_resolver &&
        !chart_dependencies_resolve(content->root, content->paths->items[0], content->helm_resolver,
                                    &dependencies, err))
        return false;
    HelmInput input = {.root = content->root,
                       .path = content->paths->items[0],
                       .packaged = checkout_is_packaged_chart(content->checkout),
                       .release_name = str_or(content->helm_release, inventory->name),
                       .namespace = namespace,
                       .values = content->helm_values,
                       .skip_schema = content->helm_skip_schema,
                       .dependencies = &dependencies,
                       .scratch = content->scratch};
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
        !(content->type == CONTENT_HELM
              ? render_chart(inventory, content, out->namespace, &out->render, err)
              : content_render_offline(content, &out->render, err))) {
        bundle_free(out);
        return false;
    }
    out->mutations = json_deep_copy(content->mutations);
    out->revision = xstrdup(content->revision);
    return true;
}
