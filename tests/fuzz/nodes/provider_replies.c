/* Any reply of either provider is refused, or gives machines that can be named again. */
#include "nodes/provider/aws_query.h"
#include "nodes/provider/aws_replies.h"
#include "nodes/provider/http_replies.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int64_t resolve(void *context, const json_t *template, const char *alias)
{
    (void)context, (void)template;
    return str_eq(alias, "$Latest");
}

static void read_as_aws(const Buf *body)
{
    Err err;
    AwsQuery groups_query = {.action = "DescribeAutoScalingGroups"};
    AwsQuery instances_query = {.action = "DescribeInstances"};
    const json_t *refused = aws_query_read(&groups_query, 400, body, &err);
    assert(!refused);
    AUTO_JSON json_t *described = aws_query_read(&groups_query, 200, body, &err);
    AUTO_JSON json_t *instances = aws_query_read(&instances_query, 200, body, &err);
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    AUTO_MAP Map alive = {0};
    aws_read_instances(instances, &alive, &err);
    aws_read_groups(described, resolve, NULL, &groups, &err);
    for (size_t i = 0; i < groups.count; i++)
        for (size_t j = 0; j < groups.items[i].count; j++)
            assert(aws_instance_id(groups.items[i].instances[j].provider_id));
}

static void read_as_http(const Buf *body)
{
    Err err;
    AUTO_JSON json_t *reply = json_parse(buf_text(body), body->len, &err);
    StrList asked = {(char *[]){"g"}, 1};
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    AUTO_STRLIST StrList existing = {0};
    replies_read_groups(reply, &asked, &groups, &err);
    replies_read_existing(reply, &asked, &existing, &err);
    assert(groups.count <= 1 && existing.count <= 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF Buf body = {0};
    buf_add(&body, data, size);
    read_as_aws(&body);
    read_as_http(&body);
    return 0;
}
