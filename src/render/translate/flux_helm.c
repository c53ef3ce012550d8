/* Flux's HelmRelease, and the HelmChart that it may name. */
#include "render/translate/flux.h"

#include "base/digest.h"
#include "base/dns.h"

#define NO_HELM_RECORD "there is no Helm release in the cluster"
#define BY_POLICY "see failurePolicy and retryBackoff"
#define BY_RULES "convoy's health rules judge every object"
#define BY_SERVER "the API server checks every object first"
#define ALWAYS_APPLIED "objects are always applied on the server's side"
#define OWNERSHIP "only what another Release has is refused"

enum { NAME_HASH_DIGITS = 12 };

static const Harmless harmless[] = {
    {"spec.waitStrategy", BY_RULES},
    {"spec.chart.metadata", "there is no HelmChart"},
    {"spec.storageNamespace", NO_HELM_RECORD},
    {"spec.persistentClient", NO_HELM_RECORD},
    {"spec.maxHistory", "see retentionPolicy"},
    {"spec.test", "a chart's tests are not run"},
    {"spec.rollback", BY_POLICY},
    {"spec.install.remediation", BY_POLICY},
    {"spec.install.strategy", BY_POLICY},
    {"spec.install.replace", NO_HELM_RECORD},
    {"spec.install.disableWaitForJobs", BY_RULES},
    {"spec.install.disableOpenAPIValidation", BY_SERVER},
    {"spec.install.disableTakeOwnership", OWNERSHIP},
    {"spec.install.serverSideApply", ALWAYS_APPLIED},
    {"spec.upgrade.remediation", BY_POLICY},
    {"spec.upgrade.strategy", BY_POLICY},
    {"spec.upgrade.cleanupOnFail", BY_POLICY},
    {"spec.upgrade.disableWaitForJobs", BY_RULES},
    {"spec.upgrade.disableOpenAPIValidation", BY_SERVER},
    {"spec.upgrade.disableTakeOwnership", OWNERSHIP},
    {"spec.upgrade.serverSideApply", ALWAYS_APPLIED},
    {"spec.upgrade.chartNameChangeStrategy", "another chart is an upgrade like any other"},
    {"spec.upgrade.force", "an object opts in, with convoy.kumodo.io/replace"},
    {"spec.uninstall.keepHistory", NO_HELM_RECORD},
    {"spec.uninstall.disableWait", "a deletion always waits"},
    {"spec.uninstall.timeout", "a deletion always waits"},
    {0},
};

static void convert_values_files(Origin *origin, json_t *chart, json_t *helm)
{
    AUTO_JSON json_t *paths = flux_take_text_list(origin, chart, "valuesFiles") ?: json_array();
    json_array_insert_new(paths, 0, json_string(take_text(origin, chart, "valuesFile")));
    json_t *optional = flux_take_true(origin, chart, "ignoreMissingValuesFiles");
    AUTO_JSON json_t *files = json_array();
    size_t i;
    json_t *path;
    json_array_foreach (paths, i, path)
        json_array_append_new(files, json_pack("{sOsO*}", "path", path, "optional", optional));
    if (json_array_size(files))
        json_object_set(helm, "defaultValuesFiles", files);
}

/* chart is the spec of a HelmChart in that namespace. */
static void convert_chart(Origin *origin, json_t *release, json_t *chart, const char *namespace,
                          const char *field)
{
    FluxSource source;
    if (!flux_take_source(origin, json_at(chart, "sourceRef"), field, namespace, &source))
        return;
    const char *name = take_text(origin, chart, "chart");
    const char *version = take_text(origin, chart, "version");
    bool on_revision = take_if(origin, chart, "reconcileStrategy", "Revision");
    take_if(origin, chart, "reconcileStrategy", "ChartVersion");
    take_text(origin, chart, "interval"); /* the source's holds */
    convert_values_files(origin, chart, import_content(release, "helm"));
    if (!name) {
        import_note(origin, EFFECT_SKIPPED, field, "it names no chart");
    } else if (str_eq(source.kind, "HelmRepository")) {
        flux_use_source(origin, release, source, field,
                        json_pack("{s{ssss*}}", "chart", "name", name, "version", version));
    } else {
        json_t *helm = import_folder(release, "helm", name, NULL);
        flux_use_files(origin, release, source, field, helm);
        json_set_text(helm, "reconcileStrategy", on_revision ? "Revision" : "ChartVersion");
    }
}

static void convert_named_chart(Origin *origin, json_t *release, FluxSource named)
{
    const Origin *found =
        import_find(origin->import, FLUX_SOURCE_GROUP, named.kind, named.namespace, named.name);
    if (!found) {
        import_note(origin, EFFECT_SKIPPED, "spec.chartRef",
                    "HelmChart %s/%s is neither beside it nor in a parent's render",
                    named.namespace, named.name);
        return;
    }
    json_t *chart = json_deep_copy(json_at(found->object, "spec")), *rest;
    json_array_append_new(origin->taken, chart);
    origin->suspended |= take_switch(origin, chart, "suspend");
    convert_chart(origin, release, chart, named.namespace, "spec.chartRef");
    const char *key;
    json_object_foreach (chart, key, rest)
        if (!json_is_null(rest) && !(json_is_object(rest) && !json_object_size(rest)))
            import_note(origin, EFFECT_MANUAL, "spec.chartRef", "%s: spec.%s is not carried over",
                        found->title, key);
}

static void convert_source(Origin *origin, json_t *release)
{
    json_t *chart = json_at(origin->spec, "chart.spec");
    FluxSource source;
    if (chart) {
        convert_chart(origin, release, chart, origin->namespace, "spec.chart.spec.sourceRef");
    } else if (!flux_take_source(origin, json_at(origin->spec, "chartRef"), "spec.chartRef",
                                 origin->namespace, &source)) {
        return;
    } else if (str_eq(source.kind, "HelmChart")) {
        convert_named_chart(origin, release, source);
    } else if (str_eq(source.kind, "OCIRepository")) {
        flux_use_source(origin, release, source, "spec.chartRef", NULL);
        json_set_text(import_content(release, "helm"), "reconcileStrategy", "Revision");
    } else {
        import_note(origin, EFFECT_SKIPPED, "spec.chartRef",
                    "it names no OCIRepository or HelmChart");
    }
}

static void convert_name(Origin *origin, json_t *helm)
{
    const char *target = take_namespace(origin, origin->spec, "targetNamespace");
    AUTO_FREE char *usual =
        xasprintf("%s%s%s", str_or(target, ""), target ? "-" : "", origin->name);
    const char *name = str_or(take_name(origin, origin->spec, "releaseName"), usual);
    char hash[65];
    sha256_hex(name, strlen(name), hash);
    AUTO_FREE char *cut = xasprintf("%.*s-%.*s", LONGEST_RELEASE_NAME - NAME_HASH_DIGITS - 1, name,
                                    NAME_HASH_DIGITS, hash);
    json_set_text(helm, "releaseName", strlen(name) <= LONGEST_RELEASE_NAME ? name : cut);
    json_set_text(helm, "releaseNamespace", str_or(target, origin->namespace));
}

/* Whether the inline values have that field too, or the list that it is in. */
static bool is_also_inline(const json_t *values, const char *path)
{
    for (;; path++) {
        AUTO_BUF Buf key = {0};
        for (; *path && !strchr(".[", *path); path++) {
            path += path[0] == '\\' && path[1];
            buf_add(&key, path, 1);
        }
        values = json_object_get(values, buf_text(&key));
        if (*path != '.' || !json_is_object(values))
            return values != NULL;
    }
}

static json_t *holder_of(Origin *origin, json_t *item)
{
    bool is_secret = str_eq(json_str(item, "kind"), "Secret");
    if (!is_dns_subdomain(json_text(item, "name")) ||
        !take_if(origin, item, "kind", is_secret ? "Secret" : "ConfigMap"))
        return NULL;
    const char *type = is_secret ? "secret" : "configMap";
    const char *path = take_text(origin, item, "targetPath");
    json_t *literal = flux_take_true(origin, item, "literal");
    return json_pack("{sss{ssss*so*ss*so*}}", "type", type, type, "name",
                     take_name(origin, item, "name"), "key", take_text(origin, item, "valuesKey"),
                     "optional", flux_take_true(origin, item, "optional"), "targetPath", path,
                     "literal", path ? literal : NULL);
}

/* Inline values come last. But Flux also merges them in before each targetPath, and then shares
 * their lists, and at first their mappings: a value that is set inside those wins. */
static void convert_values(Origin *origin, json_t *helm)
{
    AUTO_JSON json_t *holders = flux_take_list(origin, origin->spec, "valuesFrom", holder_of);
    json_t *values = take_value(origin, origin->spec, "values", JSON_OBJECT), *entry;
    AUTO_JSON json_t *early = json_array();
    AUTO_JSON json_t *late = json_array();
    size_t i;
    json_array_foreach (holders, i, entry) {
        const char *path =
            json_str(entry, "secret.targetPath") ?: json_str(entry, "configMap.targetPath");
        bool meets = path && is_also_inline(values, path);
        bool wins = meets && (strchr(path, '[') || (i == 0 && strchr(path, '.')));
        if (meets && !wins && strchr(path, '.')) {
            AUTO_FREE char *field = xasprintf("spec.valuesFrom[%zu].targetPath", i);
            import_note(origin, EFFECT_MANUAL, field,
                        "spec.values sets it too, and in Flux either may win");
        }
        json_array_append(wins ? late : early, entry);
    }
    if (json_object_size(values))
        json_array_append_new(early, json_pack("{sssO}", "type", "inline", "inline", values));
    json_array_extend(early, late);
    if (json_array_size(early))
        json_object_set(helm, "values", early);
}

static json_t *post_renderer_of(Origin *origin, json_t *item)
{
    AUTO_JSON json_t *settings = json_object();
    flux_take_patches(origin, json_at(item, "kustomize"), settings);
    return json_object_size(settings) ? json_pack("{sO}", "kustomize", settings) : NULL;
}

static void convert_post_renderers(Origin *origin, json_t *helm)
{
    AUTO_JSON json_t *all =
        flux_take_list(origin, origin->spec, "postRenderers", post_renderer_of) ?: json_array();
    json_t *metadata = flux_take_common_metadata(origin);
    if (metadata)
        json_array_append_new(all, json_pack("{s{so}}", "kustomize", "commonMetadata", metadata));
    if (json_array_size(all))
        json_object_set(helm, "postRenderers", all);
    static const char *const strategies[] = {"combined", "separate", "nohooks"};
    if (STR_IN(json_text(origin->spec, "postRenderStrategy"), strategies))
        json_set_text(helm, "postRenderStrategy",
                      take_text(origin, origin->spec, "postRenderStrategy"));
}

static const char *take_crd_policy(Origin *origin, const char *path, const char *usual)
{
    static const char *const policies[] = {"Skip", "Create", "CreateReplace"};
    return STR_IN(json_text(origin->spec, path), policies) ? take_text(origin, origin->spec, path)
                                                           : usual;
}

static void convert_crds(Origin *origin, json_t *helm)
{
    bool skips = take_switch(origin, origin->spec, "install.skipCRDs");
    const char *install = take_crd_policy(origin, "install.crds", skips ? "Skip" : "Create");
    const char *upgrade = take_crd_policy(origin, "upgrade.crds", "Skip");
    if (str_eq(install, "Skip") && !str_eq(upgrade, "Skip"))
        import_note(origin, EFFECT_MANUAL, "spec.upgrade.crds",
                    "CRDs cannot be left out of the first sync only");
    json_set_text(helm, "crds",
                  str_eq(install, "Skip")            ? "skip"
                  : str_eq(upgrade, "CreateReplace") ? "apply"
                                                     : "create");
}

/* How many of install and upgrade have that switch on. */
static int take_from_both(Origin *origin, const char *key)
{
    return take_switch(origin, json_at(origin->spec, "install"), key) +
           take_switch(origin, json_at(origin->spec, "upgrade"), key);
}

static void convert_health(Origin *origin, json_t *release)
{
    json_t *spec = origin->spec;
    const char *all = take_duration(origin, spec, "timeout");
    const char *install = take_duration(origin, spec, "install.timeout");
    const char *upgrade = take_duration(origin, spec, "upgrade.timeout");
    /* It may need what is deployed after it. */
    flux_set_health(origin, release, take_from_both(origin, "disableWait") == 0,
                    upgrade ?: install ?: all);
    const json_t *remedy = json_at(spec, "upgrade.remediation");
    if (!str_eq(json_str(spec, "upgrade.strategy.name"), "RetryOnFailure") &&
        json_bool(remedy, "remediateLastFailure", json_int(remedy, "retries", 0) > 0))
        import_set(release, "spec.failurePolicy", "rollback",
                   json_string(json_at(release, "spec.healthAssessment") ? "OnReleaseFailure"
                                                                         : "OnWaveFailure"));
}

static void convert_policy(Origin *origin, json_t *release)
{
    json_t *spec = origin->spec;
    /* An upgrade removes what the chart no longer has. */
    import_set(release, "spec.syncPolicy.prune", "orphaned", json_true());
    import_set(release, "spec.syncPolicy", "createNamespace",
               flux_take_true(origin, spec, "install.createNamespace"));
    if (!take_if(origin, spec, "driftDetection.mode", "enabled")) {
        take_if(origin, spec, "driftDetection.mode", "warn");
        take_if(origin, spec, "driftDetection.mode", "disabled");
        import_report_drift(origin, release);
    }
    flux_take_ignored_fields(origin, release, "driftDetection.ignore", "Overwrite");
    int without_hooks = take_from_both(origin, "disableHooks");
    if (without_hooks == 1)
        import_note(origin, EFFECT_MANUAL, "spec.install.disableHooks",
                    "it differs from spec.upgrade.disableHooks");
    if (without_hooks)
        import_set(release, "spec.syncPolicy", "skipHooks", json_true());
    if (str_eq(take_text(origin, spec, "uninstall.deletionPropagation"), "orphan"))
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
    import_set(release, "spec.deletionPolicy", "skipHooks",
               flux_take_true(origin, spec, "uninstall.disableHooks"));
}

void import_helm_release(Origin *origin)
{
    json_t *release = flux_release(origin), *helm = import_content(release, "helm");
    convert_source(origin, release);
    convert_name(origin, helm);
    convert_values(origin, helm);
    convert_post_renderers(origin, helm);
    convert_crds(origin, helm);
    json_object_set_new(helm,
                        take_from_both(origin, "disableSchemaValidation") ? "skipSchemaValidation"
                                                                          : "skipRemoteSchemas",
                        json_true());
    convert_health(origin, release);
    convert_policy(origin, release);
    import_note_rest(origin, harmless);
}
