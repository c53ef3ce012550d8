/* Taking instances out of Auto Scaling groups, putting them back, and terminating them. AWS refuses
 * to do any of it twice, in words that vary. So after a refusal we look at what is left to do. */
#include "nodes/provider/aws.h"

enum { MEMBERS_PER_CALL = 20, TERMINATIONS_PER_CALL = 1000 };

typedef struct Change Change;
struct Change {
    const AwsService *service;
    const char *action, *list;
    size_t per_call;
    /* Adds those of the machines that the change has yet to reach. */
    bool (*find_left)(Cloud *cloud, const Change *change, const StrList *ids, StrList *left,
                      Err *err);
    const char *group, *decrement;
};

static bool send_change(Cloud *cloud, const Change *change, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = {0};
    if (!aws_instance_ids(provider_ids, &ids, err))
        return false;
    for (size_t at = 0; at < ids.count; at += change->per_call) {
        AUTO_AWS_QUERY AwsQuery query = {change->service, .action = change->action};
        aws_query_add(&query, "AutoScalingGroupName", change->group);
        aws_query_add(&query, "ShouldDecrementDesiredCapacity", change->decrement);
        aws_query_add_list(&query, change->list, ids.items + at,
                           MIN(ids.count - at, change->per_call));
        AUTO_JSON json_t *reply = aws_call((Aws *)cloud, &query, err);
        if (!reply)
            return false;
    }
    return true;
}

/* A refusal stands once it has left as much to do as there was. */
static bool make_change(Cloud *cloud, const Change *change, const StrList *ids, Err *err)
{
    AUTO_STRLIST StrList left = {0};
    while (!send_change(cloud, change, ids, err)) {
        Err refusal = *err;
        AUTO_STRLIST StrList still = {0};
        if (err->kind != ERR_INPUT || !change->find_left(cloud, change, ids, &still, err))
            return false;
        *err = refusal;
        if (still.count == ids->count)
            return false;
        strlist_free(&left);
        left = still;
        still = (StrList){0};
        ids = &left;
    }
    return true;
}

static const CloudGroup *describe_one(Cloud *cloud, const char *name, CloudGroups *groups, Err *err)
{
    if (!aws_describe(cloud, &(StrList){(char *[]){(char *)name}, 1}, DESCRIBE_MEMBERS, groups,
                      err))
        return NULL;
    const CloudGroup *group = cloud_find_group(groups, name);
    if (!group)
        err_input(err, "AWS has no Auto Scaling group %s", name);
    return group;
}

static bool find_members(Cloud *cloud, const Change *change, const StrList *ids, StrList *left,
                         Err *err)
{
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    if (!describe_one(cloud, change->group, &groups, err))
        return false;
    for (size_t i = 0; i < ids->count; i++) {
        const CloudInstance *member = cloud_find_instance(&groups, ids->items[i], NULL);
        if (member && member->stage != MACHINE_LEAVING)
            strlist_add(left, ids->items[i]);
    }
    return true;
}

static bool detach(Cloud *cloud, const char *group, const StrList *ids, const char *decrement,
                   Err *err)
{
    Change change = {&aws_autoscaling, "DetachInstances", "InstanceIds.member",
                     MEMBERS_PER_CALL, find_members,      group,
                     decrement};
    return make_change(cloud, &change, ids, err);
}

bool aws_add_capacity(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    return detach(cloud, group, ids, "false", err);
}

bool aws_withdraw(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    return detach(cloud, group, ids, "true", err);
}

/* Those that exist and are not in the group, if it has room for them all. */
static bool find_attachable(Cloud *cloud, const Change *change, const StrList *ids, StrList *out,
                            Err *err)
{
    const char *name = change->group;
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    const CloudGroup *group = describe_one(cloud, name, &groups, err);
    if (!group)
        return false;
    AUTO_STRLIST StrList outside = {0};
    for (size_t i = 0; i < ids->count; i++) {
        const CloudInstance *member = cloud_find_instance(&groups, ids->items[i], NULL);
        /* AWS would call it a member already, and then finish detaching it. */
        if (member && str_starts(member->state, "Detach"))
            return err_set(err, "%s is still being detached from %s", ids->items[i], name);
        if (!member)
            strlist_add(&outside, ids->items[i]);
    }
    if (!aws_existing(cloud, &outside, out, err))
        return false;
    if (out->count == 0 || (int64_t)out->count <= group->max_size - group->desired)
        return true;
    err_set(err, "the group %s has no room for %zu more: it desires %lld, and its maximum is %lld",
            name, out->count, (long long)group->desired, (long long)group->max_size);
    return cloud_mark_full(err);
}

bool aws_take_back(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    Change change = {&aws_autoscaling, "AttachInstances", "InstanceIds.member",
                     MEMBERS_PER_CALL, find_attachable,   .group = group};
    AUTO_STRLIST StrList wanted = {0};
    if (find_attachable(cloud, &change, ids, &wanted, err) &&
        make_change(cloud, &change, &wanted, err))
        return true;
    /* It is stopped, or on its way to being started or terminated, which may pass. */
    if (str_contains(err->text, "is not in correct state"))
        err->kind = ERR_FAILED;
    return false;
}

static bool find_existing(Cloud *cloud, const Change *change UNUSED, const StrList *ids,
                          StrList *left, Err *err)
{
    return aws_existing(cloud, ids, left, err);
}

bool aws_retire(Cloud *cloud, const StrList *ids, Err *err)
{
    Change change = {&aws_ec2, "TerminateInstances", "InstanceId", TERMINATIONS_PER_CALL,
                     .find_left = find_existing};
    return make_change(cloud, &change, ids, err);
}
