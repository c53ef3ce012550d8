/* What the files of the AWS provider share. */
#pragma once

#include "nodes/provider/aws_credentials.h"
#include "nodes/provider/aws_replies.h"
#include "nodes/provider/provider.h"

typedef struct {
    Cloud cloud;
    HttpClient *http;
    AwsCredentials credentials;
} Aws;

json_t *aws_call(Aws *aws, AwsQuery *query, Err *err);
typedef bool AwsPageFn(void *context, const json_t *page, Err *err);
bool aws_call_paged(Aws *aws, AwsQuery *query, const char *token_path, AwsPageFn *each,
                    void *context, Err *err);

/* aws_describe.c */
/* An array of AutoScalingGroups: those of the names, or all if that is NULL. */
json_t *aws_list_groups(Aws *aws, const StrList *names, Err *err);
/* One version of a LaunchTemplateSpecification's template, by number or alias. */
json_t *aws_template_version(Aws *aws, const json_t *specification, const char *version,
                             bool resolves_image, Err *err);
void aws_query_add_template(AwsQuery *query, const char *prefix, const json_t *specification);
bool aws_instance_ids(const StrList *provider_ids, StrList *out, Err *err);
bool aws_describe(Cloud *cloud, const StrList *names, CloudDetail detail, CloudGroups *out,
                  Err *err);
bool aws_existing(Cloud *cloud, const StrList *provider_ids, StrList *out, Err *err);

/* aws_members.c */
bool aws_add_capacity(Cloud *cloud, const char *group, const StrList *ids, Err *err);
bool aws_retire(Cloud *cloud, const StrList *ids, Err *err);
bool aws_take_back(Cloud *cloud, const char *group, const StrList *ids, Err *err);
bool aws_withdraw(Cloud *cloud, const char *group, const StrList *ids, Err *err);

/* aws_image.c */
bool aws_check_version(Cloud *cloud, const StrList *names, const json_t *version, Err *err);
bool aws_set_version(Cloud *cloud, const char *group, const json_t *version, Err *err);
