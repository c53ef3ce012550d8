/* Which customizations of a fleet.yaml hold for a cluster, and how they merge. */
#include "render/rancher/settings.h"

#include "kube/selector.h"

#define DISPLAY_NAME "management.cattle.io/cluster-display-name"

static bool group_matches(const json_t *target, const char *name, const json_t *labels)
{
    const char *wanted = json_text(target, "clusterGroup");
    const json_t *selector = json_at(target, "clusterGroupSelector");
    return (!*wanted || str_eq(wanted, name)) && (!selector || selector_matches(selector, labels));
}

bool fleet_target_matches(const json_t *target, const json_t *cluster)
{
    const char *name = json_text(target, "clusterName"), *group;
    const json_t *selector = json_at(target, "clusterSelector"),
                 *labels = json_at(cluster, "labels");
    if (!*name && !selector && !*json_text(target, "clusterGroup") &&
        !json_at(target, "clusterGroupSelector"))
        return false;
    if (*name && !str_eq(name, json_str(cluster, "name")) &&
        !str_eq(name, json_string_value(json_object_get(labels, DISPLAY_NAME))))
        return false;
    if (selector && !selector_matches(selector, labels))
        return false;
    json_t *groups = json_at(cluster, "groups"), *group_labels;
    json_object_foreach (groups, group, group_labels)
        if (group_matches(target, group, group_labels))
            return true;
    return !json_object_size(groups) && group_matches(target, "", NULL);
}

json_t *fleet_customizations(const json_t *fields)
{
    json_t *all = json_array();
    json_array_extend(all, json_at(fields, "targets"));
    json_array_extend(all, json_at(fields, "targetCustomizations"));
    return all;
}

void fleet_merge_values(json_t *values, const json_t *layer)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)layer, key, value) {
        json_t *earlier = json_object_get(values, key);
        if (json_is_object(earlier) && json_is_object(value))
            fleet_merge_values(earlier, value);
        else
            json_object_set_new(values, key, json_deep_copy(value));
    }
}

typedef enum {
    REPLACE,     /* unless it is empty, false or 0 */
    MERGE_KEYS,  /* of a mapping, one level deep */
    APPEND,      /* to a list */
    APPEND_NAMED /* the same, but an item replaces the one that is about the same object */
} Rule;

/* Fleet passes over the other fields of a customization. */
static const struct {
    const char *block, *key;
    Rule rule;
} merged[] = {
    {NULL, "defaultNamespace", REPLACE},
    {NULL, "namespace", REPLACE},
    {NULL, "serviceAccount", REPLACE},
    {NULL, "keepResources", REPLACE},
    {NULL, "correctDrift", REPLACE},
    {NULL, "doNotDeploy", REPLACE},
    {NULL, "downstreamResources", APPEND},
    {"helm", "repo", REPLACE},
    {"helm", "chart", REPLACE},
    {"helm", "version", REPLACE},
    {"helm", "releaseName", REPLACE},
    {"helm", "timeoutSeconds", REPLACE},
    {"helm", "force", REPLACE},
    {"helm", "atomic", REPLACE},
    {"helm", "disablePreProcess", REPLACE},
    {"helm", "templateValues", MERGE_KEYS},
    {"helm", "valuesFrom", APPEND_NAMED},
    {"kustomize", "dir", REPLACE},
    {"yaml", "overlays", APPEND},
    {"diff", "comparePatches", APPEND_NAMED},
};

static char *identity_of(const json_t *item)
{
    AUTO_JSON json_t *names = json_copy((json_t *)item);
    json_object_del(names, "operations");
    json_object_del(names, "jsonPointers");
    return json_to_text(names);
}

static void append_named(json_t *list, const json_t *items)
{
    AUTO_JSON json_t *named = json_object();
    json_array_extend(list, (json_t *)items);
    size_t i;
    json_t *item;
    json_array_foreach (list, i, item) {
        AUTO_FREE char *identity = identity_of(item);
        json_object_set(named, identity, item);
    }
    json_array_clear(list);
    const char *identity;
    json_object_foreach (named, identity, item)
        json_array_append(list, item);
}

static bool says_nothing(const json_t *value)
{
    return !value || json_is_false(value) ||
           (json_is_string(value) && !json_string_length(value)) ||
           (json_is_integer(value) && !json_integer_value(value));
}

static void merge_field(json_t *into, const char *key, Rule rule, json_t *value)
{
    json_t *earlier = json_object_get(into, key);
    if (!earlier || rule == REPLACE)
        json_object_set_new(into, key, json_deep_copy(value));
    else if (rule == MERGE_KEYS)
        json_object_update(earlier, value);
    else if (rule == APPEND)
        json_array_extend(earlier, value);
    else
        append_named(earlier, value);
}

static void add_values(json_t *options, const json_t *helm)
{
    json_array_append_new(json_at(options, "valuesLayers"),
                          json_pack("{sO*sO*}", "values", json_at(helm, "values"), "valuesFiles",
                                    json_at(helm, "valuesFiles")));
}

static void customize(json_t *options, const json_t *fields, const json_t *customization)
{
    static const char *const location[] = {"repo", "chart", "version"};
    const json_t *helm = json_at(customization, "helm");
    /* A helm block without them has the file's own, also after an earlier customization. */
    for (size_t i = 0; helm && i < COUNT(location); i++) {
        json_t *own = json_object_get(json_at(fields, "helm"), location[i]);
        if (!says_nothing(own))
            json_object_set(json_ensure(options, "helm"), location[i], own);
    }
    for (size_t i = 0; i < COUNT(merged); i++) {
        const char *block = merged[i].block;
        json_t *value =
            json_at(block ? json_at(customization, block) : customization, merged[i].key);
        if (!says_nothing(value))
            merge_field(block ? json_ensure(options, block) : options, merged[i].key,
                        merged[i].rule, value);
    }
    if (helm)
        add_values(options, helm);
}

json_t *fleet_options(const json_t *fields, const json_t *cluster)
{
    AUTO_JSON json_t *own = json_copy((json_t *)fields);
    json_object_del(own, "targets");
    json_object_del(own, "targetCustomizations");
    json_t *options = json_deep_copy(own), *helm = json_at(options, "helm");
    json_object_set_new(options, "valuesLayers", json_array());
    /* Fleet reads them only for a chart that is named. */
    if (!*json_text(helm, "chart") && !*json_text(helm, "repo"))
        json_object_del(helm, "valuesFiles");
    add_values(options, helm);
    AUTO_JSON json_t *customizations = fleet_customizations(fields);
    size_t i;
    const json_t *customization;
    json_array_foreach (customizations, i, customization) {
        if (!fleet_target_matches(customization, cluster))
            continue;
        customize(options, fields, customization);
        if (!str_eq(json_str(fields, "targetCustomizationMode"), "AllMatches"))
            break;
    }
    return options;
}

const char *fleet_namespace(const json_t *options, const char *fallback)
{
    return str_or(json_str(options, "namespace"),
                  str_or(json_str(options, "defaultNamespace"), fallback));
}
