/* What Flux's Kustomization and HelmRelease have in common. */
#include "render/translate/flux.h"

#include "health/custom.h"

static json_t *dependency_of(Origin *origin, json_t *item)
{
    const char *name = take_name(origin, item, "name");
    if (!name)
        return NULL;
    AUTO_FREE char *release = import_release_name(origin->kind, name);
    return json_pack("{ssss*}", "name", release, "namespace",
                     take_namespace(origin, item, "namespace"));
}

static void use_cluster(Origin *origin, json_t *release)
{
    if (!json_at(origin->spec, "kubeConfig")) {
        import_use_local_cluster(origin, release);
        return;
    }
    const char *secret = take_name(origin, origin->spec, "kubeConfig.secretRef.name");
    const char *key = take_text(origin, origin->spec, "kubeConfig.secretRef.key");
    if (secret)
        import_use_remote_cluster(origin, release, secret, secret, key);
    else
        import_note(origin, EFFECT_SKIPPED, "spec.kubeConfig", "it names no Secret");
}

/* A parent has filled its variables in, and so has Flux in what a cluster holds. */
static void check_variables(Origin *origin)
{
    if (origin->import->rules->parent || json_at(origin->object, "metadata.uid"))
        return;
    AUTO_JSON json_t *spec = json_copy(origin->spec);
    if (json_at(spec, "postBuild"))
        json_object_del(spec, "patches");
    AUTO_FREE char *text = json_to_text(spec);
    if (str_contains(text, "${"))
        import_note(origin, EFFECT_MANUAL, "spec",
                    "it holds ${...}, which Flux may have replaced; import its parent instead");
}

json_t *flux_release(Origin *origin)
{
    check_variables(origin);
    AUTO_FREE char *name = import_release_name(origin->kind, origin->name);
    json_t *spec = origin->spec, *release = import_release(origin, "Release", name);
    use_cluster(origin, release);
    /* Flux deletes nothing of an app that is removed while it is suspended. */
    if (take_switch(origin, spec, "suspend")) {
        origin->suspended = true;
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
    }
    json_set_text(json_at(release, "spec"), "serviceAccountName",
                  take_name(origin, spec, "serviceAccountName"));
    json_set_text(json_at(release, "spec.syncPolicy"), "interval",
                  take_duration(origin, spec, "interval"));
    import_set(release, "spec", "dependsOn",
               flux_take_list(origin, spec, "dependsOn", dependency_of));
    /* In Flux any app may depend on any other. */
    import_set(release, "spec", "allowedNamespaces", json_pack("[s]", "*"));
    return release;
}

static json_t *health_rule_of(Origin *origin, json_t *item)
{
    static const char *const keys[] = {"apiVersion", "kind",   "current",
                                       "inProgress", "failed", NULL};
    return *json_text(item, "apiVersion") && *json_text(item, "current")
               ? flux_take_texts(origin, item, keys)
               : NULL;
}

void flux_set_health(Origin *origin, json_t *release, bool waits, const char *deadline)
{
    AUTO_JSON json_t *rules =
        flux_take_list(origin, origin->spec, "healthCheckExprs", health_rule_of);
    if (!waits) {
        json_object_del(json_at(release, "spec"), "healthAssessment");
        return;
    }
    Err err;
    if (rules && !health_exprs_check(rules, &err))
        import_note(origin, EFFECT_SKIPPED, "spec.healthCheckExprs", "%s", err.text);
    import_set(release, "spec.healthAssessment", "healthCheckExprs", TAKE(rules));
    json_set_text(json_at(release, "spec.healthAssessment"), "deadline", deadline);
}

static json_t *ignore_rule_of(Origin *origin, json_t *item)
{
    json_t *paths = flux_take_text_list(origin, item, "paths");
    return paths ? json_pack("{soso*}", "jsonPointers", paths, "target",
                             flux_take_target(origin, item))
                 : NULL;
}

void flux_take_ignored_fields(Origin *origin, json_t *release, const char *path,
                              const char *on_sync)
{
    json_t *rules = flux_take_list(origin, origin->spec, path, ignore_rule_of), *rule;
    size_t i;
    json_array_foreach (rules, i, rule)
        json_set_text(rule, "onSync", on_sync);
    import_set(release, "spec.syncPolicy", "ignoreDifferences", rules);
}
