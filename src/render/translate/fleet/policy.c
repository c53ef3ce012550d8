/* The options of a bundle that say how it is deployed, and not what. */
#include "render/translate/fleet/fleet.h"

#include "base/dns.h"
#include "base/regex.h"
#include "render/rancher/settings.h"

enum { MOST_ENTRIES = 256 };

static bool add_dependency(const json_t *given, json_t *all, Err *err)
{
    const json_t *states = json_at(given, "acceptedStates");
    const char *name = json_text(given, "name");
    if (json_array_size(states) > (json_has_text(states, "Ready") ? 1 : 0))
        return err_input(err, "acceptedStates: only Ready can be waited for");
    if (!*name && !json_at(given, "selector"))
        return true;
    json_t *selector = json_deep_copy(json_at(given, "selector")) ?: json_object();
    json_array_append_new(all, json_pack("{so}", "selector", selector));
    if (*name)
        json_set_text(json_ensure(selector, "matchLabels"), FLEET_GROUP "/bundle-name", name);
    AUTO_JSON json_t *as_target = json_pack("[{sO}]", "clusterSelector", selector);
    if (!fleet_targets_check(as_target, NULL, err))
        return err_input(err, "selector: it lacks a key or a valid operator");
    return !*name || is_dns_subdomain(name) || err_input(err, "name: not the name of a bundle");
}

static bool add_values_from(const json_t *given, const char *namespace, json_t *all, Err *err)
{
    static const char *const types[][2] = {{"configMapKeyRef", "configMap"},
                                           {"secretKeyRef", "secret"}};
    for (size_t i = 0; i < COUNT(types); i++) {
        const json_t *ref = json_at(given, types[i][0]);
        const char *home = str_or(json_str(ref, "namespace"), namespace);
        const char *key = str_or(json_str(ref, "key"), "values.yaml");
        bool is_key = false;
        if (!ref)
            continue;
        if (!regex_search("^[-._a-zA-Z0-9]{1,253}\\z", key, strlen(key), &is_key, err) || !is_key ||
            !is_dns_subdomain(json_text(ref, "name")) || !is_dns_label(home))
            return err_input(err, "%s: its name, namespace or key is not valid", types[i][0]);
        json_array_append_new(all, json_pack("{sss{ssssss}}", "type", types[i][1], types[i][1],
                                             "name", json_text(ref, "name"), "key", key,
                                             "clusterNamespace", home));
    }
    return true;
}

/* A pattern for just that text, or NULL for none. */
static json_t *literal(const char *text, size_t len)
{
    AUTO_BUF Buf pattern = {0};
    for (size_t i = 0; i < len; i++)
        buf_addf(&pattern, "%s%c", strchr("\\^$.|?*+()[]{}", text[i]) ? "\\" : "", text[i]);
    return len ? json_string(buf_text(&pattern)) : NULL;
}

/* Takes over name and pointers. */
static void add_rule(const json_t *patch, json_t *name, json_t *pointers, json_t *all)
{
    const char *api = json_text(patch, "apiVersion"), *slash = strchr(api, '/');
    const char *kind = json_text(patch, "kind"), *namespace = json_text(patch, "namespace");
    json_t *group = slash ? literal(api, (size_t)(slash - api)) : *api ? json_string("core") : NULL;
    json_array_append_new(all, json_pack("{s{so*so*so*so*}soss}", "target", "group", group, "kind",
                                         literal(kind, strlen(kind)), "namespace",
                                         literal(namespace, strlen(namespace)), "name", name,
                                         "jsonPointers", pointers, "onSync", "Overwrite"));
}

/* Fleet patches both sides before it compares them, so any write hides the path. */
static bool add_compare_patch(const json_t *patch, json_t *all, Err *err)
{
    static const char *const writes[] = {"remove", "add", "replace"};
    const char *name = json_text(patch, "name");
    AUTO_JSON json_t *pointers = json_array();
    size_t i;
    json_t *each;
    json_array_foreach (json_at(patch, "jsonPointers"), i, each)
        if (str_starts(json_string_value(each), "/"))
            json_array_append(pointers, each);
    json_array_foreach (json_at(patch, "operations"), i, each) {
        const char *op = json_text(each, "op");
        /* Only here is the name a pattern. */
        if (str_eq(op, "ignore") && !regex_validate(name, err))
            return err_input(err, "name: not a regular expression");
        if (str_eq(op, "ignore"))
            add_rule(patch, json_sprintf(".*(?:%s).*", name), json_pack("[s]", ""), all);
        else if (!STR_IN(op, writes))
            return err_input(err, "operations[%zu].op: not remove, add, replace or ignore", i);
        else if (str_starts(json_str(each, "path"), "/"))
            json_array_append(pointers, json_at(each, "path"));
    }
    if (json_array_size(pointers))
        add_rule(patch, literal(name, strlen(name)), json_incref(pointers), all);
    return true;
}

static bool set_list(json_t *release, const char *path, const char *key, json_t *list,
                     const char *field, Err *err)
{
    if (json_array_size(list))
        import_set(release, path, key, json_incref(list));
    return json_array_size(list) <= MOST_ENTRIES ||
           err_input(err, "%s: over %d entries", field, MOST_ENTRIES);
}

static bool set_lists(const json_t *options, json_t *release, Err *err)
{
    AUTO_JSON json_t *dependencies = json_array();
    AUTO_JSON json_t *values = json_array();
    AUTO_JSON json_t *rules = json_array();
    size_t i;
    const json_t *each;
    json_array_foreach (json_at(options, "dependsOn"), i, each)
        if (!add_dependency(each, dependencies, err))
            return err_input(err, "dependsOn[%zu].%s", i, err->text);
    json_array_foreach (json_at(options, "helm.valuesFrom"), i, each)
        if (!add_values_from(each, fleet_namespace(options, "default"), values, err))
            return err_input(err, "helm.valuesFrom[%zu].%s", i, err->text);
    json_array_foreach (json_at(options, "diff.comparePatches"), i, each)
        if (!add_compare_patch(each, rules, err))
            return err_input(err, "diff.comparePatches[%zu].%s", i, err->text);
    return set_list(release, "spec", "dependsOn", dependencies, "dependsOn", err) &&
           set_list(release, "spec.content.fleetBundle", "values", values, "helm.valuesFrom",
                    err) &&
           set_list(release, "spec.syncPolicy", "ignoreDifferences", rules, "diff", err);
}

static void set_if(const json_t *options, const char *field, json_t *release, const char *path,
                   const char *key)
{
    if (json_bool(options, field, false))
        import_set(release, path, key, json_true());
}

bool fleet_set_policy(Origin *origin, const json_t *options, json_t *release, Err *err)
{
    const char *account = json_text(options, "serviceAccount");
    if (json_array_size(json_at(options, "downstreamResources")))
        return err_input(err, "downstreamResources: convoy copies nothing between clusters");
    if (*account && !is_dns_subdomain(account))
        return err_input(err, "serviceAccount: not a valid name");
    json_set_text(json_at(release, "spec"), "serviceAccountName", account);
    json_t *policy = json_at(release, "spec.syncPolicy");
    json_object_set_new(policy, "createNamespace",
                        json_boolean(json_bool(options, "createNamespace", true)));
    import_set(policy, "prune", "orphaned", json_true());
    set_if(options, "deleteCRDResources", policy, "prune", "includeCRDs");
    set_if(options, "keepResources", release, "spec.deletionPolicy", "keepWorkloads");
    set_if(options, "paused", release, "spec", "paused");
    import_set(policy, "namespaceMetadata", "labels",
               json_incref(json_at(options, "namespaceLabels")));
    import_set(policy, "namespaceMetadata", "annotations",
               json_incref(json_at(options, "namespaceAnnotations")));
    if (!json_bool(options, "correctDrift.enabled", false))
        import_report_drift(origin, release);
    int64_t timeout = json_int(options, "helm.timeoutSeconds", 0);
    if (timeout > 0)
        json_object_set_new(policy, "timeout", json_sprintf("%ds", (int)MIN(timeout, 999999)));
    if (json_bool(options, "helm.atomic", false))
        import_set(release, "spec.failurePolicy", "rollback", json_string("OnWaveFailure"));
    else /* Fleet tries again for ever. */
        json_object_set_new(policy, "retryBackoff", json_object());
    if (json_bool(options, "helm.force", false) && !json_find(origin->notes, "field", "helm.force"))
        import_note(origin, EFFECT_NOTE, "helm.force",
                    "left out: an object opts in, with convoy.kumodo.io/replace");
    return set_lists(options, release, err);
}
