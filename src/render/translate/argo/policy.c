/* An Application's syncPolicy, ignoreDifferences and finalizers. */
#include "render/translate/argo/argo.h"

#include "manifest/ignore/rules.h"

/* Argo CD's own annotation for this could replace an object's other options. */
#define KEEPS_OTHERS_FIELDS "metadata: {annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}}"

enum { MOST_HISTORY = 100, LARGEST_FACTOR = 100 };

static bool convert_option(Origin *origin, const char *option, const char *field, json_t *release)
{
    /* What convoy always does, and defaults. */
    static const char *const implied[] = {"ServerSideApply=true",
                                          "ApplyOutOfSyncOnly=true",
                                          "Validate=true",
                                          "FailOnSharedResource=true",
                                          "RespectIgnoreDifferences=true",
                                          "RespectIgnoreDifferences=false",
                                          "CreateNamespace=false",
                                          "Replace=false",
                                          "Force=false",
                                          "Prune=true",
                                          "Delete=true"};
    static const char *const without_equal[] = {"Force=true", "PrunePropagationPolicy=orphan"};
    if (!option || STR_IN(option, without_equal))
        return false;
    if (str_eq(option, "CreateNamespace=true"))
        import_set(release, "spec.syncPolicy", "createNamespace", json_true());
    else if (str_eq(option, "SkipDryRunOnMissingResource=true"))
        import_set(release, "spec.syncPolicy", "waitForKinds", json_true());
    else if (str_eq(option, "ClientSideApplyMigration=false"))
        json_object_set_new(release, "mutations",
                            json_pack("[{sss{}s[s]}]", "type", "strategicMergePatch", "target",
                                      "inline", KEEPS_OTHERS_FIELDS));
    else if (str_eq(option, "Prune=false") || str_eq(option, "Prune=confirm"))
        json_object_del(json_at(release, "spec.syncPolicy"), "prune");
    else if (str_eq(option, "Delete=false") || str_eq(option, "Delete=confirm"))
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
    else if (!STR_IN(option, implied))
        import_note(origin, EFFECT_NOTE, field, "left out: convoy has one way to apply and prune");
    return true;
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

/* A regular expression for a name, in which * stands for any text. NULL matches all. */
static json_t *pattern_of(const char *glob)
{
    if (!glob || str_eq(glob, "*"))
        return NULL;
    AUTO_BUF Buf pattern = {0};
    for (; *glob; glob++)
        buf_addf(&pattern, "%s%c",
                 *glob == '*'                 ? "."
                 : strchr(".+()|^$\\", *glob) ? "\\"
                                              : "",
                 *glob);
    return json_string(buf_text(&pattern));
}

static json_t *ignore_rule(Origin *origin, json_t *entry, bool respected)
{
    static const char *const lists[] = {"jsonPointers", "jqPathExpressions",
                                        "managedFieldsManagers"};
    json_t *target = json_pack("{so*so*so*so*}", "group",
                               pattern_of(take_text(origin, entry, "group") ?: "core"), "kind",
                               pattern_of(take_text(origin, entry, "kind")), "name",
                               pattern_of(take_text(origin, entry, "name")), "namespace",
                               pattern_of(take_text(origin, entry, "namespace")));
    json_t *rule =
        json_pack("{soss}", "target", target, "onSync", respected ? "Keep" : "Overwrite");
    for (size_t i = 0; i < COUNT(lists); i++)
        if (json_array_size(json_at(entry, lists[i])))
            json_object_set(rule, lists[i], take_value(origin, entry, lists[i], JSON_ARRAY));
    return rule;
}

static void convert_ignored(Origin *origin, bool respected, json_t *release)
{
    AUTO_JSON json_t *rules = json_array();
    size_t i;
    json_t *entry;
    json_array_foreach (json_at(origin->spec, "ignoreDifferences"), i, entry) {
        bool has_kind = *json_text(entry, "kind");
        AUTO_JSON json_t *one = json_pack("[o]", ignore_rule(origin, entry, respected));
        AUTO_FREE char *field = xasprintf("spec.ignoreDifferences[%zu]", i);
        Err err;
        /* Without a kind or a path it ignores nothing. */
        if (!has_kind || json_object_size(json_array_get(one, 0)) == 2)
            continue;
        if (ignore_rules_check(one, &err))
            json_array_extend(rules, one);
        else
            import_note(origin, EFFECT_MANUAL, field, "%s", err.text);
    }
    if (json_array_size(rules))
        import_set(release, "spec.syncPolicy", "ignoreDifferences", TAKE(rules));
}

static void convert_namespace_metadata(Origin *origin, json_t *policy, json_t *release)
{
    static const char *const parts[] = {"labels", "annotations"};
    json_t *metadata = json_at(policy, "managedNamespaceMetadata");
    for (size_t i = 0; i < COUNT(parts); i++) {
        bool is_text = true;
        const char *key;
        json_t *value;
        json_object_foreach (json_at(metadata, parts[i]), key, value)
            is_text &= json_is_string(value);
        if (!is_text)
            import_note(origin, EFFECT_MANUAL, "spec.syncPolicy.managedNamespaceMetadata",
                        "its %s must be strings", parts[i]);
        else
            import_set(release, "spec.syncPolicy.namespaceMetadata", parts[i],
                       json_incref(take_value(origin, metadata, parts[i], JSON_OBJECT)));
    }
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

static void convert_automation(Origin *origin, json_t *automated, json_t *release)
{
    bool automatic = json_is_object(automated) && json_bool(automated, "enabled", true);
    take_switch(origin, automated, "enabled");
    take_value(origin, automated, "allowEmpty", JSON_FALSE);
    if (!take_switch(origin, automated, "selfHeal") && automatic)
        import_report_drift(origin, release);
    if (!automatic)
        import_set(release, "spec.syncPolicy", "automatic", json_false());
    if (automatic && take_switch(origin, automated, "prune"))
        import_set(release, "spec.syncPolicy.prune", "orphaned", json_true());
}

void argo_policy(Origin *origin, json_t *release)
{
    json_t *policy = json_at(origin->spec, "syncPolicy"), *options = json_at(policy, "syncOptions");
    convert_automation(origin, json_at(policy, "automated"), release);
    if (!deletes_its_objects(origin->object))
        import_set(release, "spec.deletionPolicy", "keepWorkloads", json_true());
    convert_ignored(origin, json_has_text(options, "RespectIgnoreDifferences=true"), release);
    if (json_has_text(options, "CreateNamespace=true"))
        convert_namespace_metadata(origin, policy, release);
    for (size_t i = 0; i < json_array_size(options); i++) {
        AUTO_FREE char *field = xasprintf("spec.syncPolicy.syncOptions[%zu]", i);
        if (convert_option(origin, json_string_value(json_array_get(options, i)), field, release))
            take_item(origin, options, i);
    }
    convert_retry(origin, json_at(policy, "retry"), release);

    int64_t history = json_int(origin->spec, "revisionHistoryLimit", 0);
    if (history >= 1 && history <= MOST_HISTORY)
        import_set(
            release, "spec.retentionPolicy", "keepHistory",
            json_incref(take_value(origin, origin->spec, "revisionHistoryLimit", JSON_INTEGER)));
    origin->suspended =
        str_eq(json_annotation(origin->object, "argocd.argoproj.io/skip-reconcile"), "true");
}
