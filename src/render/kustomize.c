/* Renders a kustomization. */
#include "render/common/renderer.h"

#include "io/file.h"
#include "render/helm/inflate.h"
#include "render/kustomize/build.h"
#include "source/files/ignore.h"

static bool render(const Content *content, Render *out, Err *err)
{
    AUTO_IGNORE Ignore *ignore = ignore_new(content->root, json_at(content->spec, "ignore"));
    AUTO_NODE Node dir = {0};
    if (!node_find_unless(ignore, content->root, content->paths.items[0], &dir, err))
        return false;
    if (!dir.is_dir)
        return err_input(err, "%s: not a folder; give the one that holds the kustomization",
                         dir.shown);
    bool may_fetch = content->resolver && json_bool(content->spec, "allowRemoteBases", false);
    AUTO_INFLATION Inflation inflation = {.content = content};
    Kustomization kustomization = {
        .dir = &dir,
        .settings = content->spec,
        .decryption = content->decryption,
        .cache = may_fetch ? content->resolver->cache : NULL,
        .party = dir.root,
        .stage_charts = json_bool(content->spec, "enableHelm", false) ? stage_helm_charts : NULL,
        .context = &inflation};
    return kustomize_build(&kustomization, out, err);
}

static bool recognizes(const char *path)
{
    return dir_holds(path, "kustomization.yaml") || dir_holds(path, "kustomization.yml") ||
           dir_holds(path, "Kustomization");
}

const Renderer kustomize_renderer = {.type = "kustomize",
                                     .namespace_key = "targetNamespace",
                                     .reads_cluster_key = "enableHelm",
                                     .render = render,
                                     .recognizes = recognizes};
