/* Rancher Fleet's GitRepo. Each path becomes a Release for each cluster that is named, or a
 * ReleaseTemplate where clusters are selected. */
#include "base/digest.h"
#include "base/dns.h"
#include "render/translate/work.h"

#define LOCAL_NAMESPACE "fleet-local"
#define LABEL_GIT_REPO "convoy.kumodo.io/git-repo"

enum { LONGEST_LABEL = 63, MOST_RELEASES = 10000 };

static const Harmless harmless[] = {
    {"spec.forceSyncGeneration", "use 'convoy release sync'"},
    {"spec.deleteNamespace", "Namespaces stay"},
    {"spec.disablePolling", "the repository is polled"},
    {"spec.webhookSecret", "see the GitRepository's webhook"},
    {"spec.imageScanInterval", "images are not scanned"},
    {"spec.imageScanCommit", "images are not scanned"},
    {"spec.correctDrift.force", "an object opts in, with convoy.kumodo.io/replace"},
    {"spec.correctDrift.keepFailHistory", "a repair is no entry in the history"},
    {0},
};

/* What all paths of one GitRepo share. */
typedef struct {
    Origin *origin;
    const json_t *repository;
    json_t *details, *selector;
    StrList clusters; /* by name; without these and a selector, it is this cluster */
    const char *namespace, *account;
    bool keeps;
} Repo;

static void repo_free(Repo *repo)
{
    json_decref(repo->details);
    strlist_free(&repo->clusters);
}

/* By which a Fleet finds its templates. */
static json_t *label_of(const Origin *origin)
{
    return json_string(strlen(origin->name) <= LONGEST_LABEL ? origin->name
                                                             : digest_of_text(origin->name).hex);
}

/* A Fleet has one selector, so of several targets only those that name a cluster can be joined. */
static bool convert_targets(Repo *repo)
{
    Origin *origin = repo->origin;
    json_t *targets = json_at(origin->spec, "targets"), *target;
    bool is_local = str_eq(origin->namespace, LOCAL_NAMESPACE),
         any = json_array_size(targets) == 0 && is_local;
    size_t i;
    json_array_foreach (targets, i, target) {
        const char *cluster = json_text(target, "clusterName");
        json_t *selector = json_at(target, "clusterSelector");
        if (json_object_size(target) - (json_at(target, "name") ? 1 : 0) != 1 || repo->selector)
            continue;
        if (is_local &&
            (str_eq(cluster, "local") || (json_is_object(selector) && !json_object_size(selector))))
            any = true;
        else if (!is_local && is_dns_subdomain(cluster))
            strlist_add(&repo->clusters, cluster);
        else if (json_is_object(selector) && !any && !repo->clusters.count)
            repo->selector = selector;
        else
            continue;
        take_item(origin, targets, i);
    }
    if (repo->selector || repo->clusters.count)
        import_note(
            origin, EFFECT_NOTE, "spec.targets",
            "register each cluster as a Cluster in this namespace, with its name and labels");
    else if (!any)
        return import_note(origin, EFFECT_SKIPPED, "spec.targets",
                           "none is a clusterName or a clusterSelector alone");
    return true;
}

static bool convert_source(Repo *repo)
{
    Origin *origin = repo->origin;
    AUTO_FREE char *url = import_take_url(origin, origin->spec, "repo", "spec.repo");
    if (!url)
        return false;
    json_t *spec = json_pack("{ssss}", "url", url, "interval",
                             str_or(take_duration(origin, origin->spec, "pollingInterval"), "15s"));
    if (take_switch(origin, origin->spec, "insecureSkipTLSVerify"))
        import_set(spec, "tls", "insecureSkipVerify", json_true());
    const char *secret = str_starts(url, "http://") || str_starts(url, "https://")
                             ? take_name(origin, origin->spec, "clientSecretName")
                             : NULL;
    if (secret)
        json_object_set_new(spec, "auth",
                            import_password_auth(origin, "spec.clientSecretName", secret));
    repo->repository = import_make(origin, SOURCE_API, "GitRepository", origin->name, spec);
    const char *branch = str_or(take_text(origin, origin->spec, "branch"), "master");
    const char *revision = take_text(origin, origin->spec, "revision");
    repo->details =
        json_pack("{so}", "ref",
                  revision ? import_git_ref(revision, "tag") : json_pack("{ss}", "branch", branch));
    return true;
}

/* Most of what Fleet does with a folder is said in the folder itself. */
static void note_folder(Origin *origin, const char *field, const json_t *folder)
{
    if (!folder) {
        import_note(origin, EFFECT_MANUAL, field,
                    "taken for plain manifests; --checkout shows its type and its fleet.yaml");
        return;
    }
    if (json_bool(folder, "nested", false) && str_eq(import_folder_type(folder), "manifests"))
        import_note(origin, EFFECT_MANUAL, field, "its subfolders are read as plain manifests");
    if (json_at(folder, "fleet") && !json_is_object(json_at(folder, "fleet")))
        import_note(origin, EFFECT_MANUAL, field, "its fleet.yaml cannot be read");
    const char *key;
    const json_t *value;
    json_object_foreach (json_at(folder, "fleet"), key, value)
        if (!str_eq(key, "defaultNamespace") && !str_eq(key, "namespace"))
            import_note(origin, EFFECT_MANUAL, field, "%s in its fleet.yaml is not carried over",
                        key);
}

static void make_release(const Repo *repo, const char *path, const json_t *folder,
                         const char *cluster)
{
    Origin *origin = repo->origin;
    AUTO_FREE char *joined = xasprintf("%s-%s", origin->name, path);
    AUTO_FREE char *bundle = import_slug(joined);
    AUTO_FREE char *name = xasprintf("%s%s%.180s", bundle, cluster ? "-" : "", str_or(cluster, ""));
    json_t *release = import_release(origin, repo->selector ? "ReleaseTemplate" : "Release", name);
    if (repo->selector)
        import_set(release, "metadata.labels", LABEL_GIT_REPO, label_of(origin));
    else if (cluster)
        import_set(release, "spec.clusterRef", "name", json_string(cluster));
    else
        import_use_local_cluster(origin, release);
    import_use_source(release, repo->repository, json_deep_copy(repo->details));
    const char *type = str_or(import_folder_type(folder), "manifests");
    json_t *content = import_folder(release, type, path, repo->namespace);
    if (str_eq(type, "helm") && strlen(bundle) <= LONGEST_RELEASE_NAME)
        json_set_text(content, "releaseName", bundle);
    else if (str_eq(type, "helm"))
        import_note(origin, EFFECT_MANUAL, "spec.paths", "a chart gets another release name");
    import_set(release, "spec.syncPolicy", "createNamespace", json_true());
    import_set(release, "spec.syncPolicy.prune", "orphaned", json_true());
    json_set_text(json_at(release, "spec"), "serviceAccountName", repo->account);
    if (repo->keeps)
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
}

static void convert_path(const Repo *repo, const char *path, const char *field)
{
    AUTO_JSON json_t *folder =
        import_look(repo->origin, json_text(repo->repository, "spec.url"), path);
    note_folder(repo->origin, field, folder);
    for (size_t i = 0; i < MAX(repo->clusters.count, 1); i++)
        make_release(repo, path, folder, repo->clusters.count ? repo->clusters.items[i] : NULL);
}

static bool convert_paths(const Repo *repo)
{
    Origin *origin = repo->origin;
    json_t *paths = json_at(origin->spec, "paths");
    size_t converted = 0;
    if (json_array_size(paths) * repo->clusters.count > MOST_RELEASES)
        return import_note(origin, EFFECT_SKIPPED, "spec.paths", "it would be over %d Releases",
                           MOST_RELEASES);
    if (json_array_size(json_at(origin->spec, "bundles")))
        return import_note(origin, EFFECT_SKIPPED, "spec.bundles", "only paths are converted");
    if (!paths || (json_is_array(paths) && json_array_size(paths) == 0)) {
        convert_path(repo, "", "spec.paths");
        return true;
    }
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        if (!path || strpbrk(path, "*?[{"))
            continue;
        AUTO_FREE char *field = xasprintf("spec.paths[%zu]", i);
        take_item(origin, paths, i);
        convert_path(repo, path, field);
        converted++;
    }
    return converted ||
           import_note(origin, EFFECT_SKIPPED, "spec.paths", "list the folders, not patterns");
}

void import_git_repo(Origin *origin)
{
    CLEANUP(repo_free)
    Repo repo = {
        .origin = origin,
        .namespace = take_namespace(origin, origin->spec, "targetNamespace"),
        .account = take_name(origin, origin->spec, "serviceAccount"),
        .keeps = take_switch(origin, origin->spec, "keepResources"),
    };
    origin->suspended = take_switch(origin, origin->spec, "paused");
    if (!convert_targets(&repo) || !convert_source(&repo) || !convert_paths(&repo))
        return;
    if (repo.selector) {
        json_t *fleet = import_make(origin, CORE_API, "Fleet", origin->name, NULL);
        import_set(fleet, "spec", "clusterSelector", json_incref(repo.selector));
        import_set(fleet, "spec.templateSelector.matchLabels", LABEL_GIT_REPO, label_of(origin));
    }
    if (repo.namespace)
        import_note(origin, EFFECT_MANUAL, "spec.targetNamespace",
                    "it now holds only for objects that name no namespace");
    if (repo.account)
        import_note(origin, EFFECT_NOTE, "spec.serviceAccount",
                    "the account must be in the namespace %s of each cluster", origin->namespace);
    if (!take_switch(origin, origin->spec, "correctDrift.enabled"))
        import_note_drift(origin, "spec.correctDrift.enabled");
    import_note_rest(origin, harmless);
}
