/* Asking AWS about groups, instances and launch templates. */
#include "io/task.h"
#include "nodes/provider/aws.h"
#include "nodes/provider/xml.h"

enum { NAMES_PER_CALL = 50, FILTER_VALUES_PER_CALL = 200 };

static bool take_groups(void *all, const json_t *page, Err *err)
{
    json_t *groups = json_at(page, "DescribeAutoScalingGroupsResult.AutoScalingGroups");
    json_array_extend(all, groups);
    return xml_is_list(groups) || err_set(err, "the reply has no AutoScalingGroups");
}

json_t *aws_list_groups(Aws *aws, const StrList *names, Err *err)
{
    AUTO_JSON json_t *all = json_array();
    for (size_t at = 0; at < (names ? names->count : 1); at += NAMES_PER_CALL) {
        AUTO_AWS_QUERY AwsQuery query = {&aws_autoscaling, .action = "DescribeAutoScalingGroups"};
        if (names)
            aws_query_add_list(&query, "AutoScalingGroupNames.member", names->items + at,
                               MIN(names->count - at, NAMES_PER_CALL));
        if (!aws_call_paged(aws, &query, "DescribeAutoScalingGroupsResult.NextToken", take_groups,
                            all, err))
            return NULL;
    }
    return TAKE(all);
}

void aws_query_add_template(AwsQuery *query, const char *prefix, const json_t *specification)
{
    const char *by = str_empty(json_str(specification, "LaunchTemplateId")) ? "LaunchTemplateName"
                                                                            : "LaunchTemplateId";
    AUTO_FREE char *name = xasprintf("%s%s", prefix, by);
    aws_query_add(query, name, json_str(specification, by));
}

json_t *aws_template_version(Aws *aws, const json_t *specification, const char *version,
                             bool resolves_image, Err *err)
{
    AUTO_AWS_QUERY AwsQuery query = {&aws_ec2, .action = "DescribeLaunchTemplateVersions"};
    aws_query_add_template(&query, "", specification);
    aws_query_add(&query, "LaunchTemplateVersion.1", version);
    aws_query_add(&query, "ResolveAlias", resolves_image ? "true" : NULL);
    AUTO_JSON json_t *reply = aws_call(aws, &query, err);
    json_t *found = json_array_get(json_at(reply, "launchTemplateVersionSet"), 0);
    if (str_to_int(json_text(found, "versionNumber"), &(int64_t){0}))
        return json_incref(found);
    if (reply)
        err_set(err, "AWS gives no version %s of the launch template", version);
    return NULL;
}

bool aws_instance_ids(const StrList *provider_ids, StrList *out, Err *err)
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

static bool take_instances(void *images, const json_t *page, Err *err)
{
    return aws_read_instances(page, images, err);
}

/* By a filter, as one unknown id among InstanceId.N would fail the whole call. */
static bool find_instances(Aws *aws, const StrList *ids, json_t *images, Err *err)
{
    for (size_t at = 0; at < ids->count; at += FILTER_VALUES_PER_CALL) {
        AUTO_AWS_QUERY AwsQuery query = {&aws_ec2, .action = "DescribeInstances"};
        aws_query_add(&query, "Filter.1.Name", "instance-id");
        aws_query_add_list(&query, "Filter.1.Value", ids->items + at,
                           MIN(ids->count - at, FILTER_VALUES_PER_CALL));
        if (!aws_call_paged(aws, &query, "nextToken", take_instances, images, err))
            return false;
    }
    return true;
}

bool aws_existing(Cloud *cloud, const StrList *provider_ids, StrList *out, Err *err)
{
    AUTO_STRLIST StrList ids = {0};
    AUTO_JSON json_t *alive = json_object();
    if (!aws_instance_ids(provider_ids, &ids, err) ||
        !find_instances((Aws *)cloud, &ids, alive, err))
        return false;
    for (size_t i = 0; i < ids.count; i++)
        if (json_object_get(alive, ids.items[i]))
            strlist_add(out, provider_ids->items[i]);
    return true;
}

/* What has been looked up for one group. */
typedef struct {
    Aws *aws;
    const json_t *group;
    json_t *versions; /* by template and version; null where the look-up failed */
    json_t *images;   /* by instance; NULL until one is needed */
    bool failed;
    Err failure;
} Lookups;

static const json_t *look_up_version(void *context, const json_t *specification,
                                     const char *version, bool resolves_image)
{
    Lookups *lookups = context;
    AUTO_FREE char *key =
        xasprintf("%s/%s/%s/%d", json_text(specification, "LaunchTemplateId"),
                  json_text(specification, "LaunchTemplateName"), version, resolves_image);
    if (!json_object_get(lookups->versions, key)) {
        json_t *found = aws_template_version(lookups->aws, specification, version, resolves_image,
                                             &lookups->failure);
        lookups->failed |= !found;
        json_object_set_new(lookups->versions, key, found ?: json_null());
    }
    const json_t *known = json_object_get(lookups->versions, key);
    return json_is_null(known) ? NULL : known;
}

static const char *look_up_image(void *context, const json_t *instance)
{
    Lookups *lookups = context;
    if (!lookups->images) {
        AUTO_STRLIST StrList ids = {0};
        size_t i;
        const json_t *each;
        json_array_foreach (json_at(lookups->group, "Instances"), i, each)
            strlist_add(&ids, json_text(each, "InstanceId"));
        lookups->images = json_object();
        lookups->failed |= !find_instances(lookups->aws, &ids, lookups->images, &lookups->failure);
    }
    return json_string_value(json_object_get(lookups->images, json_text(instance, "InstanceId")));
}

bool aws_describe(Cloud *cloud, const StrList *names, CloudDetail detail, CloudGroups *out,
                  Err *err)
{
    AUTO_JSON json_t *groups = aws_list_groups((Aws *)cloud, names, err);
    size_t i;
    const json_t *group;
    json_array_foreach (groups, i, group) {
        const char *name = json_text(group, "AutoScalingGroupName");
        if (cloud_find_group(out, name))
            continue;
        Lookups done = {(Aws *)cloud, group, .versions = json_object()};
        CloudGroup *added = cloud_add_group(out, name);
        bool ok = aws_read_group(group, detail,
                                 &(AwsLookups){&done, look_up_version, look_up_image}, added, err);
        json_decref(done.versions);
        json_decref(done.images);
        if (!ok)
            return err_wrap(err, "AWS: group %s", name);
        if (done.failed && (detail == DESCRIBE_VERSIONS || task_cancelled())) {
            *err = done.failure;
            return false;
        }
        added->doubt = done.failed ? xstrdup(done.failure.text) : NULL;
    }
    return groups != NULL;
}
