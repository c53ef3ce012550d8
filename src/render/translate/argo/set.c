/* Argo CD's ApplicationSet. One that reads Git is expanded by a Release of its own on that
 * repository, so that each commit expands it again. */
#include "render/translate/argo/argo.h"

#include "render/appset/appset.h"
#include "render/argocd/project.h"
#include "render/common/renderer.h"

#define SYNC_OPTIONS "argocd.argoproj.io/sync-options"

static const Harmless harmless[] = {
    {"spec.preservedFields", "convoy leaves others' labels and annotations in place"},
    {"spec.ignoreApplicationDifferences", "to stop an app for a while, use `convoy pause`"},
    {"spec.applyNestedSelectors", "they always apply"},
    {"spec.strategy.deletionOrder", "apps are deleted together"},
    {0},
};

static bool is_literal(const json_t *source, const char *revision)
{
    return !str_contains(json_str(source, "repoURL"), "{{") &&
           !str_contains(json_str(source, revision), "{{");
}

static bool is_same_revision(const json_t *one, const json_t *other)
{
    AUTO_FREE char *url = argocd_normal_url(json_text(one, "repoURL"));
    AUTO_FREE char *other_url = argocd_normal_url(json_text(other, "repoURL"));
    return str_eq(url, other_url) && str_eq(str_or(json_str(one, "revision"), "HEAD"),
                                            str_or(json_str(other, "revision"), "HEAD"));
}

/* Gives the git generator whose repository and revision all of them read, or NULL. */
static const json_t *one_repository(Origin *origin, const json_t *gits)
{
    const json_t *first = NULL, *git;
    const char *field;
    json_object_foreach ((json_t *)gits, field, git) {
        first = first ?: git;
        if (!is_literal(git, "revision") || !is_same_revision(first, git))
            import_note(origin, EFFECT_SKIPPED, field,
                        "all git generators of a set must name one repoURL and revision, without "
                        "a template");
    }
    return first;
}

static void defer(Origin *origin, const json_t *source, const char *revision)
{
    AUTO_JSON json_t *copy = json_deep_copy(source);
    AUTO_FREE char *url = import_take_url(origin, copy, "repoURL", "spec.generators");
    json_t *details;
    const json_t *repository =
        url ? argo_source(origin, url, str_or(json_str(source, "chart"), NULL),
                          json_str(source, revision), &details)
            : NULL;
    if (repository)
        import_defer(origin, repository, details, NULL);
}

/* A Release needs a source, and any that all of the set's apps have will do. */
static void defer_for_clusters(Origin *origin)
{
    const json_t *spec = json_at(origin->object, "spec.template.spec"), *source;
    AUTO_JSON json_t *sources = json_array_size(json_at(spec, "sources"))
                                    ? json_incref(json_at(spec, "sources"))
                                    : json_pack("[O*]", json_at(spec, "source"));
    size_t i;
    json_array_foreach (sources, i, source) {
        if (is_literal(source, "targetRevision") &&
            !str_contains(json_str(source, "chart"), "{{")) {
            defer(origin, source, "targetRevision");
            return;
        }
    }
    import_note(origin, EFFECT_SKIPPED, "spec.generators",
                "a clusters generator needs a source without a template to follow it; import the "
                "app that deploys this set");
}

/* The set's policy becomes marks on its apps, which their Releases inherit. */
static void mark(json_t *app, const char *policy, bool preserves)
{
    json_t *metadata = json_ensure(app, "metadata");
    if (!preserves && !json_array_size(json_at(metadata, "finalizers")))
        json_object_set_new(metadata, "finalizers",
                            json_pack("[s]", "resources-finalizer.argocd.argoproj.io"));
    /* Argo CD reads these only on what a sync deploys, which a set's apps are not. */
    json_object_del(json_at(metadata, "annotations"), "argocd.argoproj.io/sync-wave");
    json_object_del(json_at(metadata, "annotations"), SYNC_OPTIONS);
    if (str_eq(policy, "create-only") || str_eq(policy, "create-update"))
        import_set(metadata, "annotations", SYNC_OPTIONS, json_string("Prune=false"));
    if (str_eq(policy, "create-only"))
        import_set(metadata, "annotations", "kustomize.toolkit.fluxcd.io/ssa",
                   json_string("IfNotPresent"));
}

static void expand(Origin *origin, const json_t *spec, const char *policy, bool preserves)
{
    const ImportFiles *files = import_files(origin);
    const Content *content = origin->import->rules->content;
    AppSet set = {spec, origin->namespace, files ? files->root : NULL,
                  content ? content->cluster : NULL};
    Err err;
    AUTO_JSON json_t *apps = appset_expand(&set, &err);
    if (!apps)
        import_fail(origin, "spec", &err);
    size_t i;
    json_t *app;
    json_array_foreach (apps, i, app) {
        mark(app, policy, preserves);
        import_generate(origin, json_incref(app));
    }
}

void import_application_set(Origin *origin)
{
    static const char *const policies[] = {"sync", "create-only", "create-update"};
    json_t *rest = origin->spec;
    const json_t *spec = json_at(origin->object, "spec");
    CLEANUP(appset_needs_free) AppSetNeeds needs = {0};
    if (!appset_check(spec, &needs)) {
        import_note(origin, EFFECT_SKIPPED, needs.bad_field, "%s", needs.cause);
        return;
    }
    const json_t *git = one_repository(origin, needs.gits);
    const char *policy = json_str(rest, "syncPolicy.applicationsSync");
    if (STR_IN(policy, policies))
        take_text(origin, rest, "syncPolicy.applicationsSync");
    bool preserves = take_switch(origin, rest, "syncPolicy.preserveResourcesOnDeletion");
    if (take_if(origin, rest, "strategy.type", "AllAtOnce"))
        take_value(origin, rest, "strategy.rollingSync", JSON_OBJECT);
    take_switch(origin, rest, "goTemplate");
    take_text(origin, rest, "templatePatch");
    take_value(origin, rest, "goTemplateOptions", JSON_ARRAY);
    take_value(origin, rest, "generators", JSON_ARRAY);
    take_value(origin, rest, "template", JSON_OBJECT);
    import_note_rest(origin, harmless);
    if (origin->skipped || origin->manual)
        origin->skipped = true;
    else if (git && !import_files(origin))
        defer(origin, git, "revision");
    else if (needs.clusters && !origin->import->rules->parent)
        defer_for_clusters(origin);
    else
        expand(origin, spec, policy, preserves);
}
