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

static bool is_beside(const Origin *other, const Origin *origin, const char *kind)
{
    return str_eq(other->group, FLEET_GROUP) && str_eq(other->kind, kind) &&
           str_eq(other->namespace, origin->namespace);
}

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

void import_fleet_cluster(Origin *origin)
{
    if (str_eq(origin->namespace, FLEET_LOCAL))
        return;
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

json_t *fleet_references(const Origin *origin)
{
    json_t *references = json_array();
    for (size_t i = 0; i < origin->import->count; i++) {
        const Origin *other = origin->import->origins[i];
        if (!is_beside(other, origin, "ClusterGroup") &&
            !(is_beside(other, origin, "Cluster") && str_eq(origin->namespace, FLEET_LOCAL)))
            continue;
        const json_t *object = other->object;
        json_array_append_new(
            references,
            json_pack("{sssss{sssssoso}s{sO*sO*}}", "apiVersion", json_text(object, "apiVersion"),
                      "kind", other->kind, "metadata", "name", other->name, "namespace",
                      other->namespace, "labels", without_tools(json_at(object, "metadata.labels")),
                      "annotations", without_tools(json_at(object, "metadata.annotations")), "spec",
                      "selector", json_at(object, "spec.selector"), TEMPLATE_VALUES,
                      json_at(object, "spec." TEMPLATE_VALUES)));
    }
    return references;
}

/* By name. Fleet makes the group "default" for its own cluster. */
static json_t *groups_of(const Origin *origin)
{
    json_t *groups = json_object();
    if (str_eq(origin->namespace, FLEET_LOCAL))
        json_object_set_new(groups, "default", json_pack("{s{s{}}}", "spec", "selector"));
    for (size_t i = 0; i < origin->import->count; i++) {
        const Origin *other = origin->import->origins[i];
        if (is_beside(other, origin, "ClusterGroup"))
            json_object_set(groups, other->name, (json_t *)other->object);
    }
    return groups;
}

json_t *fleet_group_names(const Origin *origin)
{
    AUTO_JSON json_t *groups = groups_of(origin);
    json_t *names = json_array();
    const char *name;
    const json_t *unused;
    json_object_foreach (groups, name, unused)
        json_array_append_new(names, json_string(name));
    return names;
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
    static const char way_on[] = "import the ClusterGroups together with the GitRepo";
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

static json_t *local_facts(const Origin *origin)
{
    static const char *const names[] = {"name", "management.cattle.io/cluster-name",
                                        "management.cattle.io/cluster-display-name"};
    const Origin *given = import_find(origin->import, FLEET_GROUP, "Cluster", FLEET_LOCAL, "local");
    const json_t *object = given ? given->object : NULL;
    json_t *facts =
        facts_of(origin, "local", object,
                 json_deep_copy(json_at(object, "spec." TEMPLATE_VALUES)) ?: json_object());
    for (size_t i = 0; !given && i < COUNT(names); i++)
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

/* As in Fleet, the cluster that manages the others is not one of them. */
static bool add_downstream(const Origin *origin, json_t *all, Err *err)
{
    const Content *content = origin->import->rules->content;
    if (!content || !content->cluster)
        return err_input(err, "the Clusters cannot be listed here");
    AUTO_JSON json_t *listed = content->cluster->list(content->cluster->context, &resource_clusters,
                                                      origin->namespace, err);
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

json_t *fleet_clusters(const Origin *origin, Err *err)
{
    AUTO_JSON json_t *all = json_array();
    AUTO_JSON json_t *groups = groups_of(origin);
    if (str_eq(origin->namespace, FLEET_LOCAL))
        json_array_append_new(all, local_facts(origin));
    else if (!add_downstream(origin, all, err))
        return NULL;
    size_t i;
    const char *name;
    json_t *cluster, *group;
    json_array_foreach (all, i, cluster)
        json_object_foreach (groups, name, group)
            if (selector_matches(json_at(group, "spec.selector"), json_at(cluster, "labels")))
                import_set(cluster, "groups", name,
                           without_tools(json_at(group, "metadata.labels")));
    return TAKE(all);
}
