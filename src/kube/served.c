#include "kube/served.h"

#include "base/map.h"

json_t *served_groups(const Resource *const *kinds, size_t count, bool core)
{
    json_t *groups = json_array();
    AUTO_MAP Map by_name = {0};
    for (size_t i = 0; i < count; i++) {
        const Resource *kind = kinds[i];
        if (core != !*kind->group)
            continue;
        json_t *versions = map_get(&by_name, kind->group);
        if (!versions) {
            map_put(&by_name, kind->group, versions = json_array());
            json_array_append_new(groups, json_pack("{s:{s:s},s:o}", "metadata", "name",
                                                    kind->group, "versions", versions));
        }
        if (!json_find(versions, "version", kind->version))
            json_array_append_new(versions,
                                  json_pack("{s:s,s:[]}", "version", kind->version, "resources"));
        json_array_append_new(json_at(json_find(versions, "version", kind->version), "resources"),
                              json_pack("{s:s,s:s,s:{s:s,s:s,s:s}}", "resource", kind->plural,
                                        "scope", kind->namespaced ? "Namespaced" : "Cluster",
                                        "responseKind", "group", kind->group, "version",
                                        kind->version, "kind", kind->kind));
    }
    return json_pack("{s:s,s:s,s:o}", "apiVersion", "apidiscovery.k8s.io/v2", "kind",
                     "APIGroupDiscoveryList", "items", groups);
}

json_t *served_resources(const Resource *const *kinds, size_t count, const char *group,
                         const char *version)
{
    AUTO_JSON json_t *resources = json_array();
    for (size_t i = 0; i < count; i++)
        if (str_eq(kinds[i]->group, group) && str_eq(kinds[i]->version, version))
            json_array_append_new(resources,
                                  json_pack("{s:s,s:s,s:b}", "name", kinds[i]->plural, "kind",
                                            kinds[i]->kind, "namespaced", kinds[i]->namespaced));
    if (json_array_size(resources) == 0)
        return NULL;
    AUTO_FREE char *name = resource_api_version(&(Resource){.group = group, .version = version});
    return json_pack("{s:s,s:s,s:s,s:O}", "apiVersion", "v1", "kind", "APIResourceList",
                     "groupVersion", name, "resources", resources);
}

void served_api_versions(const Resource *const *kinds, size_t count, StrList *out)
{
    AUTO_MAP Map seen = {0};
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *version = resource_api_version(kinds[i]);
        if (!map_put(&seen, version, out))
            strlist_add(out, version);
        strlist_addf(out, "%s/%s", version, kinds[i]->kind);
    }
    strlist_sort(out);
}
