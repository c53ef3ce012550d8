/* A GitRepo: its repository, and the Bundles in that. */
#include "render/translate/fleet/fleet.h"

#include "io/file.h"
#include "render/rancher/settings.h"
#include "source/files/trail.h"

enum { MOST_RELEASES = 20000 };

static const Harmless harmless[] = {
    {"spec.forceSyncGeneration", "use 'convoy release sync'"},
    {"spec.deleteNamespace", "Namespaces stay"},
    {"spec.disablePolling", "the repository is polled"},
    {"spec.webhookSecret", "see the GitRepository's webhook"},
    {"spec.imageScanInterval", "images are not scanned"},
    {"spec.imageScanCommit", "images are not scanned"},
    {"spec.ociRegistrySecret", "bundles are not stored"},
    {"spec.correctDrift.force", "an object opts in, with convoy.kumodo.io/replace"},
    {"spec.correctDrift.keepFailHistory", "a repair is no entry in the history"},
    {0},
};

static const json_t *make_source(Origin *origin)
{
    AUTO_FREE char *url = import_take_url(origin, origin->spec, "repo", "spec.repo");
    if (!url)
        return NULL;
    json_t *spec = json_pack("{ssss}", "url", url, "interval",
                             str_or(take_duration(origin, origin->spec, "pollingInterval"), "15s"));
    fleet_take_git_access(origin, url, spec);
    return import_make_shared(origin, SOURCE_API, "GitRepository", origin->name, spec);
}

static json_t *take_ref(Origin *origin)
{
    const char *branch = str_or(take_text(origin, origin->spec, "branch"), "master");
    const char *revision = take_text(origin, origin->spec, "revision");
    return revision ? import_git_ref(revision, "tag") : json_pack("{ss}", "branch", branch);
}

/* A key that is misspelled would select more clusters, so it is left to be reported. */
static json_t *take_targets(Origin *origin)
{
    static const char *const texts[] = {"name", "clusterName", "clusterGroup"};
    static const char *const selectors[] = {"clusterSelector", "clusterGroupSelector"};
    json_t *targets = json_array(), *given;
    size_t i;
    json_array_foreach (json_at(origin->spec, "targets"), i, given) {
        json_t *target = json_object();
        json_array_append_new(targets, target);
        for (size_t k = 0; k < COUNT(texts); k++)
            json_set_text(target, texts[k], take_text(origin, given, texts[k]));
        for (size_t k = 0; k < COUNT(selectors); k++) {
            json_t *selector = json_at(given, selectors[k]);
            if (json_is_object(selector))
                json_object_set_new(
                    target, selectors[k],
                    json_pack("{sO*sO*}", "matchLabels",
                              take_value(origin, selector, "matchLabels", JSON_OBJECT),
                              "matchExpressions",
                              take_value(origin, selector, "matchExpressions", JSON_ARRAY)));
            if (!json_object_size(selector))
                take_value(origin, given, selectors[k], JSON_OBJECT);
        }
    }
    if (!json_array_size(targets))
        json_array_append_new(targets, json_pack("{ss}", "clusterGroup", "default"));
    return targets;
}

/* [{base, options}]. Without `options`, base is a pattern to scan. */
static json_t *take_places(Origin *origin)
{
    json_t *places = json_array(), *paths = json_at(origin->spec, "paths"), *each;
    size_t i;
    json_array_foreach (json_at(origin->spec, "bundles"), i, each)
        json_array_append_new(
            places, json_pack("{ssss}", "base", str_or(take_text(origin, each, "base"), "."),
                              "options", str_or(take_text(origin, each, "options"), "")));
    bool has_bundles = json_array_size(places);
    json_array_foreach (paths, i, each) {
        if (!json_is_string(each))
            continue;
        take_item(origin, paths, i);
        if (!has_bundles)
            json_array_append_new(places, json_pack("{sO}", "base", each));
    }
    if (!json_array_size(places))
        json_array_append_new(places, json_pack("{ss}", "base", "."));
    return places;
}

/* What all its bundles share. */
static json_t *take_settings(Origin *origin)
{
    json_t *spec = origin->spec;
    return json_pack("{sssO*soss*ss*sbsbsbs{ss*ss*}}", "name", origin->name, "labels",
                     json_at(origin->object, "metadata.labels"), "targets", take_targets(origin),
                     "namespace", take_namespace(origin, spec, "targetNamespace"), "serviceAccount",
                     take_name(origin, spec, "serviceAccount"), "paused",
                     take_switch(origin, spec, "paused"), "keepResources",
                     take_switch(origin, spec, "keepResources"), "correctDrift",
                     take_switch(origin, spec, "correctDrift.enabled"), "helm", "secret",
                     take_name(origin, spec, "helmSecretName"), "pattern",
                     take_text(origin, spec, "helmRepoURLRegex"));
}

/* The bundle is named for its place, even where its file gives it another name: a file that cannot
 * be read must still be known as the same bundle, so that its Releases stay. */
static void generate(Origin *origin, const json_t *repo, const char *path, const char *file)
{
    const char *dot = strrchr(basename(file), '.');
    AUTO_FREE char *whole = xasprintf("%s/%s/%.*s", origin->name, path,
                                      dot ? (int)(dot - file) : (int)strlen(file), file);
    AUTO_FREE char *clean = fleet_clean_path(whole);
    AUTO_FREE char *name = fleet_release_name(clean ?: whole);
    import_generate(origin, json_pack("{sssss{ss}s{sssssO}}", "apiVersion", FLEET_GROUP "/v1alpha1",
                                      "kind", "Bundle", "metadata", "name", name, "spec", "path",
                                      path, "file", file, "gitRepo", repo));
}

static bool generate_all(Origin *origin, const json_t *places, json_t *repo, const char *root)
{
    AUTO_JSON json_t *found = json_object();
    size_t i, listed = 0;
    const json_t *place;
    Err err;
    json_array_foreach (places, i, place) {
        const char *base = json_text(place, "base"), *file = json_str(place, "options");
        AUTO_FREE char *field = xasprintf("spec.%s[%zu]", file ? "bundles" : "paths", i);
        AUTO_FREE char *path = fleet_clean_path(base);
        size_t before = json_object_size(found);
        if (!path)
            return import_note(origin, EFFECT_SKIPPED, field, "it has \"..\"");
        if (file)
            generate(origin, repo, path, file);
        else if (!fleet_scan(root, path, found, &err))
            return import_note(origin, EFFECT_SKIPPED, field, "%s", err.text);
        else if (json_object_size(found) == before)
            import_note(origin, EFFECT_NOTE, field, "it adds no bundle");
        listed += file != NULL;
    }
    size_t count = listed + json_object_size(found);
    if (!count)
        return import_note(origin, EFFECT_SKIPPED, "spec.paths", "they hold no bundle");
    if (count * json_array_size(json_at(repo, "clusters")) > MOST_RELEASES)
        return import_note(origin, EFFECT_SKIPPED, "spec.paths",
                           "bundles times clusters is over %d", MOST_RELEASES);
    const char *path;
    json_object_foreach (found, path, place)
        generate(origin, repo, path, "");
    return true;
}

void import_git_repo(Origin *origin)
{
    const json_t *source = make_source(origin);
    if (!source)
        return;
    bool has_targets = json_array_size(json_at(origin->spec, "targets"));
    AUTO_JSON json_t *ref = take_ref(origin);
    AUTO_JSON json_t *places = take_places(origin);
    AUTO_JSON json_t *repo = take_settings(origin);
    import_note_rest(origin, harmless);
    if (origin->skipped)
        return;
    const ImportFiles *files = import_files(origin);
    if (!files) {
        json_t *release = import_defer(origin, source, json_pack("{sO}", "ref", ref), NULL);
        /* That is when it lists the Clusters again. */
        import_set(release, "spec.syncPolicy", "interval",
                   json_incref(json_at(source, "spec.interval")));
        if (!str_eq(origin->namespace, FLEET_LOCAL))
            import_note(origin, EFFECT_NOTE, "spec.targets",
                        "they select among convoy's Clusters in this namespace");
        return;
    }
    trail_doubt();
    /* A bundle's Release deploys the commit that its settings were read from. Otherwise it could
     * sync a commit that also pauses it. */
    json_object_set_new(
        repo, "ref", files->commit ? json_pack("{ss}", "commit", files->commit) : json_incref(ref));
    json_set_text(repo, "source", json_str(source, "metadata.name"));
    Err err;
    if (!fleet_find_clusters(origin, repo, &err))
        import_fail(origin, "spec.targets", &err);
    else if (!fleet_targets_check(json_at(repo, "targets"), json_at(repo, "groups"), &err))
        import_note(origin, EFFECT_SKIPPED, "spec.targets", "%s%s",
                    has_targets ? "targets" : "without any it is the group default: targets",
                    err.text);
    else
        generate_all(origin, places, repo, files->root);
}
