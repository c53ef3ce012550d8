/* The MachineDeployments of Cluster API, in one namespace of a management cluster. */
#include "nodes/provider/capi.h"

#include "base/dns.h"
#include "kube/list.h"
#include "kube/selector.h"

#define CAPI "cluster.x-k8s.io", "v1beta2"

const Resource capi_deployments = {CAPI, "MachineDeployment", "machinedeployments", true};
const Resource capi_sets = {CAPI, "MachineSet", "machinesets", true};
const Resource capi_machines = {CAPI, "Machine", "machines", true};

static bool failed(Err *err, const char *doing, const Resource *resource)
{
    bool may_pass = err->status == 0 || err->status == HTTP_CONFLICT ||
                    err->status == HTTP_UNAUTHORIZED || cloud_status_passes(err->status);
    if (!may_pass)
        err->kind = ERR_INPUT;
    return err_wrap(err, "Cluster API: cannot %s %s", doing, resource->plural);
}

bool capi_get(Capi *capi, const Resource *resource, const char *name, json_t **out, Err *err)
{
    return kube_read(capi->kube, resource, capi->namespace, name, NULL, out, err) ||
           failed(err, "read", resource);
}

json_t *capi_list(Capi *capi, const Resource *resource, const char *labels, Err *err)
{
    json_t *items = kube_list_some(
        capi->kube, &(Collection){resource, capi->namespace, .labels = labels}, SIZE_MAX, err);
    if (!items)
        failed(err, "list", resource);
    return items;
}

static bool send_patch(Capi *capi, const Resource *resource, const char *name, json_t *patch,
                       const char *dry_run, Err *err)
{
    AUTO_JSON json_t *body = patch;
    AUTO_FREE char *path = resource_path(resource, capi->namespace, name);
    path_add_query(&path, "dryRun", dry_run);
    KubeRequest request = {"PATCH", path, body, .content_type = CONTENT_MERGE_PATCH};
    return kube_do(capi->kube, &request, err) || failed(err, "change", resource);
}

bool capi_patch(Capi *capi, const Resource *resource, const char *name, json_t *patch, Err *err)
{
    return send_patch(capi, resource, name, patch, NULL, err);
}

bool capi_annotate(Capi *capi, const json_t *machine, const char *key, const char *value, Err *err)
{
    return capi_patch(capi, &capi_machines, json_text(machine, "metadata.name"),
                      json_pack("{s{s{ss?}}}", "metadata", "annotations", key, value), err) ||
           err->status == HTTP_NOT_FOUND;
}

bool capi_read(Capi *capi, const char *name, CapiGroup *out, Err *err)
{
    capi_group_free(out);
    if (!is_dns_subdomain(name))
        return true;
    if (!capi_get(capi, &capi_deployments, name, &out->deployment, err))
        return false;
    if (!out->deployment)
        return true;
    /* Machines before their sets, so that none is of a set newer than those listed. */
    AUTO_FREE char *labels = selector_to_text(json_at(out->deployment, "spec.selector"));
    out->machines = capi_list(capi, &capi_machines, labels, err);
    out->sets = out->machines ? capi_list(capi, &capi_sets, labels, err) : NULL;
    return out->sets != NULL;
}

bool capi_change(Capi *capi, CloudTry *attempt, void *context, Err *err)
{
    if (!mutex_lock(&capi->changing, err))
        return false;
    bool ok = cloud_retry(attempt, context, err);
    mutex_unlock(&capi->changing);
    return ok;
}

static bool describe(Cloud *cloud, const StrList *names, CloudDetail detail UNUSED,
                     CloudGroups *out, Err *err)
{
    for (size_t i = 0; i < names->count; i++) {
        AUTO_CAPI_GROUP CapiGroup group = {0};
        if (!capi_read((Capi *)cloud, names->items[i], &group, err))
            return false;
        if (group.deployment)
            capi_read_group(&group, cloud_add_group(out, names->items[i]));
    }
    return true;
}

/* One counts until its removal has ended, or its MachineDeployment would be left paused. */
static bool existing(Cloud *cloud, const StrList *ids, StrList *out, Err *err)
{
    AUTO_JSON json_t *machines = capi_list((Capi *)cloud, &capi_machines, NULL, err);
    AUTO_JSON json_t *deployments =
        machines ? capi_list((Capi *)cloud, &capi_deployments, NULL, err) : NULL;
    for (size_t i = 0; i < ids->count; i++)
        if (capi_find_machine(machines, ids->items[i]) ||
            capi_find_remover(deployments, ids->items[i]))
            strlist_add(out, ids->items[i]);
    return deployments != NULL;
}

typedef struct {
    Capi *capi;
    const char *group;
    const StrList *ids;
    bool listed;      /* what they are to be */
    int64_t replicas; /* more, for each that was not */
} Listing;

/* A MachineHealthCheck would replace a Machine a second time when we delete its Node. */
static bool set_remediation(Capi *capi, const json_t *machine, bool skipped, Err *err)
{
    const char *value = json_annotation(machine, CAPI_SKIP_REMEDIATION);
    return (skipped ? value != NULL : !str_eq(value, CAPI_OURS)) ||
           capi_annotate(capi, machine, CAPI_SKIP_REMEDIATION, skipped ? CAPI_OURS : NULL, err);
}

static bool try_listing(void *context, Millis *pause UNUSED, Err *err)
{
    const Listing *listing = context;
    AUTO_CAPI_GROUP CapiGroup group = {0};
    if (!capi_read_settled(listing->capi, listing->group, &group, err))
        return false;
    AUTO_STRLIST StrList before = capi_replaced(&group), named = {0}, after = {0};
    for (size_t i = 0; i < listing->ids->count; i++) {
        const json_t *machine = capi_find_machine(group.machines, listing->ids->items[i]);
        if (!machine || json_is_being_deleted(machine))
            continue;
        if (!set_remediation(listing->capi, machine, listing->listed, err))
            return false;
        strlist_add(&named, json_text(machine, "metadata.name"));
    }
    for (size_t i = 0; i < before.count; i++)
        if (!strlist_has(&named, before.items[i]))
            strlist_add(&after, before.items[i]);
    for (size_t i = 0; listing->listed && i < named.count; i++)
        strlist_add(&after, named.items[i]);
    int64_t added = (int64_t)after.count - (int64_t)before.count;
    return added == 0 ||
           capi_patch(listing->capi, &capi_deployments, listing->group,
                      capi_list_patch(&group, &after, added * listing->replicas), err);
}

static bool change_listing(Listing listing, Err *err)
{
    return capi_change(listing.capi, try_listing, &listing, err);
}

static bool add_capacity(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    return change_listing((Listing){(Capi *)cloud, group, ids, true, 1}, err);
}

static bool take_back(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    return change_listing((Listing){(Capi *)cloud, group, ids, false, 0}, err);
}

static bool withdraw(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    return change_listing((Listing){(Capi *)cloud, group, ids, true, 0}, err);
}

static json_t *version_patch(const json_t *version)
{
    const char *kubernetes = json_str(version, "kubernetesVersion");
    json_t *patch = json_object(), *spec = json_ensure(patch, "spec.template.spec");
    json_set_text(json_ensure(spec, "infrastructureRef"), "name", json_str(version, "image"));
    if (kubernetes)
        json_object_set_new(spec, "version",
                            json_sprintf("v%s", kubernetes + (*kubernetes == 'v')));
    return patch;
}

static bool check_template(Capi *capi, const json_t *reference, const char *name, Err *err)
{
    const char *group = json_text(reference, "apiGroup"), *kind = json_text(reference, "kind");
    AUTO_FREE char *path = xasprintf("/apis/%s", group),
                   *plural = str_lower(xasprintf("%ss", kind));
    AUTO_JSON json_t *served = NULL, *template = NULL;
    Resource resource = {group, NULL, kind, plural, true};
    if (is_dns_subdomain(group) && !kube_get(capi->kube, path, NULL, &served, err))
        return failed(err, "find", &resource);
    resource.version = json_str(served, "preferredVersion.version");
    if (resource.version && is_dns_subdomain(name) &&
        !capi_get(capi, &resource, name, &template, err))
        return false;
    return template || err_input(err, "there is no %s %s in %s", kind, name, capi->namespace);
}

static bool check_deployment(Capi *capi, const char *name, const json_t *version, Err *err)
{
    AUTO_JSON json_t *deployment = NULL;
    if (!capi_get(capi, &capi_deployments, name, &deployment, err))
        return false;
    if (!str_eq(json_str(deployment, "spec.rollout.strategy.type"), "OnDelete"))
        return err_input(err,
                         "Cluster API would replace the Machines of %s by itself, past all gates; "
                         "set its spec.rollout.strategy.type to OnDelete",
                         name);
    return check_template(capi, json_at(deployment, "spec.template.spec.infrastructureRef"),
                          json_text(version, "image"), err) &&
           send_patch(capi, &capi_deployments, name, version_patch(version), "All", err);
}

static bool check_version(Cloud *cloud, const StrList *names, const json_t *version, Err *err)
{
    const char *kubernetes = json_str(version, "kubernetesVersion");
    if (kubernetes && strchr(kubernetes, '.') == strrchr(kubernetes, '.'))
        return err_input(err, "Cluster API needs a kubernetesVersion of three numbers");
    for (size_t i = 0; i < names->count; i++)
        if (!check_deployment((Capi *)cloud, names->items[i], version, err))
            return false;
    return true;
}

static bool set_version(Cloud *cloud, const char *group, const json_t *version, Err *err)
{
    return capi_patch((Capi *)cloud, &capi_deployments, group, version_patch(version), err);
}

static void close_capi(Cloud *cloud)
{
    kube_free(((Capi *)cloud)->own_kube);
    free(cloud);
}

Cloud *cloud_open_cluster_api(const CloudSettings *settings, Kube *cluster, Err *err)
{
    static const CloudProvider provider = {describe,      existing,    add_capacity,
                                           capi_retire,   take_back,   withdraw,
                                           check_version, set_version, .close = close_capi};
    KubeConfig config = {0};
    if (!is_dns_label(str_or(settings->namespace, ""))) {
        err_input(err, "--cloud-provider cluster-api needs the namespace of the MachineDeployments "
                       "in --cloud-namespace");
        return NULL;
    }
    if (!str_empty(settings->kubeconfig) &&
        !kube_config_load(&(KubeFlags){.kubeconfig = settings->kubeconfig}, &config, err))
        return NULL;
    config.sets_clock = false;
    Kube *own = config.server ? kube_new(&config) : NULL;
    Capi *capi = NEW(Capi);
    *capi = (Capi){{&provider}, own ?: cluster, own, .namespace = settings->namespace};
    return &capi->cloud;
}
