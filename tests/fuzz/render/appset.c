/* A set that passes the check expands or fails cleanly, and so do the settings in its template. */
#include "render/appset/appset.h"
#include "manifest/yaml/yaml.h"
#include "render/argocd/project.h"
#include "render/argocd/settings.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_settings(const json_t *source)
{
    AUTO_JSON json_t *settings = argocd_settings_of(source);
    AUTO_JSON json_t *env = argocd_env(source, "0123456789");
    CLEANUP(argocd_values_free) ArgoValues values = {0};
    Err err;
    if (!argocd_settings_check(settings, &(BadSetting){0}))
        return;
    json_decref(argocd_helm(json_at(settings, "helm"), ".", env, &values, &err));
    json_decref(argocd_kustomize(json_at(settings, "kustomize"), ".", env, &err));
    json_decref(argocd_manifests(json_at(settings, "directory"), ".", env));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Err err;
    AUTO_JSON json_t *spec = yaml_read_one("input", (const char *)data, size, &err);
    project_permits_app(json_at(spec, "project"), spec, &err);
    json_decref(project_schedule(json_at(spec, "project"), spec));
    CLEANUP(appset_needs_free) AppSetNeeds needs = {0};
    /* Those would run helm, or read files. */
    if (!appset_check(spec, &needs) || json_at(spec, "goTemplate") || json_object_size(needs.gits))
        return 0;
    AUTO_JSON json_t *apps = appset_expand(&(AppSet){.spec = spec, .namespace = "argocd"}, &err);
    size_t i;
    const json_t *app;
    json_array_foreach (apps, i, app) {
        assert(str_eq(json_str(app, "metadata.namespace"), "argocd"));
        try_settings(json_at(app, "spec.source"));
    }
    return 0;
}
