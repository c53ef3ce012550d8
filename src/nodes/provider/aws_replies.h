/* Reading what AWS says of groups and instances, and telling which are out of date. No I/O. */
#pragma once

#include "base/json.h"
#include "base/map.h"
#include "nodes/provider/cloud.h"

/* The instance's id in "aws:///ZONE/ID"; NULL for any other form. */
const char *aws_instance_id(const char *provider_id);

/* The number that an alias ("$Latest" or "$Default") stands for in a LaunchTemplateSpecification's
 * template; 0 if that cannot be learned. */
typedef int64_t AwsResolve(void *context, const json_t *specification, const char *alias);

/* How an instance differs from what its group launches now, or NULL if it does not or if that is
 * unknown. The caller frees it. */
char *aws_out_of_date(const json_t *group, const json_t *instance, AwsResolve *resolve,
                      void *context);

/* One page of DescribeAutoScalingGroups. Without resolve, nothing is out of date. */
bool aws_read_groups(const json_t *reply, AwsResolve *resolve, void *context, CloudGroups *out,
                     Err *err);
/* One page of DescribeInstances: the ids of those that are not terminated become keys of *alive. */
bool aws_read_instances(const json_t *reply, Map *alive, Err *err);
