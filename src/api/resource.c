#include "api/resource.h"

#include "base/str.h"

const Resource resource_secrets = {"", "v1", "Secret", "secrets", true};
const Resource resource_config_maps = {"", "v1", "ConfigMap", "configmaps", true};
const Resource resource_namespaces = {"", "v1", "Namespace", "namespaces", false};
const Resource resource_pods = {"", "v1", "Pod", "pods", true};
const Resource resource_events = {"", "v1", "Event", "events", true};
const Resource resource_leases = {"coordination.k8s.io", "v1", "Lease", "leases", true};
const Resource resource_crds = {"apiextensions.k8s.io", "v1", "CustomResourceDefinition",
                                "customresourcedefinitions", false};
const Resource resource_storage_classes = {"storage.k8s.io", "v1", "StorageClass", "storageclasses",
                                           false};
const Resource resource_releases = {"core.convoy.kumodo.io", "v1alpha1", "Release", "releases",
                                    true};

char *resource_api_version(const Resource *resource)
{
    return xasprintf("%s%s%s", resource->group, *resource->group ? "/" : "", resource->version);
}

Resource resource_of_crd(const json_t *crd, const json_t *version)
{
    return (Resource){json_text(crd, "spec.group"), json_text(version, "name"),
                      json_text(crd, "spec.names.kind"), json_text(crd, "spec.names.plural"),
                      str_eq(json_str(crd, "spec.scope"), "Namespaced")};
}

static void add_segment(Buf *path, const char *segment)
{
    buf_adds(path, "/");
    /* Escaped, or libcurl would read these two as steps along the path. */
    if (str_eq(segment, ".") || str_eq(segment, ".."))
        buf_adds(path, segment[1] ? "%2E%2E" : "%2E");
    else
        buf_add_url_escaped(path, segment);
}

char *resource_path(const Resource *resource, const char *namespace, const char *name)
{
    Buf path = {0};
    add_segment(&path, *resource->group ? "apis" : "api");
    if (*resource->group)
        add_segment(&path, resource->group);
    add_segment(&path, resource->version);
    if (resource->namespaced && !str_empty(namespace)) {
        add_segment(&path, "namespaces");
        add_segment(&path, namespace);
    }
    add_segment(&path, resource->plural);
    /* An empty name must not address the whole collection. */
    if (name)
        add_segment(&path, str_or(name, "%"));
    return buf_take(&path);
}

void path_add_query(char **path, const char *key, const char *value)
{
    if (str_empty(value))
        return;
    Buf longer = {0};
    buf_addf(&longer, "%s%c%s=", *path, strchr(*path, '?') ? '&' : '?', key);
    buf_add_url_escaped(&longer, value);
    free(*path);
    *path = buf_take(&longer);
}
