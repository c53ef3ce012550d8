/* Argo CD's Application, as a Release for each source that has content, and its AppProject. */
#include "render/translate/argo/argo.h"

#include "base/digest.h"
#include "base/dns.h"
#include "kube/client.h"
#include "manifest/object.h"
#include "manifest/wave.h"
#include "manifest/yaml/yaml.h"
#include "render/argocd/project.h"
#include "render/common/renderer.h"
#include "render/inputs/values_from.h"

static const Harmless harmless[] = {
    {"spec.info", "it is only shown"},
    {"spec.revisionHistoryLimit", "convoy keeps from 1 to 100"},
    {"spec.syncPolicy.automated.allowEmpty", "an empty render is always refused"},
    {"spec.syncPolicy.automated.prune", "it was not automatic"},
    {"spec.syncPolicy.managedNamespaceMetadata", "it has no effect without CreateNamespace=true"},
    {"spec.syncPolicy.retry", "retryBackoff has no limit, and a new revision always ends it"},
    {0},
};

static char *project_holder(const char *project)
{
    return xasprintf("%s.appproject", project);
}

/* Its apps may be in any other render, so they find it by name. */
void import_app_project(Origin *origin)
{
    static const char *const for_people[] = {"description", "roles", "orphanedResources",
                                             "sourceNamespaces"};
    for (size_t i = 0; i < COUNT(for_people); i++)
        json_object_del(origin->spec, for_people[i]);
    /* Never nothing, which would read as no project and so as no limits. */
    if (!json_at(origin->spec, "sourceRepos"))
        json_object_set_new(origin->spec, "sourceRepos", json_array());
    AUTO_BUF Buf text = {0};
    yaml_write(origin->spec, &text);
    AUTO_FREE char *name = project_holder(origin->name);
    import_set(import_make(origin, "v1", "ConfigMap", name, NULL), "data", PROJECT_KEY,
               json_string(buf_text(&text)));
}

/* Gives {name, server}, as far as they are known. */
static json_t *use_destination(Origin *origin, json_t *release)
{
    json_t *destination = json_at(origin->spec, "destination");
    if (*json_text(destination, "name") && *json_text(destination, "server"))
        import_note(origin, EFFECT_SKIPPED, "spec.destination", "it has both a name and a server");
    const char *name = take_text(origin, destination, "name");
    if (str_eq(name, ARGOCD_LOCAL_NAME) ||
        take_if(origin, destination, "server", ARGOCD_LOCAL_SERVER) ||
        take_if(origin, destination, "server", ARGOCD_LOCAL_SERVER "/")) {
        import_use_local_cluster(origin, release);
        return json_pack("{ssss}", "name", ARGOCD_LOCAL_NAME, "server", ARGOCD_LOCAL_SERVER);
    }
    AUTO_FREE char *server =
        name ? NULL : import_take_url(origin, destination, "server", "spec.destination.server");
    if (origin->skipped)
        return NULL;
    const char *place = name ?: server + (str_starts(server, "https://") ? strlen("https://") : 0);
    AUTO_FREE char *slug = import_slug(place);
    /* Two clusters must not come to share a Secret because their names begin alike. */
    AUTO_FREE char *secret = str_eq(slug, place)
                                 ? xasprintf("%s-kubeconfig", slug)
                                 : xasprintf("%s-%.6s-kubeconfig", slug, digest_of_text(place).hex);
    import_use_remote_cluster(origin, release, slug, secret, NULL);
    import_note(origin, EFFECT_NOTE, "spec.destination",
                "put a kubeconfig for it in the Secret %s, under the key kubeconfig", secret);
    return json_pack("{ss*ss*}", "name", name, "server", server);
}

/* All of the content's block that does not depend on the source. */
static json_t *common_content(Origin *origin, json_t *destination)
{
    const char *project = take_name(origin, origin->spec, "project") ?: "default";
    AUTO_FREE char *holder = project_holder(project);
    /* Argo CD makes a default project without limits, if nobody has written one. */
    bool optional =
        str_eq(project, "default") &&
        !import_find(origin->import, origin->group, "AppProject", origin->namespace, project);
    if (!is_dns_subdomain(holder))
        import_note(origin, EFFECT_SKIPPED, "spec.project", "its name is too long");
    return json_pack("{ss*s{ssssso*}s{sssb}}", "targetNamespace",
                     take_namespace(origin, origin->spec, "destination.namespace"), "application",
                     "name", origin->name, "project", project, "destination", destination,
                     "projectRef", "name", holder, "optional", optional);
}

typedef struct {
    Origin *origin;
    json_t *first; /* the Release that has the app's name */
    json_t *spec;  /* that all its Releases have */
    size_t count;
} App;

static void add_release(App *app, json_t *source, const char *field)
{
    AUTO_FREE char *name =
        xasprintf("%s.source-%zu", json_text(app->first, "metadata.name"), ++app->count);
    json_t *release = app->count == 1 ? app->first : import_release(app->origin, "Release", name);
    json_object_set_new(release, "spec", json_deep_copy(app->spec));
    json_object_set(release, "mutations", json_at(app->first, "mutations"));
    argo_use_source(app->origin, source, field, release);
    if (app->count > 1)
        import_note(app->origin, EFFECT_NOTE, field, "it is the Release %s, which syncs by itself",
                    name);
}

static void add_releases(App *app)
{
    Origin *origin = app->origin;
    json_t *sources = json_at(origin->spec, "sources"), *source;
    size_t i;
    json_array_foreach (sources, i, source) {
        AUTO_FREE char *field = xasprintf("spec.sources[%zu]", i);
        if (*json_text(source, "ref") && !*json_text(source, "path") &&
            !*json_text(source, "chart"))
            take_item(origin, sources, i); /* it only lends files to the others */
        else
            add_release(app, source, field);
    }
    /* Argo CD does not read the one if there is the list. */
    if (json_array_size(sources))
        take_value(origin, origin->spec, "source", JSON_OBJECT);
    else if (json_at(origin->spec, "source"))
        add_release(app, json_at(origin->spec, "source"), "spec.source");
    if (!app->count)
        import_note(origin, EFFECT_SKIPPED, "spec.source", "no source has content");
}

static bool any_app_has_a_wave(const Import *import)
{
    for (size_t i = 0; i < import->count && !import->origins[i]->generator; i++)
        if (json_annotation(import->origins[i]->object, ARGO_WAVE))
            return true;
    return false;
}

/* Argo CD's waves wait for the health of an Application only if argocd-cm has a check for it. */
static bool is_awaited(Origin *origin)
{
    const Content *content = origin->import->rules->content;
    if (!content || !content->cluster || origin->generator || !any_app_has_a_wave(origin->import))
        return true;
    Err err;
    AUTO_JSON json_t *all = content->cluster->list(content->cluster->context, &resource_config_maps,
                                                   origin->namespace, &err);
    if (!all && err.status != HTTP_FORBIDDEN)
        import_fail(origin, "metadata.annotations", &err);
    const json_t *settings = json_at(json_find(all, "metadata.name", "argocd-cm"), "data");
    return json_object_get(settings, "resource.customizations.health.argoproj.io_Application") ||
           str_contains(json_string_value(json_object_get(settings, "resource.customizations")),
                        "argoproj.io/Application:");
}

void import_application(Origin *origin)
{
    if (str_eq(json_str(origin->object, "status.sourceType"), "Plugin") ||
        json_has_text(json_at(origin->object, "status.sourceTypes"), "Plugin"))
        import_note(origin, EFFECT_SKIPPED, "status.sourceType", "a plugin renders it");
    AUTO_FREE char *name = import_release_name(origin->kind, origin->name);
    json_t *release = import_release(origin, "Release", name);
    AUTO_JSON json_t *content = common_content(origin, use_destination(origin, release));
    json_object_update(import_content(release, "argocd"), content);
    argo_policy(origin, release);
    AUTO_JSON json_t *spec = json_incref(json_at(release, "spec"));
    add_releases(&(App){origin, release, spec, 0});
    import_note_rest(origin, harmless);
    const json_t *unawaited = is_awaited(origin) ? NULL : origin->made;
    size_t i;
    json_array_foreach (unawaited, i, release)
        if (str_eq(json_str(release, "kind"), "Release"))
            import_set(release, "metadata.annotations", ANNOTATION_PREFIX "ignore-health",
                       json_string("true"));
}
