/* Renders a folder as Argo CD does. Its own files may change the settings, and what it holds
 * chooses the renderer, so both are decided at each render. */
#include "render/content.h"

#include "manifest/object.h"
#include "manifest/values.h"
#include "render/argocd/project.h"
#include "render/argocd/settings.h"
#include "source/files/tree.h"

static bool apply_override(const Node *folder, const char *name, const Content *content,
                           json_t *settings, Err *err)
{
    /* Argo CD lets no file change these. */
    static const char *const fixed[] = {"repoURL", "path", "chart", "targetRevision"};
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    AUTO_MAP Map lines = {0};
    if (!node_find_from(folder, name, &file, err) || file.is_dir)
        return file.missing || file.is_dir;
    if (!node_read(&file, MANIFEST_MAX_BYTES, &text, err))
        return false;
    AUTO_JSON json_t *patch =
        yaml_read_with_lines(file.shown, buf_text(&text), text.len, &lines, err);
    if (!patch || json_is_null(patch))
        return patch != NULL;
    for (size_t i = 0; i < COUNT(fixed); i++)
        json_object_del(patch, fixed[i]);
    BadSetting bad;
    if (!argocd_settings_check(patch, &bad))
        return err_input(err, "%s:%d: %s%s%s", file.shown, yaml_line_of(&lines, bad.value) ?: 1,
                         bad.field, *bad.field ? ": " : "", bad.cause);
    if (json_at(patch, "helm.valueFiles") && json_array_size(json_at(content->spec, "values")))
        return err_input(err, "%s: helm.valueFiles: cannot replace the files of another source",
                         file.shown);
    argocd_merge_patch(settings, patch);
    return true;
}

static json_t *read_settings(const Content *content, const Node *folder, Err *err)
{
    AUTO_JSON json_t *settings = argocd_settings_of(content->spec);
    AUTO_FREE char *own = xasprintf(".argocd-source-%s.yaml",
                                    json_str(content->spec, "application.name") ?: content->name);
    BadSetting bad;
    if (!argocd_settings_check(settings, &bad))
        err_input(err, "spec.content.argocd.%s: %s", bad.field, bad.cause);
    else if (!apply_override(folder, ".argocd-source.yaml", content, settings, err) ||
             !apply_override(folder, own, content, settings, err))
        return NULL;
    else if (json_object_size(settings) > 1)
        err_input(err, "%s: only one of helm, kustomize and directory may have settings",
                  folder->shown);
    else
        return TAKE(settings);
    return NULL;
}

static bool holds(const Node *folder, const char *name)
{
    AUTO_NODE Node file = {0};
    return node_find_from(folder, name, &file, &(Err){0}) ? !file.is_dir : !file.missing;
}

/* "helm", "kustomize" or "directory". */
static const char *kind_of(const Content *content, json_t *settings, const Node *folder)
{
    if (json_object_size(settings))
        return json_object_iter_key(json_object_iter(settings));
    if (json_array_size(json_at(content->spec, "values")))
        return "helm";
    if (holds(folder, "kustomization.yaml") || holds(folder, "kustomization.yml") ||
        holds(folder, "Kustomization"))
        return "kustomize";
    return holds(folder, "Chart.yaml") ? "helm" : "directory";
}

/* Takes over block. */
static bool render_as(const Content *content, const char *type, json_t *block, const json_t *values,
                      Render *out, Err *err)
{
    AUTO_JSON json_t *owned = block;
    if (!owned)
        return false;
    CLEANUP(content_free) Content native = content_of_spec(type, owned);
    Content inner = *content;
    inner.renderer = native.renderer;
    inner.spec = native.spec;
    inner.paths = native.paths;
    inner.values = values;
    if (!native.namespace_is_default)
        inner.namespace = native.namespace;
    return inner.renderer->render(&inner, out, err);
}

static void add_steps(json_t *steps, const json_t *entries)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (entries, i, entry)
        json_array_append_new(steps,
                              json_incref(json_at(entry, "inline")) ?: helm_values_step(entry));
}

static bool render_chart(const Content *content, const json_t *helm, const json_t *env, Render *out,
                         Err *err)
{
    CLEANUP(argocd_values_free) ArgoValues values = {0};
    json_t *block = argocd_helm(helm, content->paths.items[0], env, &values, err);
    if (block && !checkout_is_packaged_chart(content->checkout))
        json_set_text(block, "dependencyMode", "resolve");
    AUTO_JSON json_t *steps = json_array();
    add_steps(steps, values.files);
    json_array_extend(steps, (json_t *)content->values);
    add_steps(steps, values.overrides);
    return render_as(content, "helm", block, steps, out, err);
}

static bool render_folder(const Content *content, Render *out, Err *err)
{
    const char *path = content->paths.items[0];
    AUTO_NODE Node folder = {0};
    if (!node_find(content->root, path, &folder, err))
        return false;
    if (!folder.is_dir)
        return err_input(err, "%s: not a folder", folder.shown);
    AUTO_JSON json_t *settings = read_settings(content, &folder, err);
    if (!settings)
        return false;
    AUTO_JSON json_t *env = argocd_env(content->spec, content->commit);
    const char *kind = kind_of(content, settings, &folder);
    const json_t *own = json_at(settings, kind);
    if (str_eq(kind, "helm"))
        return render_chart(content, own, env, out, err);
    return str_eq(kind, "kustomize")
               ? render_as(content, kind, argocd_kustomize(own, path, env, err), NULL, out, err)
               : render_as(content, "manifests", argocd_manifests(own, path, env), NULL, out, err);
}

/* "GROUP/KIND" to whether it is namespaced, for the CRDs of a render. */
static json_t *scopes_in(const Render *render)
{
    json_t *scopes = json_object();
    for (size_t i = 0; i < render->count; i++) {
        if (!str_contains(render->objects[i].json, "\"kind\":\"CustomResourceDefinition\""))
            continue;
        AUTO_JSON json_t *crd = json_loads(render->objects[i].json, JSON_ALLOW_NUL, NULL);
        AUTO_FREE char *key =
            xasprintf("%s/%s", json_text(crd, "spec.group"), json_text(crd, "spec.names.kind"));
        if (object_is(crd, resource_crds.group, resource_crds.kind))
            json_object_set_new(scopes, key,
                                json_boolean(!str_eq(json_str(crd, "spec.scope"), "Cluster")));
    }
    return scopes;
}

static bool check_object(const Content *content, const json_t *scopes, const json_t *object,
                         Err *err)
{
    const ClusterView *cluster = content->cluster;
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    AUTO_FREE char *key = xasprintf("%s/%s", group, json_text(object, "kind"));
    KindScope scope = SCOPE_EITHER;
    if (cluster &&
        !cluster->scope_of(cluster->context, group, json_text(object, "kind"), &scope, err))
        return false;
    if (scope >= SCOPE_UNSERVED && json_object_get(scopes, key))
        scope = json_is_true(json_object_get(scopes, key)) ? SCOPE_NAMESPACE : SCOPE_CLUSTER;
    return object_hook(object) == HOOK_SKIP ||
           project_permits_object(content->project, content->spec, object, scope, err);
}

static bool render(const Content *content, Render *out, Err *err)
{
    const char *project = str_or(json_str(content->spec, "application.project"), "default");
    if (content->project && !project_permits_app(content->project, content->spec, err))
        return err_wrap(err, "AppProject %s", project);
    if (!render_folder(content, out, err))
        return false;
    if (!content->project)
        return true;
    AUTO_JSON json_t *scopes = scopes_in(out);
    for (size_t i = 0; i < out->count; i++) {
        AUTO_JSON json_t *object = json_loads(out->objects[i].json, JSON_ALLOW_NUL, NULL);
        if (!check_object(content, scopes, object, err))
            return err_wrap(err, "%s: AppProject %s", out->objects[i].place, project);
    }
    AUTO_JSON json_t *schedule = project_schedule(content->project, content->spec);
    if (schedule && content->schedule) {
        json_decref(*content->schedule);
        *content->schedule = TAKE(schedule);
    }
    return true;
}

const Renderer argocd_renderer = {
    .type = "argocd", .namespace_key = "targetNamespace", .reads_cluster = true, .render = render};
