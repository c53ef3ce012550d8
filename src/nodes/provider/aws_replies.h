/* Reading what AWS says of groups and instances, and telling which are out of date. No I/O. */
#pragma once

#include "nodes/provider/cloud.h"

/* The instance's id in "aws:///ZONE/ID"; NULL for any other form. */
const char *aws_instance_id(const char *provider_id);

/* What takes further requests. Each gives NULL for what cannot be learned. */
typedef struct {
    void *context;
    /* An item of DescribeLaunchTemplateVersions, with an image of Systems Manager resolved or not.
     */
    const json_t *(*version)(void *context, const json_t *specification, const char *version,
                             bool resolves_image);
    const char *(*image)(void *context, const json_t *instance);
} AwsLookups;

/* The number or alias in a LaunchTemplateSpecification. */
const char *aws_version_named(const json_t *specification);
/* The specification that alone decides a group's image, or NULL. */
const json_t *aws_only_template(const json_t *group);
bool aws_follows_latest(const json_t *group, const json_t *specification);

/* How an instance differs from what its group launches now, or NULL if it does not or if that is
 * unknown. The caller frees it. */
char *aws_out_of_date(const json_t *group, const json_t *instance, const AwsLookups *lookups);

/* One item of DescribeAutoScalingGroups. */
bool aws_read_group(const json_t *from, CloudDetail detail, const AwsLookups *lookups,
                    CloudGroup *group, Err *err);
/* One page of DescribeInstances: puts the image of each that is not terminated under its id. */
bool aws_read_instances(const json_t *reply, json_t *images, Err *err);
