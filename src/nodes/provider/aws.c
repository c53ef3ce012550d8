/* AWS Auto Scaling. Policies written for Cyclops allow six actions, so no other is used. */
#include "base/log.h"
#include "nodes/provider/aws_credentials.h"
#include "nodes/provider/aws_profiles.h"
#include "nodes/provider/aws_replies.h"
#include "nodes/provider/provider.h"

enum { NAMES_PER_CALL = 50, FILTER_VALUES_PER_CALL = 200, MOST_PAGES = 1000 };

typedef struct {
    Cloud cloud;
    HttpClient *http;
    AwsCredentials credentials;
} Aws;

typedef struct {
    Aws *aws;
    AwsQuery *query;
    json_t *reply;
} Call;

static bool try_call(void *context, Millis *pause, Err *err)
{
    Call *call = context;
    Aws *aws = call->aws;
    AUTO_JSON json_t *profiles = aws_profiles_load(err);
    /* The region first, so that a process with no settings for AWS asks nobody for keys. */
    if (!profiles || !aws_region(profiles, err) ||
        !aws_credentials_renew(&aws->credentials, aws->http, profiles, err))
        return false;
    call->reply = aws_query_send(aws->http, profiles, &aws->credentials.keys, call->query, err);
    if (aws_query_keys_expired(call->query))
        aws->credentials.renew_at = 0;
    *pause = call->query->retry_after;
    return call->reply;
}

static json_t *call(Aws *aws, AwsQuery *query, Err *err)
{
    Call each = {aws, query, NULL};
    if (!cloud_retry(try_call, &each, err))
        err_wrap(err, "AWS: %s", query->action);
    return each.reply;
}

typedef bool PageFn(void *context, const json_t *page, Err *err);

static bool call_paged(Aws *aws, AwsQuery *query, const char *token_path, PageFn *each,
                       void *context, Err *err)
{
    size_t without_token = query->form.len;
    for (size_t count = 0; count < MOST_PAGES; count++) {
        AUTO_JSON json_t *page = call(aws, query, err);
        if (!page)
            return false;
        if (!each(context, page, err))
            return err_wrap(err, "AWS: %s", query->action);
        if (str_empty(json_str(page, token_path)))
            return true;
        buf_resize(&query->form, without_token);
        aws_query_add(query, "NextToken", json_str(page, token_path));
    }
    return err_set(err, "AWS: %s: more than %d pages", query->action, MOST_PAGES);
}

typedef struct {
    Aws *aws;
    CloudDetail detail;
    json_t *versions; /* by template and alias; 0 where the look-up failed */
    CloudGroups *out;
} Description;

static int64_t resolve(void *context, const json_t *template, const char *alias)
{
    Description *description = context;
    const char *by = str_empty(json_str(template, "LaunchTemplateId")) ? "LaunchTemplateName"
                                                                       : "LaunchTemplateId";
    AUTO_AWS_QUERY AwsQuery query = {&aws_ec2, .action = "DescribeLaunchTemplateVersions"};
    aws_query_add(&query, by, json_str(template, by));
    aws_query_add(&query, "LaunchTemplateVersion.1", alias);
    const json_t *known = json_object_get(description->versions, buf_text(&query.form));
    if (known)
        return json_integer_value(known);
    Err err;
    AUTO_JSON json_t *reply = call(description->aws, &query, &err);
    const json_t *version = json_array_get(json_at(reply, "launchTemplateVersionSet"), 0);
    int64_t number = 0;
    if (!str_to_int(json_text(version, "versionNumber"), &number) && !task_cancelled())
        log_warn("%s of launch template %s is unknown, so its instances count as current: %s",
                 alias, json_text(template, by), reply ? "AWS gives no number" : err.text);
    json_object_set_new(description->versions, buf_text(&query.form), json_integer(number));
    return number;
}

static bool read_groups(void *context, const json_t *page, Err *err)
{
    Description *description = context;
    return aws_read_groups(page, description->detail == DESCRIBE_OUT_OF_DATE ? resolve : NULL,
                           description, description->out, err) &&
           (!task_cancelled() || err_cancelled(err));
}

static bool describe(Cloud *cloud, const StrList *names, CloudDetail detail, CloudGroups *out,
                     Err *err)
{
    AUTO_JSON json_t *versions = json_object();
    Description description = {(Aws *)cloud, detail, versions, out};
    for (size_t at = 0; at < names->count; at += NAMES_PER_CALL) {
        AUTO_AWS_QUERY AwsQuery query = {&aws_autoscaling, .action = "DescribeAutoScalingGroups"};
        aws_query_add_list(&query, "AutoScalingGroupNames.member", names->items + at,
                           MIN(names->count - at, NAMES_PER_CALL));
        if (!call_paged((Aws *)cloud, &query, "DescribeAutoScalingGroupsResult.NextToken",
                        read_groups, &description, err))
            return false;
    }
    return true;
}

static bool instance_ids(const StrList *provider_ids, StrList *out, Err *err)
{
    for (size_t i = 0; i < provider_ids->count; i++) {
        const char *id = aws_instance_id(provider_ids->items[i]);
        if (!id)
            return err_input(err, "the providerID \"%s\" is not aws:///ZONE/INSTANCE",
                             provider_ids->items[i]);
        strlist_add(out, id);
    }
    return true;
}

static bool read_instances(void *alive, const json_t *page, Err *err)
{
    return aws_read_instances(page, alive, err);
}

/* By a filter, as one unknown id among InstanceId.N would fail the whole call. */
static bool existing(Cloud *cloud, const StrList *provider_ids, StrList *out, Err *err)
{
    AUTO_STRLIST StrList ids = {0};
    AUTO_MAP Map alive = {0};
    if (!instance_ids(provider_ids, &ids, err))
        return false;
    for (size_t at = 0; at < ids.count; at += FILTER_VALUES_PER_CALL) {
        AUTO_AWS_QUERY AwsQuery query = {&aws_ec2, .action = "DescribeInstances"};
        aws_query_add(&query, "Filter.1.Name", "instance-id");
        aws_query_add_list(&query, "Filter.1.Value", ids.items + at,
                           MIN(ids.count - at, FILTER_VALUES_PER_CALL));
        if (!call_paged((Aws *)cloud, &query, "nextToken", read_instances, &alive, err))
            return false;
    }
    for (size_t i = 0; i < provider_ids->count; i++)
        if (map_get(&alive, aws_instance_id(provider_ids->items[i])))
            strlist_add(out, provider_ids->items[i]);
    return true;
}

typedef struct {
    const AwsService *service;
    const char *action, *list;
    size_t per_call;
    const char *tolerated[2]; /* parts of refusals which say that there is nothing to do */
    const char *group, *decrement;
} Change;

static bool change_some(Aws *aws, const Change *change, char *const *ids, size_t count,
                        bool *tolerable, Err *err)
{
    AUTO_AWS_QUERY AwsQuery query = {change->service, .action = change->action};
    aws_query_add(&query, "AutoScalingGroupName", change->group);
    aws_query_add(&query, "ShouldDecrementDesiredCapacity", change->decrement);
    aws_query_add_list(&query, change->list, ids, count);
    AUTO_JSON json_t *reply = call(aws, &query, err);
    *tolerable = false;
    for (size_t i = 0; !reply && i < COUNT(change->tolerated) && change->tolerated[i]; i++)
        *tolerable |= err->kind == ERR_INPUT && str_contains(err->text, change->tolerated[i]);
    return reply;
}

static bool change_all(Cloud *cloud, const Change *change, const StrList *provider_ids, Err *err)
{
    AUTO_STRLIST StrList ids = {0};
    if (!instance_ids(provider_ids, &ids, err))
        return false;
    for (size_t at = 0; at < ids.count; at += change->per_call) {
        size_t count = MIN(ids.count - at, change->per_call);
        bool tolerable;
        if (change_some((Aws *)cloud, change, ids.items + at, count, &tolerable, err))
            continue;
        if (!tolerable)
            return false;
        /* One instance has failed the call for the others, which still need it. */
        for (size_t i = 0; count > 1 && i < count; i++)
            if (!change_some((Aws *)cloud, change, ids.items + at + i, 1, &tolerable, err) &&
                !tolerable)
                return false;
    }
    return true;
}

static bool detach(Cloud *cloud, const char *group, const StrList *ids, bool shrink, Err *err)
{
    Change change = {&aws_autoscaling,
                     "DetachInstances",
                     "InstanceIds.member",
                     20,
                     {"is not in InService or Standby", "is not part of Auto Scaling group"},
                     group,
                     shrink ? "true" : "false"};
    return change_all(cloud, &change, ids, err);
}

/* Those that exist and are not in the group, if it has room for them all. */
static bool find_attachable(Cloud *cloud, const char *name, const StrList *ids, StrList *out,
                            Err *err)
{
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    if (!describe(cloud, &(StrList){(char *[]){(char *)name}, 1}, DESCRIBE_MEMBERS, &groups, err))
        return false;
    const CloudGroup *group = cloud_find_group(&groups, name);
    if (!group)
        return err_input(err, "AWS has no Auto Scaling group %s", name);
    AUTO_STRLIST StrList outside = {0};
    for (size_t i = 0; i < ids->count; i++) {
        const CloudInstance *member = cloud_find_instance(&groups, ids->items[i], NULL);
        /* AWS would call it a member already, and then finish detaching it. */
        if (member && str_starts(member->state, "Detach"))
            return err_set(err, "%s is still being detached from %s", ids->items[i], name);
        if (!member)
            strlist_add(&outside, ids->items[i]);
    }
    if (!existing(cloud, &outside, out, err))
        return false;
    if (out->count == 0 || (int64_t)out->count <= group->max_size - group->desired)
        return true;
    err_set(err, "the group %s has no room for %zu more: it desires %lld, and its maximum is %lld",
            name, out->count, (long long)group->desired, (long long)group->max_size);
    return cloud_mark_full(err);
}

static bool attach(Cloud *cloud, const char *group, const StrList *ids, Err *err)
{
    Change change = {&aws_autoscaling,
                     "AttachInstances",
                     "InstanceIds.member",
                     20,
                     {"is already part of AutoScalingGroup"},
                     .group = group};
    AUTO_STRLIST StrList wanted = {0}, left = {0};
    if (!find_attachable(cloud, group, ids, &wanted, err))
        return false;
    if (change_all(cloud, &change, &wanted, err))
        return true;
    /* Only the group tells a lack of room, or a try that worked unheard, from other refusals. */
    Err refusal = *err;
    if (err->kind != ERR_INPUT || !find_attachable(cloud, group, ids, &left, err))
        return false;
    *err = refusal;
    /* It is stopped, or on its way to being started or terminated. */
    if (str_contains(err->text, "is not in correct state"))
        err->kind = ERR_FAILED;
    return left.count == 0;
}

static bool terminate(Cloud *cloud, const StrList *ids, Err *err)
{
    Change change = {&aws_ec2, "TerminateInstances", "InstanceId", 1000,
                     .tolerated = {"InvalidInstanceID.NotFound"}};
    return change_all(cloud, &change, ids, err);
}

static void close_aws(Cloud *cloud)
{
    Aws *aws = (Aws *)cloud;
    http_client_free(aws->http);
    aws_keys_free(&aws->credentials.keys);
    free(aws);
}

Cloud *cloud_open_aws(void)
{
    static const CloudProvider provider = {describe, existing,  detach,
                                           attach,   terminate, close_aws};
    Aws *aws = NEW(Aws);
    *aws = (Aws){.cloud = {&provider}, .http = http_client_new()};
    return &aws->cloud;
}
