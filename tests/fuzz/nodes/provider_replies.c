/* Any reply of either provider is refused, or gives machines that can be named again. */
#include "nodes/provider/aws_query.h"
#include "nodes/provider/aws_replies.h"
#include "nodes/provider/http_replies.h"
#include "nodes/provider/provider.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const json_t *find_version(void *group, const json_t *template UNUSED,
                                  const char *version UNUSED, bool resolves_image)
{
    return json_at(group, resolves_image ? "resolved" : "version");
}

static const char *find_image(void *group UNUSED, const json_t *instance)
{
    return json_str(instance, "image");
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
    AUTO_JSON json_t *images = json_object();
    aws_read_instances(instances, images, &err);
    json_t *group =
        json_array_get(json_at(described, "DescribeAutoScalingGroupsResult.AutoScalingGroups"), 0);
    for (CloudDetail detail = DESCRIBE_MEMBERS; detail <= DESCRIBE_VERSIONS; detail++)
        aws_read_group(group, detail, &(AwsLookups){group, find_version, find_image},
                       cloud_add_group(&groups, "g"), &err);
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
