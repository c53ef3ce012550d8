#include "nodes/provider/cloud.h"

#include "base/map.h"
#include "nodes/provider/provider.h"

enum { STATUS_FULL = 507 };

Cloud *cloud_open(const CloudSettings *settings, Err *err)
{
    const char *name = str_or(settings->provider, "aws");
    if (str_eq(name, "http"))
        return cloud_open_http(settings, err);
    if (!str_eq(name, "aws"))
        err_input(err, "the cloud provider \"%s\" is neither aws nor http", name);
    else if (!str_empty(settings->url))
        err_input(err, "--cloud-url needs --cloud-provider http");
    else
        return cloud_open_aws();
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

bool cloud_detach(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->detach(cloud, group, &ids, false, err);
}

bool cloud_shrink(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->detach(cloud, group, &ids, true, err);
}

bool cloud_attach(Cloud *cloud, const char *group, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->attach(cloud, group, &ids, err);
}

bool cloud_terminate(Cloud *cloud, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = distinct(provider_ids);
    return !ids.count || cloud->provider->terminate(cloud, &ids, err);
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

void cloud_groups_free(CloudGroups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        CloudGroup *group = &groups->items[i];
        for (size_t j = 0; j < group->count; j++) {
            free(group->instances[j].provider_id);
            free(group->instances[j].state);
            free(group->instances[j].out_of_date);
        }
        free(group->instances);
        free(group->name);
    }
    free(groups->items);
    *groups = (CloudGroups){0};
}
