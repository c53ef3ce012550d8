/* Giving an Auto Scaling group another AMI, through a version of its launch template. */
#include "nodes/provider/aws.h"

#define MIXED "MixedInstancesPolicy.LaunchTemplate"

static const char *name_of(const json_t *group)
{
    return json_text(group, "AutoScalingGroupName");
}

/* The version that the group launches from. */
static json_t *current_version(Aws *aws, const json_t *group, Err *err)
{
    const json_t *template = aws_only_template(group);
    if (template)
        return aws_template_version(aws, template, aws_version_named(template), false, err);
    err_input(err,
              "group %s needs one launch template, and no override with another template or image",
              name_of(group));
    return NULL;
}

/* *out is NULL if there is none. */
static bool find_image(Aws *aws, const char *id, json_t **out, Err *err)
{
    AUTO_AWS_QUERY AwsQuery query = {&aws_ec2, .action = "DescribeImages"};
    aws_query_add(&query, "ImageId.1", id);
    AUTO_JSON json_t *reply = aws_call(aws, &query, err);
    *out = json_incref(json_find(json_at(reply, "imagesSet"), "imageId", id));
    return reply || str_starts(query.code, "InvalidAMIID");
}

static bool check_group(Aws *aws, const json_t *group, const json_t *image, Err *err)
{
    AUTO_JSON json_t *version = current_version(aws, group, err), *present = NULL;
    const char *id = json_text(version, "launchTemplateData.imageId");
    if (!version || (str_starts(id, "ami-") && !find_image(aws, id, &present, err)))
        return false;
    return !present || str_eq(json_str(present, "architecture"), json_str(image, "architecture")) ||
           err_input(err, "%s is for %s, and group %s runs %s", json_text(image, "imageId"),
                     json_text(image, "architecture"), name_of(group),
                     json_text(present, "architecture"));
}

/* Such a group would take the new version too, past all gates. */
static bool check_followers(const json_t *all, const StrList *names, const json_t *group, Err *err)
{
    size_t i;
    const json_t *other;
    json_array_foreach (all, i, other)
        if (!strlist_has(names, name_of(other)) &&
            aws_follows_latest(other, aws_only_template(group)))
            return err_input(err,
                             "group %s follows $Latest of the launch template of %s, and would get "
                             "the image too; give it a version number",
                             name_of(other), name_of(group));
    return true;
}

bool aws_check_version(Cloud *cloud, const StrList *names, const json_t *version, Err *err)
{
    Aws *aws = (Aws *)cloud;
    const char *id = json_text(version, "image");
    if (!str_starts(id, "ami-"))
        return err_input(err, "\"%s\" is not the ID of an AMI", id);
    AUTO_JSON json_t *image = NULL;
    if (!find_image(aws, id, &image, err))
        return false;
    if (!image)
        return err_input(err, "AWS has no image %s in this region and account", id);
    if (!str_eq(json_str(image, "imageState"), "available"))
        return err_input(err, "image %s is %s", id, json_text(image, "imageState"));
    AUTO_JSON json_t *all = aws_list_groups(aws, NULL, err);
    size_t i;
    const json_t *group;
    json_array_foreach (all, i, group)
        if (strlist_has(names, name_of(group)) &&
            !(check_group(aws, group, image, err) && check_followers(all, names, group, err)))
            return false;
    return all != NULL;
}

typedef struct {
    json_t *data;
    int64_t number; /* the highest version that has that data, or 0 */
} Search;

static bool search_page(void *context, const json_t *page, Err *err UNUSED)
{
    Search *search = context;
    size_t i;
    const json_t *version;
    int64_t number;
    json_array_foreach (json_at(page, "launchTemplateVersionSet"), i, version)
        if (json_equal(json_at(version, "launchTemplateData"), search->data) &&
            str_to_int(json_text(version, "versionNumber"), &number))
            search->number = MAX(search->number, number);
    return true;
}

/* Reusing a version makes this repeatable, and going back ends at the version that was left. */
static bool find_or_create(Aws *aws, const json_t *template, const json_t *current,
                           const char *image, int64_t *number, Err *err)
{
    AUTO_JSON json_t *data = json_copy(json_at(current, "launchTemplateData"));
    json_set_text(data, "imageId", image);
    Search search = {.data = data};
    AUTO_AWS_QUERY AwsQuery list = {&aws_ec2, .action = "DescribeLaunchTemplateVersions"};
    aws_query_add_template(&list, "", template);
    if (!aws_call_paged(aws, &list, "nextToken", search_page, &search, err))
        return false;
    *number = search.number;
    if (search.number)
        return true;
    AUTO_AWS_QUERY AwsQuery create = {&aws_ec2, .action = "CreateLaunchTemplateVersion"};
    aws_query_add_template(&create, "", template);
    aws_query_add(&create, "SourceVersion", json_str(current, "versionNumber"));
    aws_query_add(&create, "LaunchTemplateData.ImageId", image);
    aws_query_add(&create, "VersionDescription", "convoy-target");
    AUTO_JSON json_t *reply = aws_call(aws, &create, err);
    return reply && (str_to_int(json_text(reply, "launchTemplateVersion.versionNumber"), number) ||
                     err_set(err, "AWS: %s: the reply has no version number", create.action));
}

/* A part of a reply as parameters. Its depth is bounded by that of the XML. */
static void add_tree(AwsQuery *query, const char *name, const json_t *value)
{
    aws_query_add(query, name, str_or(json_string_value(value), NULL));
    size_t i;
    const char *key;
    const json_t *part;
    json_array_foreach (value, i, part) {
        AUTO_FREE char *inner = xasprintf("%s.member.%zu", name, i + 1);
        add_tree(query, inner, part);
    }
    json_object_foreach ((json_t *)value, key, part) {
        AUTO_FREE char *inner = xasprintf("%s.%s", name, key);
        add_tree(query, inner, part);
    }
}

static bool point_at(Aws *aws, const json_t *group, int64_t number, Err *err)
{
    const char *prefix = json_is_object(json_at(group, MIXED)) ? MIXED
                             ".LaunchTemplateSpecification."
                                                               : "LaunchTemplate.";
    AUTO_FREE char *key = xasprintf("%sVersion", prefix),
                   *text = xasprintf("%lld", (long long)number);
    AUTO_AWS_QUERY AwsQuery query = {&aws_autoscaling, .action = "UpdateAutoScalingGroup"};
    aws_query_add(&query, "AutoScalingGroupName", name_of(group));
    aws_query_add_template(&query, prefix, aws_only_template(group));
    aws_query_add(&query, key, text);
    add_tree(&query, MIXED ".Overrides", json_at(group, MIXED ".Overrides"));
    AUTO_JSON json_t *reply = aws_call(aws, &query, err);
    return reply != NULL;
}

bool aws_set_version(Cloud *cloud, const char *name, const json_t *version, Err *err)
{
    Aws *aws = (Aws *)cloud;
    AUTO_JSON json_t *groups = aws_list_groups(aws, &(StrList){(char *[]){(char *)name}, 1}, err);
    const json_t *group = json_find(groups, "AutoScalingGroupName", name);
    if (!group)
        return groups && err_input(err, "AWS has no Auto Scaling group %s", name);
    AUTO_JSON json_t *current = current_version(aws, group, err);
    int64_t number;
    return current &&
           find_or_create(aws, aws_only_template(group), current, json_text(version, "image"),
                          &number, err) &&
           point_at(aws, group, number, err);
}
