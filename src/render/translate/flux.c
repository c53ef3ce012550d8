/* Flux's Kustomization and HelmRelease. */
#include "render/translate/work.h"

#include "base/dns.h"

enum { DEEPEST_DEPENDENCY = 64, WAVE_SOUGHT = -1 };

#define ALL_ARE_ASSESSED "convoy's health rules judge every object"
#define NO_HELM_RECORD "there is no Helm release in the cluster"
#define BY_POLICY "see failurePolicy and retryBackoff"
#define ONE_DEADLINE "healthAssessment.deadline is for all"

static const Harmless harmless[] = {
    {"spec.wait", ALL_ARE_ASSESSED},
    {"spec.healthChecks", ALL_ARE_ASSESSED},
    {"spec.healthCheckExprs", "write a HealthRuleSet"},
    {"spec.waitStrategy", ALL_ARE_ASSESSED},
    {"spec.force", "an object opts in, with convoy.kumodo.io/replace"},
    {"spec.chart.spec.interval", "the source's interval holds"},
    {"spec.chart.metadata", "there is no HelmChart"},
    {"spec.storageNamespace", NO_HELM_RECORD},
    {"spec.persistentClient", NO_HELM_RECORD},
    {"spec.maxHistory", "see retentionPolicy"},
    {"spec.test", "a chart's tests are not run"},
    {"spec.rollback", BY_POLICY},
    {"spec.install.remediation", BY_POLICY},
    {"spec.install.strategy", BY_POLICY},
    {"spec.install.replace", NO_HELM_RECORD},
    {"spec.install.timeout", ONE_DEADLINE},
    {"spec.install.disableWait", ALL_ARE_ASSESSED},
    {"spec.upgrade.remediation", BY_POLICY},
    {"spec.upgrade.strategy", BY_POLICY},
    {"spec.upgrade.cleanupOnFail", BY_POLICY},
    {"spec.upgrade.timeout", ONE_DEADLINE},
    {"spec.upgrade.disableWait", ALL_ARE_ASSESSED},
    {"spec.upgrade.force", "an object opts in, with convoy.kumodo.io/replace"},
    {"spec.uninstall.keepHistory", NO_HELM_RECORD},
    {"spec.uninstall.disableWait", "a deletion always waits"},
    {"spec.uninstall.timeout", "a deletion always waits"},
    {0},
};

static Origin *dependency_of(const Origin *origin, const json_t *entry)
{
    return import_find(origin->import, origin->group, origin->kind,
                       str_or(json_str(entry, "namespace"), origin->namespace),
                       json_text(entry, "name"));
}

/* How many lie below it, at most. An entry that closes a loop does not count. */
static int depth_of(Origin *origin, int nesting)
{
    if (origin->wave == 0 && nesting < DEEPEST_DEPENDENCY) {
        origin->wave = WAVE_SOUGHT;
        int depth = 0;
        size_t i;
        const json_t *entry;
        json_array_foreach (json_at(origin->object, "spec.dependsOn"), i, entry) {
            Origin *other = dependency_of(origin, entry);
            int below = other ? depth_of(other, nesting + 1) : -1;
            depth = MAX(depth, below + 1);
        }
        origin->wave = depth + 1;
    }
    return origin->wave > 0 ? origin->wave - 1 : -1;
}

/* Waves order the Releases of one Cluster only. */
static bool shares_cluster(const Origin *origin, const Origin *other)
{
    const json_t *own = json_at(origin->object, "spec.kubeConfig");
    const json_t *theirs = json_at(other->object, "spec.kubeConfig");
    bool beside = str_eq(origin->namespace, other->namespace);
    return own || theirs ? beside && json_equal(own, theirs)
                         : beside || origin->import->rules->cluster_name;
}

static void convert_dependencies(Origin *origin, json_t *release)
{
    int depth = depth_of(origin, 0);
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(origin->spec, "dependsOn"), i, entry) {
        const Origin *other = dependency_of(origin, entry);
        take_text(origin, entry, "name");
        take_text(origin, entry, "namespace");
        AUTO_FREE char *field = xasprintf("spec.dependsOn[%zu]", i);
        if (!other)
            import_note(origin, EFFECT_MANUAL, field, "it is not in the input");
        else if (other->wave <= 0 || other->wave > depth)
            import_note(origin, EFFECT_MANUAL, field, "it is part of a loop, or too deep");
        else if (!shares_cluster(origin, other))
            import_note(origin, EFFECT_MANUAL, field,
                        "it has another Cluster; --cluster-ref gives all namespaces one");
        else
            *ARRAY_PUSH(origin->needs, origin->need_count) = other;
    }
    if (depth <= 0)
        return;
    import_set(release, "spec.syncPolicy", "waveStrategy",
               json_pack("{siss}", "wave", depth, "strategy", "waitForHealthy"));
    import_note(origin, EFFECT_NOTE, "spec.dependsOn",
                "it is wave %d, which waits for every lower wave of its Cluster", depth);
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
        import_use_remote_cluster(origin, release, secret, secret, str_or(key, "value"));
    else
        import_note(origin, EFFECT_SKIPPED, "spec.kubeConfig", "it names no Secret");
}

/* What both kinds have. */
static json_t *start_release(Origin *origin, const Origin *source, json_t *details)
{
    AUTO_FREE char *name = import_release_name(origin->kind, origin->name);
    json_t *spec = origin->spec, *release = import_release(origin, "Release", name);
    import_use_source(release, json_array_get(source->made, 0), details);
    use_cluster(origin, release);
    origin->suspended |= take_switch(origin, spec, "suspend");
    json_set_text(json_at(release, "spec"), "serviceAccountName",
                  take_name(origin, spec, "serviceAccountName"));
    json_set_text(json_at(release, "spec.syncPolicy"), "interval",
                  take_duration(origin, spec, "interval"));
    json_set_text(json_at(release, "spec.healthAssessment"), "deadline",
                  take_duration(origin, spec, "timeout"));
    convert_dependencies(origin, release);

    /* What the cluster holds has had its variables put in. */
    AUTO_FREE char *text = json_to_text(json_at(origin->object, "spec"));
    if (!json_at(origin->object, "metadata.uid") && str_contains(text, "${"))
        import_note(origin, EFFECT_MANUAL, "spec",
                    "it holds ${...}, which Flux may have replaced; import it from the cluster");
    return release;
}

static void convert_folder(Origin *origin, const Origin *source, json_t *release)
{
    const char *path = take_text(origin, origin->spec, "path");
    const char *namespace = take_namespace(origin, origin->spec, "targetNamespace");
    AUTO_JSON json_t *folder =
        import_look(origin, json_text(json_array_get(source->made, 0), "spec.url"), path);
    bool is_plain = str_eq(import_folder_type(folder), "manifests");
    import_folder(release, is_plain ? "manifests" : "kustomize", path, namespace);
    if (!folder)
        import_note(origin, EFFECT_NOTE, "spec.path",
                    "without a kustomization.yaml there, make the content's type manifests");
    if (is_plain && json_bool(folder, "nested", false))
        import_note(origin, EFFECT_MANUAL, "spec.path",
                    "a kustomization in a subfolder would be read as plain manifests");
    if (namespace)
        import_note(origin, EFFECT_MANUAL, "spec.targetNamespace",
                    "it now holds only for objects that name no namespace");
}

void import_kustomization(Origin *origin)
{
    json_t *spec = origin->spec;
    const Origin *source = import_flux_source(origin, json_at(spec, "sourceRef"), "spec.sourceRef");
    if (source && !source->details)
        import_note(origin, EFFECT_SKIPPED, "spec.sourceRef", "it holds only charts");
    if (!source || origin->skipped)
        return;
    json_t *release = start_release(origin, source, json_deep_copy(source->details));
    convert_folder(origin, source, release);
    import_patches(origin, json_at(spec, "patches"), release);
    bool prunes = take_switch(origin, spec, "prune");
    if (prunes)
        import_set(release, "spec.syncPolicy.prune", "orphaned", json_true());
    const char *deletion = str_or(take_text(origin, spec, "deletionPolicy"), "MirrorPrune");
    if (!str_eq(deletion, "Delete") && !str_eq(deletion, "WaitForTermination") &&
        !(prunes && str_eq(deletion, "MirrorPrune")))
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
    const char *retry = take_duration(origin, spec, "retryInterval");
    if (retry)
        import_set(release, "spec.syncPolicy", "retryBackoff",
                   json_pack("{ssss}", "initial", retry, "max", retry));
    take_value(origin, spec, "force", JSON_FALSE);
    import_note_rest(origin, harmless);
}

static json_t *start_chart(Origin *origin)
{
    json_t *chart = json_at(origin->spec, "chart.spec");
    const char *field = chart ? "spec.chart.spec.sourceRef" : "spec.chartRef";
    const Origin *source = import_flux_source(
        origin, chart ? json_at(chart, "sourceRef") : json_at(origin->spec, "chartRef"), field);
    const char *name = take_text(origin, chart, "chart"),
               *version = take_text(origin, chart, "version");
    if (source && (chart ? !name : !str_eq(source->kind, "OCIRepository")))
        import_note(origin, EFFECT_SKIPPED, field, "it names no chart");
    if (!source || origin->skipped)
        return NULL;
    bool on_revision = take_if(origin, chart, "reconcileStrategy", "Revision");
    take_if(origin, chart, "reconcileStrategy", "ChartVersion");
    json_t *release =
        start_release(origin, source,
                      json_deep_copy(source->details)
                          ?: json_pack("{s{ssss*}}", "chart", "name", name, "version", version));
    if (!str_eq(source->kind, "GitRepository"))
        return release;
    import_folder(release, "helm", name, NULL);
    if (!on_revision)
        import_note(origin, EFFECT_MANUAL, "spec.chart.spec.reconcileStrategy",
                    "every change to the chart is deployed, not only a new version");
    return release;
}

static void convert_values(Origin *origin, json_t *release)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(origin->spec, "valuesFrom"), i, entry) {
        bool is_secret = str_eq(json_str(entry, "kind"), "Secret");
        if (!str_empty(json_str(entry, "targetPath")) ||
            !is_dns_subdomain(json_text(entry, "name")) ||
            !take_if(origin, entry, "kind", is_secret ? "Secret" : "ConfigMap"))
            continue;
        import_add_values(release, is_secret ? "secret" : "configMap",
                          json_pack("{ssss*so*}", "name", take_name(origin, entry, "name"), "key",
                                    take_text(origin, entry, "valuesKey"), "optional",
                                    take_switch(origin, entry, "optional") ? json_true() : NULL));
    }
    json_t *values = take_value(origin, origin->spec, "values", JSON_OBJECT);
    if (json_object_size(values))
        import_add_values(release, "inline", json_incref(values));
}

static void convert_helm_policy(Origin *origin, json_t *release)
{
    json_t *spec = origin->spec;
    /* An upgrade removes what the chart no longer has. */
    import_set(release, "spec.syncPolicy.prune", "orphaned", json_true());
    if (take_switch(origin, spec, "install.createNamespace"))
        import_set(release, "spec.syncPolicy", "createNamespace", json_true());
    if (!take_if(origin, spec, "driftDetection.mode", "enabled")) {
        take_text(origin, spec, "driftDetection.mode");
        import_note_drift(origin, "spec.driftDetection.mode");
    }
    const json_t *remedy = json_at(spec, "upgrade.remediation");
    if (json_bool(remedy, "remediateLastFailure", json_int(remedy, "retries", 0) > 0))
        import_set(release, "spec.failurePolicy", "rollback", json_string("OnReleaseFailure"));
    if (str_eq(take_text(origin, spec, "uninstall.deletionPropagation"), "orphan"))
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
    if (take_switch(origin, spec, "uninstall.disableHooks"))
        import_set(release, "spec.deletionPolicy", "skipHooks", json_true());
    static const char *const crd_fields[] = {"install.crds", "upgrade.crds"};
    for (size_t i = 0; i < COUNT(crd_fields); i++)
        if (!take_if(origin, spec, crd_fields[i], "CreateReplace"))
            take_if(origin, spec, crd_fields[i], "Create");
    if (!str_eq(json_str(origin->object, "spec.upgrade.crds"), "CreateReplace"))
        import_note(origin, EFFECT_NOTE, "spec.upgrade.crds",
                    "a chart's CRDs are now upgraded too");
}

void import_helm_release(Origin *origin)
{
    json_t *release = start_chart(origin), *renderer;
    if (!release)
        return;
    json_t *helm = import_content(release, "helm");
    const char *target = take_namespace(origin, origin->spec, "targetNamespace");
    AUTO_FREE char *usual =
        xasprintf("%s%s%s", str_or(target, ""), target ? "-" : "", origin->name);
    const char *name = str_or(take_name(origin, origin->spec, "releaseName"), usual);
    json_set_text(helm, "releaseNamespace", str_or(target, origin->namespace));
    if (strlen(name) <= LONGEST_RELEASE_NAME)
        json_set_text(helm, "releaseName", name);
    else
        import_note(origin, EFFECT_MANUAL, "spec.releaseName",
                    "set it to the name that Flux cut it to");
    convert_values(origin, release);
    size_t i;
    json_array_foreach (json_at(origin->spec, "postRenderers"), i, renderer)
        import_patches(origin, json_at(renderer, "kustomize.patches"), release);
    convert_helm_policy(origin, release);
    import_note_rest(origin, harmless);
}
