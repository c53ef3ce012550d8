/* Fleet's Clusters and ClusterGroups. */
#include "render/translate/fleet/fleet.h"

#include "api/names.h"
#include "kube/selector.h"
#include "manifest/object.h"
#include "manifest/yaml/yaml.h"
#include "render/common/cluster_view.h"
#include "render/common/renderer.h"

/* The key of a Cluster's spec.metadata that holds a mapping, as YAML. */
#define TEMPLATE_VALUES "templateValues"
/* The ConfigMaps for what convoy has no kind for. */
#define GROUP_PREFIX "fleet-group."
#define LOCAL_FACTS "fleet-cluster.local"

/* Fleet shows none of the tools' own to templates. */
static json_t *without_tools(const json_t *marks)
{
    json_t *kept = json_object(), *value;
    const char *key;
    json_object_foreach ((json_t *)marks, key, value)
        if (json_is_string(value) && !str_starts(key, "kubectl.kubernetes.io/") &&
            !str_starts(key, "objectset.rio.cattle.io/") && !str_starts(key, ANNOTATION_PREFIX) &&
            !str_starts(key, "meta.helm.sh/"))
            json_object_set(kept, key, value);
    return kept;
}

/* A GitRepo may stand in another render, so it looks for this when it needs it. */
static void store(Origin *origin, const char *name, const char *field)
{
    const json_t *object = origin->object;
    AUTO_JSON json_t *kept = json_pack(
        "{s{soso}s{sO*}}", "metadata", "labels", without_tools(json_at(object, "metadata.labels")),
        "annotations", without_tools(json_at(object, "metadata.annotations")), "spec", field,
        json_at(origin->spec, field));
    AUTO_FREE char *text = json_to_text(kept);
    import_set(import_make(origin, "v1", "ConfigMap", name, NULL), "data", "object",
               json_string(text));
}

void import_fleet_cluster(Origin *origin)
{
    if (str_eq(origin->kind, "ClusterGroup")) {
        AUTO_FREE char *name = xasprintf(GROUP_PREFIX "%s", origin->name);
        store(origin, name, "selector");
        return;
    }
    if (str_eq(origin->namespace, FLEET_LOCAL)) {
        store(origin, LOCAL_FACTS, TEMPLATE_VALUES);
        return;
    }
    const char *secret = take_name(origin, origin->spec, "kubeConfigSecret");
    const char *home = take_text(origin, origin->spec, "kubeConfigSecretNamespace");
    if (!secret || (home && !str_eq(home, origin->namespace))) {
        import_note(origin, EFFECT_SKIPPED, "spec.kubeConfigSecret",
                    "convoy has no agent, and needs a kubeconfig in a Secret of this namespace");
        return;
    }
    const json_t *values = json_at(origin->spec, TEMPLATE_VALUES);
    json_t *cluster = import_make(origin, CORE_API, "Cluster", origin->name,
                                  json_pack("{sss{s{sss{s{ssss}}}}}", "connectionMode", "agentless",
                                            "agentless", "auth", "type", "kubeconfig", "kubeconfig",
                                            "secretRef", "name", secret, "key", "value"));
    AUTO_JSON json_t *annotations = without_tools(json_at(origin->object, "metadata.annotations"));
    json_object_update(json_ensure(cluster, "metadata.annotations"), annotations);
    import_set(cluster, "metadata", "labels",
               without_tools(json_at(origin->object, "metadata.labels")));
    if (json_object_size(values)) {
        AUTO_FREE char *text = json_to_text(values);
        json_set_text(json_ensure(cluster, "spec.metadata"), TEMPLATE_VALUES, text);
    }
    if (json_bool(origin->spec, "paused", false))
        import_set(cluster, "spec", "paused", json_true());
}

static bool is_selector(const json_t *selector)
{
    static const char *const operators[] = {"In", "NotIn", "Exists", "DoesNotExist"};
    size_t i;
    const json_t *part;
    json_array_foreach (json_at(selector, "matchExpressions"), i, part)
        if (!*json_text(part, "key") || !STR_IN(json_text(part, "operator"), operators))
            return false;
    return !selector || json_is_object(selector);
}

/* A group that is not known here may well exist, so it cannot be taken for empty. */
bool fleet_targets_check(const json_t *targets, const json_t *group_names, Err *err)
{
    static const char way_on[] = "import the ClusterGroups too";
    size_t i;
    const json_t *target;
    json_array_foreach (targets, i, target) {
        const char *group = json_text(target, "clusterGroup");
        if (*group && !json_has_text(group_names, group))
            return err_input(err, "[%zu].clusterGroup: there is no such group; %s", i, way_on);
        if (json_at(target, "clusterGroupSelector") && !json_array_size(group_names))
            return err_input(err, "[%zu].clusterGroupSelector: there is no group; %s", i, way_on);
        if (!is_selector(json_at(target, "clusterSelector")) ||
            !is_selector(json_at(target, "clusterGroupSelector")))
            return err_input(err, "[%zu]: a selector lacks a key or a valid operator", i);
    }
    return true;
}

/* Takes over values. */
static json_t *facts_of(const Origin *origin, const char *name, const json_t *object,
                        json_t *values)
{
    return json_pack("{sssssososo}", "name", name, "namespace", origin->namespace, "labels",
                     without_tools(json_at(object, "metadata.labels")), "annotations",
                     without_tools(json_at(object, "metadata.annotations")), "values", values);
}

/* object is NULL unless Fleet's own Cluster was imported. */
static json_t *local_facts(const Origin *origin, const json_t *object)
{
    static const char *const names[] = {"name", "management.cattle.io/cluster-name",
                                        "management.cattle.io/cluster-display-name"};
    json_t *facts =
        facts_of(origin, "local", object,
                 json_deep_copy(json_at(object, "spec." TEMPLATE_VALUES)) ?: json_object());
    for (size_t i = 0; !object && i < COUNT(names); i++)
        json_set_text(json_at(facts, "labels"), names[i], "local");
    return facts;
}

static json_t *values_of(const json_t *cluster, Err *err)
{
    const char *text = json_text(cluster, "spec.metadata." TEMPLATE_VALUES);
    AUTO_JSON json_t *typed =
        yaml_read_one("spec.metadata." TEMPLATE_VALUES, text, strlen(text), err);
    if (!typed) {
        err_wrap(err, "Cluster %s", json_text(cluster, "metadata.name"));
        return NULL;
    }
    json_t *values = json_deep_copy(json_at(cluster, "spec.metadata")) ?: json_object();
    json_object_del(values, TEMPLATE_VALUES);
    json_object_update(values, typed);
    return values;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(json_text(*(json_t *const *)left, "metadata.name"),
                  json_text(*(json_t *const *)right, "metadata.name"));
}

static json_t *list(const Origin *origin, const Resource *resource, Err *err)
{
    const Content *content = origin->import->rules->content;
    if (content && content->cluster)
        return content->cluster->list(content->cluster->context, resource, origin->namespace, err);
    err_input(err, "the Clusters cannot be listed here");
    return NULL;
}

/* As in Fleet, the cluster that manages the others is not one of them. */
static bool add_downstream(const Origin *origin, json_t *all, Err *err)
{
    AUTO_JSON json_t *listed = list(origin, &resource_clusters, err);
    size_t count = json_array_size(listed);
    AUTO_FREE const json_t **sorted = xcalloc(count + 1, sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = json_array_get(listed, i);
    qsort(sorted, count, sizeof(json_t *), by_name);
    for (size_t i = 0; i < count; i++) {
        if (str_eq(json_str(sorted[i], "spec.connectionMode"), "inCluster"))
            continue;
        json_t *values = values_of(sorted[i], err);
        if (!values)
            return false;
        json_array_append_new(
            all, facts_of(origin, json_text(sorted[i], "metadata.name"), sorted[i], values));
    }
    return listed != NULL;
}

/* Gives {groups: {NAME: object}, local: object}. Fleet makes the group "default" for its own
 * cluster. */
static json_t *read_stored(const Origin *origin, Err *err)
{
    AUTO_JSON json_t *listed = list(origin, &resource_config_maps, err);
    AUTO_JSON json_t *stored = json_pack("{s{}}", "groups");
    if (str_eq(origin->namespace, FLEET_LOCAL))
        import_set(stored, "groups", "default", json_pack("{s{s{}}}", "spec", "selector"));
    size_t i;
    const json_t *each;
    json_array_foreach (listed, i, each) {
        const char *name = json_text(each, "metadata.name"), *text = json_text(each, "data.object");
        bool is_group = str_starts(name, GROUP_PREFIX);
        if ((is_group || str_eq(name, LOCAL_FACTS)) &&
            json_object_set_new(is_group ? json_at(stored, "groups") : stored,
                                is_group ? name + strlen(GROUP_PREFIX) : "local",
                                yaml_read_one(name, text, strlen(text), err)))
            return NULL;
    }
    return listed ? TAKE(stored) : NULL;
}

bool fleet_find_clusters(const Origin *origin, json_t *repo, Err *err)
{
    AUTO_JSON json_t *stored = read_stored(origin, err);
    json_t *all = json_array(), *names = json_array(), *groups = json_at(stored, "groups");
    json_object_set_new(repo, "clusters", all);
    json_object_set_new(repo, "groups", names);
    if (!stored)
        return false;
    if (str_eq(origin->namespace, FLEET_LOCAL))
        json_array_append_new(all, local_facts(origin, json_at(stored, "local")));
    else if (!add_downstream(origin, all, err))
        return false;
    size_t i;
    const char *name;
    json_t *cluster, *group;
    json_object_foreach (groups, name, group)
        json_array_append_new(names, json_string(name));
    json_array_foreach (all, i, cluster)
        json_object_foreach (groups, name, group)
            if (selector_matches(json_at(group, "spec.selector"), json_at(cluster, "labels")))
                import_set(cluster, "groups", name,
                           without_tools(json_at(group, "metadata.labels")));
    return true;
}
