/* A Bundle that a GitRepo has generated. What its Releases deploy is left to their own renders. */
#include "render/translate/fleet/fleet.h"

#include "base/dns.h"
#include "base/regex.h"
#include "render/rancher/chart.h"
#include "render/rancher/files.h"
#include "render/rancher/settings.h"

enum { LONGEST_LABEL = 63 };

typedef struct {
    Origin *origin;
    const json_t *repo;
    const char *name;
    Node folder;
    FleetSettings settings;
    json_t *labels;
    json_t *clusters, *releases; /* side by side */
} Job;

static void job_free(Job *job)
{
    node_free(&job->folder);
    fleet_settings_free(&job->settings);
    json_decref(job->labels);
    json_decref(job->clusters);
    json_decref(job->releases);
}

static bool check_targets(const Job *job, const char *field, const json_t *targets, Err *err)
{
    return fleet_targets_check(targets, json_at(job->repo, "groups"), err) ||
           err_input(err, "%s%s", field, err->text);
}

static bool check_fields(const Job *job, Err *err)
{
    static const char *const unequalled[] = {"allowedTargetNamespaceSelector", "helmOpOptions",
                                             "contentsId", "targetRestrictions"};
    static const char *const targets[] = {"targets", "targetCustomizations", "overrideTargets",
                                          "rolloutStrategy.partitions"};
    const json_t *fields = job->settings.fields, *override = json_at(fields, "overrideTargets");
    for (size_t i = 0; i < COUNT(unequalled); i++)
        if (json_at(fields, unequalled[i]))
            return err_input(err, "%s: it has no equal", unequalled[i]);
    for (size_t i = 0; i < COUNT(targets); i++)
        if (!check_targets(job, targets[i], json_at(fields, targets[i]), err))
            return false;
    if (override && !json_array_size(override))
        return err_input(err, "overrideTargets: it is empty");
    if (!is_dns_subdomain(job->name) || strlen(job->name) > LONGEST_LABEL)
        return err_input(err, "name: not a valid name of at most %d characters", LONGEST_LABEL);
    if (json_array_size(json_at(fields, "imageScans")))
        import_note(job->origin, EFFECT_NOTE, "imageScans", "left out: images are not scanned");
    if (json_at(fields, "ignore.conditions"))
        import_note(job->origin, EFFECT_NOTE, "ignore", "left out: health is judged by rule sets");
    return true;
}

/* With one of these, another tool could take the Release for its own and prune it. */
static bool is_tracking_label(const char *key)
{
    static const char *const starts[] = {"app.kubernetes.io/instance",
                                         "app.kubernetes.io/managed-by", "objectset.rio.cattle.io/",
                                         "convoy.kumodo.io/"};
    for (size_t i = 0; i < COUNT(starts); i++)
        if (str_starts(key, starts[i]))
            return true;
    return str_contains(key, ".toolkit.fluxcd.io/");
}

#define LABEL_WORD "[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?"

/* Those of Fleet's Bundle, by which dependsOn finds it. */
static bool collect_labels(Job *job, Err *err)
{
    AUTO_JSON json_t *all = json_object();
    json_object_update(all, json_at(job->repo, "labels"));
    json_set_text(all, FLEET_GROUP "/repo-name", json_str(job->repo, "name"));
    json_object_update(all, json_at(job->settings.fields, "labels"));
    json_set_text(all, FLEET_GROUP "/bundle-name", job->name);
    json_set_text(all, FLEET_GROUP "/bundle-namespace", job->origin->namespace);
    const char *key;
    json_t *value;
    json_object_foreach (all, key, value) {
        AUTO_FREE char *pair = xasprintf("%s=%s", key, json_string_value(value) ?: "?");
        bool valid = false;
        if (!regex_search("^([-.a-z0-9]{1,253}/)?" LABEL_WORD "=(" LABEL_WORD ")?\\z", pair,
                          strlen(pair), &valid, err) ||
            !valid)
            return err_input(err, "labels: %s is not a valid label", key);
        if (!is_tracking_label(key))
            json_object_set(job->labels, key, value);
    }
    return true;
}

static bool is_targeted(const Job *job, const json_t *cluster)
{
    const json_t *targets =
        json_at(job->settings.fields, "overrideTargets") ?: json_at(job->repo, "targets");
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (fleet_target_matches(json_array_get(targets, i), cluster))
            return true;
    return false;
}

/* The GitRepo's settings replace the file's own, and a customization replaces those. */
static json_t *options_for(const Job *job, const json_t *cluster)
{
    static const char *const switches[] = {"paused", "keepResources"};
    AUTO_JSON json_t *fields = json_copy(job->settings.fields);
    for (size_t i = 0; i < COUNT(switches); i++)
        if (json_bool(job->repo, switches[i], false))
            json_object_set_new(fields, switches[i], json_true());
    if (json_bool(job->repo, "correctDrift", false))
        json_object_set_new(fields, "correctDrift", json_pack("{sb}", "enabled", true));
    json_t *options = fleet_options(fields, cluster);
    /* These two confine a repository, so nothing in it may change them. */
    static const char *const limits[] = {"namespace", "serviceAccount"};
    for (size_t i = 0; i < COUNT(limits); i++)
        if (json_at(job->repo, limits[i]))
            json_object_set(options, limits[i], json_at(job->repo, limits[i]));
    return options;
}

static bool add_release(Job *job, json_t *cluster, const json_t *options, Err *err)
{
    Origin *origin = job->origin;
    const json_t *helm = json_at(options, "helm");
    const char *address = fleet_chart_address(&job->folder, helm);
    if (address &&
        (!fleet_chart_check(address, helm, err) ||
         !fleet_add_chart_login(origin, job->repo, address,
                                *json_text(helm, "repo") && !str_starts(address, "oci:"), err)))
        return false;
    bool is_local = str_eq(origin->namespace, FLEET_LOCAL);
    AUTO_FREE char *name =
        is_local ? xstrdup(job->name) : xasprintf("%s.%s", job->name, json_text(cluster, "name"));
    json_t *release = import_release(origin, "Release", name);
    import_set(release, "metadata", "labels", json_copy(job->labels));
    if (is_local)
        import_use_local_cluster(origin, release);
    else
        import_set(release, "spec.clusterRef", "name", json_incref(json_at(cluster, "name")));
    import_use_source_named(release, "GitRepository", origin->namespace,
                            json_text(job->repo, "source"),
                            json_pack("{sO}", "ref", json_at(job->repo, "ref")));
    json_t *content = import_content(release, "fleetBundle");
    json_set_text(content, "path", json_str(origin->spec, "path"));
    json_set_text(content, "file", json_str(origin->spec, "file"));
    json_set_text(content, "name", job->name);
    json_set_text(content, "namespace", fleet_namespace(options, NULL));
    if (*json_text(options, "namespace"))
        json_object_set_new(content, "forceNamespace", json_true());
    json_object_set(content, "cluster", cluster);
    json_array_append(job->clusters, cluster);
    json_array_append(job->releases, release);
    return fleet_set_policy(origin, options, release, err);
}

/* Errors begin with a field of the file. */
static bool add_releases(Job *job, bool has_files, Err *err)
{
    if (!check_fields(job, err) || !collect_labels(job, err))
        return false;
    size_t i;
    json_t *cluster;
    json_array_foreach (json_at(job->repo, "clusters"), i, cluster) {
        AUTO_JSON json_t *options = is_targeted(job, cluster) ? options_for(job, cluster) : NULL;
        if (options && !json_bool(options, "doNotDeploy", false) &&
            (has_files || fleet_chart_address(&job->folder, json_at(options, "helm"))) &&
            !add_release(job, cluster, options, err))
            return false;
    }
    if (!json_array_size(job->releases))
        import_note(job->origin, EFFECT_NOTE, "targets", "it has nothing for any Cluster");
    return fleet_set_rollout(json_at(job->settings.fields, "rolloutStrategy"), job->clusters,
                             job->releases, err) ||
           err_input(err, "rolloutStrategy.%s", err->text);
}

void import_fleet_bundle(Origin *origin)
{
    const ImportFiles *files = import_files(origin);
    if (!origin->generator || !files) {
        import_note(origin, EFFECT_SKIPPED, "kind", "only the bundles of a GitRepo are translated");
        return;
    }
    CLEANUP(job_free)
    Job job = {.origin = origin,
               .repo = json_at(origin->spec, "gitRepo"),
               .labels = json_object(),
               .clusters = json_array(),
               .releases = json_array()};
    const char *file = json_str(origin->spec, "file");
    AUTO_STRLIST StrList paths = {0};
    Err err;
    if (!node_find(files->root, json_str(origin->spec, "path"), &job.folder, &err) ||
        !fleet_settings_read(&job.folder, file, &job.settings, &err) ||
        !fleet_files_list(&job.folder, file, job.settings.fields, &paths, &err)) {
        import_note(origin, EFFECT_SKIPPED, "files", "%s", err.text);
        return;
    }
    job.name = str_or(json_str(job.settings.fields, "name"), origin->name);
    if (add_releases(&job, paths.count > 0, &err))
        return;
    AUTO_FREE char *field = xstrndup(err.text, strcspn(err.text, ":"));
    fleet_settings_blame(&job.settings, field, &err);
    import_note(origin, EFFECT_SKIPPED, "files", "%s", err.text);
}
