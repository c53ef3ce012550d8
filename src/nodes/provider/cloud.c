#include "nodes/provider/cloud.h"

#include "base/map.h"
#include "nodes/provider/provider.h"

enum { STATUS_FULL = 507 };

Cloud *cloud_open(const CloudSettings *settings, Kube *cluster, Err *err)
{
    static const struct {
        const char *name;
        CloudOpenFn *open;
    } providers[] = {{"aws", cloud_open_aws},
                     {"cluster-api", cloud_open_cluster_api},
                     {"http", cloud_open_http}};
    const char *name = str_or(settings->provider, "aws");
    if (!str_empty(settings->url) && !str_eq(name, "http")) {
        err_input(err, "--cloud-url needs --cloud-provider http");
        return NULL;
    }
    if (!str_empty(str_or(settings->kubeconfig, settings->namespace)) &&
        !str_eq(name, "cluster-api")) {
        err_input(err,
                  "--cloud-kubeconfig and --cloud-namespace need --cloud-provider cluster-api");
        return NULL;
    }
    for (size_t i = 0; i < COUNT(providers); i++)
        if (str_eq(name, providers[i].name))
            return providers[i].open(settings, cluster, err);
    err_input(err, "the cloud provider \"%s\" is not aws, cluster-api or http", name);
    return NULL;
}

void cloud_close(Cloud *cloud)
{
    if (cloud)
        cloud->provider->close(cloud);
}

static StrList distinct(const StrList *list)
{
    StrList out = {0};
    AUTO_MAP Map seen = {0};
    for (size_t i = 0; i < list->count; i++)
        if (!map_put(&seen, list->items[i], &seen))
            strlist_add(&out, list->items[i]);
    return out;
}

bool cloud_describe(Cloud *cloud, const StrList *group_names, CloudDetail detail, CloudGroups *out,
                    Err *err)
{
    AUTO_STRLIST StrList names = distinct(group_names);
    return !names.count || cloud->provider->describe(cloud, &names, detail, out, err);
}

bool cloud_existing(Cloud *cloud, const StrList *provider_ids, StrList *existing, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->existing(cloud, &ids, existing, err);
}

bool cloud_add_capacity(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->add_capacity(cloud, group, &ids, err);
}

bool cloud_retire(Cloud *cloud, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->retire(cloud, &ids, err);
}

bool cloud_take_back(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->take_back(cloud, group, &ids, err);
}

bool cloud_withdraw(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->withdraw(cloud, group, &ids, err);
}

bool cloud_version_fits(const json_t *version, const json_t *wanted)
{
    const char *has = json_str(version, "kubernetesVersion");
    const char *wants = json_str(wanted, "kubernetesVersion");
    return version && wanted && str_eq(json_str(version, "image"), json_str(wanted, "image")) &&
           (!has || !wants || str_eq(has + (*has == 'v'), wants + (*wants == 'v')));
}

bool cloud_check_version(Cloud *cloud, const StrList *group_names, const json_t *version, Err *err)
{
    return cloud->provider->check_version(cloud, group_names, version, err);
}

bool cloud_set_version(Cloud *cloud, const char *group, const json_t *version, Err *err)
{
    return cloud->provider->set_version(cloud, group, version, err);
}

bool cloud_can_reimage(const Cloud *cloud)
{
    return cloud->provider->reimage != NULL;
}

bool cloud_reimage(Cloud *cloud, const char *group, const char *provider_id, const char *token,
                   Err *err)
{
    return cloud_can_reimage(cloud)
               ? cloud->provider->reimage(cloud, group, provider_id, token, err)
               : err_input(err, "this provider cannot reimage a machine");
}

/* No other final error has a status of 500 or more. */
bool cloud_mark_full(Err *err)
{
    err->kind = ERR_INPUT;
    err->status = STATUS_FULL;
    return false;
}

bool cloud_group_is_full(const Err *err)
{
    return err->kind == ERR_INPUT && err->status == STATUS_FULL;
}

const CloudGroup *cloud_find_group(const CloudGroups *groups, const char *name)
{
    for (size_t i = 0; i < groups->count; i++)
        if (str_eq(groups->items[i].name, name))
            return &groups->items[i];
    return NULL;
}

bool cloud_group_is_fixed(const CloudGroup *group)
{
    return group->min_size >= group->max_size;
}

const CloudInstance *cloud_find_instance(const CloudGroups *groups, const char *provider_id,
                                         const CloudGroup **group)
{
    for (size_t i = 0; i < groups->count; i++) {
        const CloudGroup *each = &groups->items[i];
        for (size_t j = 0; j < each->count; j++) {
            if (!str_eq(each->instances[j].provider_id, provider_id))
                continue;
            if (group)
                *group = each;
            return &each->instances[j];
        }
    }
    return NULL;
}

bool cloud_in_service(const CloudInstance *member)
{
    return member && member->stage == MACHINE_IN_SERVICE;
}

void cloud_groups_free(CloudGroups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        CloudGroup *group = &groups->items[i];
        for (size_t j = 0; j < group->count; j++) {
            free(group->instances[j].provider_id);
            free(group->instances[j].state);
            free(group->instances[j].out_of_date);
            json_decref(group->instances[j].version);
        }
        free(group->instances);
        free(group->name);
        free(group->obstacle);
        free(group->doubt);
        json_decref(group->version);
    }
    free(groups->items);
    *groups = (CloudGroups){0};
}
