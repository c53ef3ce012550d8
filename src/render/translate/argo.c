/* Argo CD's Application: where it goes, where it comes from, and when it syncs. */
#include "base/digest.h"
#include "manifest/wave.h"
#include "render/translate/work.h"

#define THIS_SERVER "https://kubernetes.default.svc"

enum { MOST_HISTORY = 100, LARGEST_FACTOR = 100 };

static const Harmless harmless[] = {
    {"spec.info", "it is only shown"},
    {"spec.revisionHistoryLimit", "convoy keeps from 1 to 100"},
    {"spec.syncPolicy.automated.allowEmpty", "an empty render is always refused"},
    {"spec.syncPolicy.automated.prune", "it was not automatic"},
    {"spec.syncPolicy.retry", "retryBackoff has no limit, and a new revision always ends it"},
    {"spec.syncPolicy.managedNamespaceMetadata", "put the Namespace among the manifests"},
    {0},
};

static void use_destination(Origin *origin, json_t *release)
{
    json_t *destination = json_at(origin->spec, "destination");
    const char *name = take_text(origin, destination, "name");
    if (str_eq(name, "in-cluster") || take_if(origin, destination, "server", THIS_SERVER) ||
        take_if(origin, destination, "server", THIS_SERVER "/")) {
        import_use_local_cluster(origin, release);
        return;
    }
    AUTO_FREE char *server =
        name ? NULL : import_take_url(origin, destination, "server", "spec.destination.server");
    if (origin->skipped)
        return;
    const char *place = name ?: server + (str_starts(server, "https://") ? strlen("https://") : 0);
    AUTO_FREE char *slug = import_slug(place);
    /* Two clusters must not come to share a Secret because their names begin alike. */
    AUTO_FREE char *secret = str_eq(slug, place)
                                 ? xasprintf("%s-kubeconfig", slug)
                                 : xasprintf("%s-%.6s-kubeconfig", slug, digest_of_text(place).hex);
    import_use_remote_cluster(origin, release, slug, secret, NULL);
    import_note(origin, EFFECT_NOTE, "spec.destination",
                "put a kubeconfig for it in the Secret %s, under the key kubeconfig", secret);
}

/* "shop" for "https://git.example.com/team/shop.git", and the host where there is no path. */
static char *name_of_url(const char *url)
{
    AUTO_FREE char *copy = xstrdup(url);
    while (str_ends(copy, "/"))
        copy[strlen(copy) - 1] = '\0';
    if (str_ends(copy, ".git"))
        copy[strlen(copy) - strlen(".git")] = '\0';
    return import_slug(basename(copy));
}

static const json_t *make_source(Origin *origin, const char *kind, const char *url)
{
    AUTO_FREE char *name = name_of_url(url);
    return import_make(origin, SOURCE_API, kind, name,
                       json_pack("{ssss}", "url", url, "interval", "3m"));
}

json_t *import_argo_git(Origin *origin, json_t *source, const char *field, const char *url,
                        const json_t **repository)
{
    *repository = make_source(origin, "GitRepository", url);
    json_t *details = json_pack("{sO}", "name", json_at(*repository, "metadata.name"));
    if (!str_starts(url, "http") && !str_starts(url, "git://"))
        import_note(origin, EFFECT_NOTE, field, "give GitRepository %s an auth.sshKey",
                    json_text(details, "name"));
    const char *revision = take_text(origin, source, "targetRevision");
    if (!revision || str_eq(revision, "HEAD"))
        return details;
    json_t *ref = import_git_ref(revision, "branch");
    json_object_set_new(details, "ref", ref);
    bool certain = json_at(ref, "commit") || json_at(ref, "semver") ||
                   str_starts(revision, "refs/") || str_eq(revision, "main") ||
                   str_eq(revision, "master");
    AUTO_FREE char *path = xasprintf("%s.targetRevision", field);
    if (!certain)
        import_note(origin, EFFECT_NOTE, path, "taken for a %s",
                    json_at(ref, "tag") ? "tag" : "branch");
    return details;
}

static void use_source(Origin *origin, json_t *source, const char *field, const char *url,
                       json_t *release)
{
    const char *chart = json_str(source, "chart"), *last = strrchr(url, '/');
    bool is_oci = str_starts(url, "oci://");
    if (is_oci && last > url + strlen("oci://") && last[1]) {
        AUTO_FREE char *registry = xstrndup(url, (size_t)(last - url));
        import_use_source(release, make_source(origin, "OCIRegistry", registry),
                          json_pack("{s{ssss*}}", "artifact", "name", last + 1, "version",
                                    take_text(origin, source, "targetRevision")));
    } else if (!str_empty(chart)) {
        /* Argo CD writes a registry of charts without its scheme. */
        AUTO_FREE char *whole = xasprintf("%s%s", str_contains(url, "://") ? "" : "oci://", url);
        import_use_source(release, make_source(origin, "HelmRegistry", whole),
                          json_pack("{s{ssss*}}", "chart", "name", chart, "version",
                                    take_text(origin, source, "targetRevision")));
    } else {
        const json_t *repository;
        json_t *details = import_argo_git(origin, source, field, url, &repository);
        import_use_source(release, repository, details);
    }
}

/* The others may only lend files of values. */
static json_t *find_content(Origin *origin, char **field)
{
    json_t *found = NULL, *source;
    size_t i;
    json_array_foreach (json_at(origin->spec, "sources"), i, source) {
        if (json_at(source, "ref") && str_empty(json_str(source, "path")) &&
            !json_at(source, "chart"))
            continue;
        if (found) {
            import_note(origin, EFFECT_SKIPPED, "spec.sources",
                        "more than one has content, and a Release has one source");
            return NULL;
        }
        found = source;
        *field = xasprintf("spec.sources[%zu]", i);
    }
    if (!found && (found = json_at(origin->spec, "source")))
        *field = xstrdup("spec.source");
    if (!found)
        import_note(origin, EFFECT_SKIPPED, "spec.source", "it is missing");
    return found;
}

static void convert_options(Origin *origin, json_t *release)
{
    static const char *const without_matter[] = {"CreateNamespace=false",
                                                 "ServerSideApply=true",
                                                 "ApplyOutOfSyncOnly=true",
                                                 "PruneLast=true",
                                                 "Validate=true",
                                                 "SkipDryRunOnMissingResource=true",
                                                 "FailOnSharedResource=true",
                                                 "PrunePropagationPolicy=foreground",
                                                 "PrunePropagationPolicy=background"};
    json_t *options = json_at(origin->spec, "syncPolicy.syncOptions");
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        AUTO_FREE char *field = xasprintf("spec.syncPolicy.syncOptions[%zu]", i);
        if (str_eq(option, "CreateNamespace=true"))
            import_set(release, "spec.syncPolicy", "createNamespace", json_true());
        else if (str_starts(option, "Prune=") && !str_eq(option, "Prune=true"))
            json_object_del(json_at(release, "spec.syncPolicy"), "prune");
        else if (str_starts(option, "Delete=") && !str_eq(option, "Delete=true"))
            import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
        else if (STR_IN(option, without_matter))
            import_note(origin, EFFECT_NOTE, field,
                        "left out: convoy has one way to apply and prune");
        else
            continue;
        take_item(origin, options, i);
    }
}

static void convert_retry(Origin *origin, json_t *retry, json_t *release)
{
    /* Endless retries would run a failing hook more often than it was meant to. */
    if (json_int(retry, "limit", 0) >= 0)
        return;
    take_value(origin, retry, "limit", JSON_INTEGER);
    int64_t factor = json_int(retry, "backoff.factor", 0);
    import_set(release, "spec.syncPolicy", "retryBackoff",
               json_pack("{ss*ss*sO*}", "initial", take_duration(origin, retry, "backoff.duration"),
                         "max", take_duration(origin, retry, "backoff.maxDuration"), "factor",
                         factor >= 1 && factor <= LARGEST_FACTOR
                             ? take_value(origin, retry, "backoff.factor", JSON_INTEGER)
                             : NULL));
}

static bool deletes_its_objects(const json_t *application)
{
    size_t i;
    const json_t *finalizer;
    json_array_foreach (json_at(application, "metadata.finalizers"), i, finalizer)
        if (str_starts(json_string_value(finalizer), "resources-finalizer.argocd.argoproj.io"))
            return true;
    return false;
}

static void convert_policy(Origin *origin, json_t *release)
{
    json_t *automated = json_at(origin->spec, "syncPolicy.automated");
    bool automatic = json_is_object(automated) && json_bool(automated, "enabled", true);
    take_switch(origin, automated, "enabled");
    take_value(origin, automated, "allowEmpty", JSON_FALSE);
    if (!take_switch(origin, automated, "selfHeal") && automatic)
        import_note_drift(origin, "spec.syncPolicy.automated.selfHeal");
    if (!automatic)
        import_set(release, "spec.syncPolicy", "automatic", json_false());
    if (automatic && take_switch(origin, automated, "prune"))
        import_set(release, "spec.syncPolicy.prune", "orphaned", json_true());
    if (!deletes_its_objects(origin->object))
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
    convert_options(origin, release);
    convert_retry(origin, json_at(origin->spec, "syncPolicy.retry"), release);

    int64_t history = json_int(origin->spec, "revisionHistoryLimit", 0), wave;
    if (history >= 1 && history <= MOST_HISTORY)
        import_set(
            release, "spec.retentionPolicy", "keepHistory",
            json_incref(take_value(origin, origin->spec, "revisionHistoryLimit", JSON_INTEGER)));
    const char *annotation = json_annotation(origin->object, ARGO_WAVE);
    if (annotation && str_to_int(annotation, &wave) && wave >= INT32_MIN && wave <= INT32_MAX)
        import_set(release, "spec.syncPolicy", "waveStrategy",
                   json_pack("{sI}", "wave", (json_int_t)wave));
    origin->suspended =
        str_eq(json_annotation(origin->object, "argocd.argoproj.io/skip-reconcile"), "true");
}

static void note_project(Origin *origin)
{
    const char *name = str_or(take_text(origin, origin->spec, "project"), "default");
    const Origin *project =
        import_find(origin->import, origin->group, "AppProject", origin->namespace, name);
    const json_t *spec = project ? json_at(project->object, "spec") : NULL;
    if (json_array_size(json_at(spec, "syncWindows")) ||
        json_array_size(json_at(spec, "signatureKeys")) ||
        json_array_size(json_at(spec, "destinationServiceAccounts")))
        import_note(origin, EFFECT_MANUAL, "spec.project",
                    "its sync windows, signature keys or accounts are not carried over");
    else if (!str_eq(name, "default"))
        import_note(origin, project ? EFFECT_NOTE : EFFECT_MANUAL, "spec.project",
                    project ? "its limits are left out; serviceAccountName limits a Release"
                            : "the AppProject is not in the input, and may have sync windows");
}

void import_application(Origin *origin)
{
    AUTO_FREE char *field = NULL;
    json_t *source = find_content(origin, &field);
    AUTO_FREE char *url_field = source ? xasprintf("%s.repoURL", field) : NULL;
    AUTO_FREE char *url = source ? import_take_url(origin, source, "repoURL", url_field) : NULL;
    if (!url)
        return;
    json_t *release = import_release(origin, "Release", origin->name);
    use_destination(origin, release);
    use_source(origin, source, field, url, release);
    import_argo_content(origin, source, field, url,
                        take_namespace(origin, origin->spec, "destination.namespace"), release);
    convert_policy(origin, release);
    note_project(origin);
    import_note_rest(origin, harmless);
}
