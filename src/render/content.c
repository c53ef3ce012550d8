#include "render/content.h"

#include "io/loop.h"
#include "render/common/copy.h"
#include "render/inputs/variables.h"

extern const Renderer manifests_renderer, kustomize_renderer, jsonnet_renderer, helm_renderer;
extern const Renderer argocd_renderer, app_renderer, fleet_bundle_renderer;

static const Renderer *const renderers[] = {
    &manifests_renderer, &kustomize_renderer, &jsonnet_renderer,     &helm_renderer,
    &app_renderer,       &argocd_renderer,    &fleet_bundle_renderer};

const Renderer *renderer_named(const char *type)
{
    for (size_t i = 0; i < COUNT(renderers); i++)
        if (str_eq(renderers[i]->type, type))
            return renderers[i];
    return &manifests_renderer;
}

Content content_of_spec(const char *type, json_t *spec)
{
    Content content = {.renderer = renderer_named(type), .spec = json_incref(spec)};
    const char *namespace = json_str(spec, content.renderer->namespace_key);
    content.namespace = str_or(namespace, "default");
    content.namespace_is_default = str_empty(namespace);
    size_t i;
    const json_t *path;
    json_array_foreach (json_at(spec, "paths"), i, path)
        strlist_add(&content.paths, json_string_value(path));
    if (content.paths.count == 0)
        strlist_add(&content.paths, str_or(json_str(spec, "path"), "."));
    return content;
}

Content content_of_paths(const char *type, const StrList *paths)
{
    Content content = {.renderer = renderer_named(type), .spec = json_object()};
    for (size_t i = 0; i < paths->count; i++)
        strlist_add(&content.paths, paths->items[i]);
    return content;
}

void content_free(Content *content)
{
    json_decref(content->spec);
    strlist_free(&content->paths);
}

bool content_reads_cluster(const Content *content)
{
    const char *key = content->renderer->reads_cluster_key;
    return content->renderer->reads_cluster || (key && json_bool(content->spec, key, false));
}

bool content_render(const Content *content, Render *out, Err *err)
{
    out->pause = loop_let_others_run;
    return render_with_copies(content, out, err) &&
           variables_substitute(content->variables, out, err);
}
