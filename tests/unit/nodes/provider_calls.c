/* Both providers against a server on loopback that follows a script. */
#include "io/fence.h"
#include "io/server.h"
#include "io/task.h"
#include "nodes/provider/cloud.h"
#include "unit.h"

typedef struct {
    const char *expects; /* the end of "PATH BODY" */
    int status;
    const char *reply;
} Step;

typedef struct {
    const char *name, *provider, *call;
    size_t machines; /* i-1, i-2 and so on */
    const char *want;
    Step steps[7];
} Case;

#define REFUSAL(code, message)                                                                     \
    "<ErrorResponse><Error><Code>" code "</Code><Message>" message "</Message></Error>"            \
    "</ErrorResponse>"
#define NO_SUCH_INSTANCE                                                                           \
    "<Response><Errors><Error><Code>InvalidInstanceID.NotFound</Code></Error></Errors></Response>"
#define NOT_PART REFUSAL("ValidationError", "The instance i-2 is not part of Auto Scaling group g.")
#define NOT_RUNNING REFUSAL("ValidationError", "Instance i-1 is not in correct state.")
#define DETACHED "<DetachInstancesResponse/>"
#define GROUPS(groups, rest)                                                                       \
    "<DescribeAutoScalingGroupsResponse><DescribeAutoScalingGroupsResult>"                         \
    "<AutoScalingGroups>" groups "</AutoScalingGroups>" rest                                       \
    "</DescribeAutoScalingGroupsResult></DescribeAutoScalingGroupsResponse>"
#define GROUP(desired, members)                                                                    \
    "<member><AutoScalingGroupName>g</AutoScalingGroupName><MaxSize>3</MaxSize>"                   \
    "<DesiredCapacity>" desired "</DesiredCapacity><Instances>" members "</Instances></member>"
#define MEMBER(state)                                                                              \
    "<member><InstanceId>i-1</InstanceId><AvailabilityZone>z</AvailabilityZone>"                   \
    "<LifecycleState>" state "</LifecycleState></member>"
#define INSTANCE(id, state, rest)                                                                  \
    "<DescribeInstancesResponse><reservationSet><item><instancesSet><item><instanceId>" id         \
    "</instanceId><instanceState><name>" state "</name></instanceState></item></instancesSet>"     \
    "</item></reservationSet>" rest "</DescribeInstancesResponse>"
#define HAS_ROOM                                                                                   \
    {                                                                                              \
        "member.1=g", 200, GROUPS(GROUP("2", ""), "")                                              \
    }
#define IS_FULL                                                                                    \
    {                                                                                              \
        "member.1=g", 200, GROUPS(GROUP("3", ""), "")                                              \
    }
#define RUNS                                                                                       \
    {                                                                                              \
        "Value.1=i-1", 200, INSTANCE("i-1", "running", "")                                         \
    }
#define STOPPED                                                                                    \
    {                                                                                              \
        "Value.1=i-1", 200, INSTANCE("i-1", "stopped", "")                                         \
    }
#define HTTP_GROUP(instances)                                                                      \
    "{\"groups\":[{\"name\":\"g\",\"desiredSize\":1,\"maxSize\":2,\"instances\":[" instances "]}]" \
    "}"

// clang-format off
static const Case cases[] = {
    {"groups come in pages", "aws", "describe", 0, "done g 2/3 aws:///z/i-1 Pending", {
        {"member.1=g", 200, GROUPS("", "<NextToken>a+/=</NextToken>")},
        {"member.1=g&NextToken=a%2B%2F%3D", 200, GROUPS("", "<NextToken>b</NextToken>")},
        {"member.1=g&NextToken=b", 200, GROUPS(GROUP("2", MEMBER("Pending")), "")}}},
    {"instances are filtered for, 200 at a time", "aws", "existing", 201,
     "done aws:///z/i-2 aws:///z/i-201", {
        {"Value.200=i-200", 200, INSTANCE("i-1", "terminated", "<nextToken>t</nextToken>")},
        {"Value.200=i-200&NextToken=t", 200, INSTANCE("i-2", "shutting-down", "")},
        {"Filter.1.Name=instance-id&Filter.1.Value.1=i-201", 200, INSTANCE("i-201", "stopped", "")}}},
    {"a reply without instances is not an empty one", "aws", "existing", 1, "passing", {
        {"", 200, "<DescribeInstancesResponse/>"}}},
    {"20 are detached at a time", "aws", "detach", 21, "done", {
        {"member.20=i-20", 200, DETACHED},
        {"Capacity=false&InstanceIds.member.1=i-21", 200, DETACHED}}},
    {"shrinking lowers the desired size", "aws", "shrink", 1, "done", {
        {"Capacity=true&InstanceIds.member.1=i-1", 200, DETACHED}}},
    {"one that is detached already does not hide the rest", "aws", "detach", 2, "done", {
        {"member.2=i-2", 400, NOT_PART},
        {"member.1=g", 200, GROUPS(GROUP("2", MEMBER("InService")), "")},
        {"false&InstanceIds.member.1=i-1", 200, DETACHED}}},
    {"all are detached already, in whatever words", "aws", "detach", 2, "done", {
        {"member.2=i-2", 400, REFUSAL("ValidationError", "No.")},
        {"member.1=g", 200, GROUPS(GROUP("2", MEMBER("Detaching")), "")}}},
    {"nor does one that is long gone", "aws", "terminate", 2, "done", {
        {"InstanceId.2=i-2", 400, NO_SUCH_INSTANCE},
        {"Value.2=i-2", 200, INSTANCE("i-2", "running", "")},
        {"InstanceId.1=i-2", 200, "<TerminateInstancesResponse/>"}}},
    {"what may pass is tried again", "aws", "detach", 1, "done", {
        {"", 400, REFUSAL("RequestTimeout", "")}, {"", 502, "<html>"}, {"", 200, "<html/>"},
        {"", 200, DETACHED}}},
    {"but only three times", "aws", "detach", 1, "passing: AWS: DetachInstances: HTTP 503", {
        {"", 503, ""}, {"", 503, ""}, {"", 503, ""}, {"", 503, ""}}},
    {"a refusal is final, and only its first line is told", "aws", "detach", 1,
     "final: AWS: DetachInstances: SignatureDoesNotMatch: No.|", {
        {"", 403, REFUSAL("SignatureDoesNotMatch", "No.\nx-amz-security-token:secret")},
        {"member.1=g", 200, GROUPS(GROUP("2", MEMBER("InService")), "")}}},
    {"attaching", "aws", "attach", 1, "done", {
        HAS_ROOM, RUNS, {"Name=g&InstanceIds.member.1=i-1", 200, "<AttachInstancesResponse/>"}}},
    {"a member of a full group needs no attaching", "aws", "attach", 1, "done", {
        {"", 200, GROUPS(GROUP("3", MEMBER("InService")), "")}}},
    {"nor does a machine that is gone", "aws", "attach", 1, "done", {
        IS_FULL, {"", 200, INSTANCE("i-1", "terminated", "")}}},
    {"one that is still leaving is not taken for a member", "aws", "attach", 1, "passing", {
        {"", 200, GROUPS(GROUP("2", MEMBER("Detaching")), "")}}},
    {"a full group", "aws", "attach", 1, "full", {IS_FULL, RUNS}},
    {"a group that fills up meanwhile", "aws", "attach", 1, "full", {
        HAS_ROOM, RUNS, {"", 400, REFUSAL("ValidationError", "sizes")}, IS_FULL, RUNS}},
    {"an attach that worked unheard, and filled the group", "aws", "attach", 1, "done", {
        HAS_ROOM, RUNS, {"", 500, ""}, {"", 400, REFUSAL("ValidationError", "sizes")},
        {"", 200, GROUPS(GROUP("3", MEMBER("Pending")), "")}}},
    {"one that is stopped has not been attached", "aws", "attach", 1, "passing", {
        HAS_ROOM, STOPPED, {"", 400, NOT_RUNNING}, HAS_ROOM, STOPPED}},
    {"one that ends meanwhile need not be", "aws", "attach", 1, "done", {
        HAS_ROOM, RUNS, {"", 400, NOT_RUNNING}, HAS_ROOM, {"", 200, INSTANCE("i-1", "terminated", "")}}},
    {"an attach that is denied", "aws", "attach", 1, "final: AWS: AttachInstances: AccessDenied", {
        HAS_ROOM, RUNS, {"", 403, REFUSAL("AccessDenied", "")}, HAS_ROOM, RUNS}},

    {"http: a group", "http", "describe", 0, "done g 1/2 m InService", {
        {"/v1/describe {\"findOutOfDate\":false,\"groups\":[\"g\"]}", 200,
         HTTP_GROUP("{\"providerID\":\"m\",\"state\":\"InService\",\"later\":1}")}}},
    {"http: a mistyped field is named", "http", "describe", 0,
     "final: cloud: describe: bad reply: groups[0]: instances[0]: providerID", {
        {"", 200, HTTP_GROUP("{\"providerId\":\"m\",\"state\":\"InService\"}")}}},
    {"http: only machines that were asked about", "http", "existing", 2, "done aws:///z/i-2|", {
        {"", 200, "{\"providerIDs\":[\"other\",\"aws:///z/i-2\"]}"}}},
    {"http: a missing list is not an empty one", "http", "existing", 1, "final", {{"", 200, "{}"}}},
    {"http: a web page terminates nothing", "http", "terminate", 1, "final", {{"", 200, "<p>"}}},
    {"http: 404 is no success", "http", "terminate", 1, "final", {{"", 404, ""}}},
    {"http: 429 is tried again", "http", "shrink", 1, "done", {
        {"", 429, ""}, {"/v1/shrink {\"group\":\"g\",\"providerIDs\":[\"aws:///z/i-1\"]}", 204, ""}}},
    {"http: a full group", "http", "attach", 1, "full: cloud: attach: HTTP 409: no room", {
        {"", 409, "{\"code\":\"GroupFull\",\"message\":\"no room\"}"}}},
    {"http: another conflict", "http", "attach", 1, "final", {{"", 409, "{}"}}},
};
// clang-format on

typedef struct {
    const Case *row;
    StrList requests;
    Buf got;
} Run;

static void follow_script(void *context, const ServerRequest *request, ServerReply *reply)
{
    Run *run = context;
    const Step *step = &run->row->steps[MIN(run->requests.count, COUNT(run->row->steps) - 1)];
    strlist_addf(&run->requests, "%s %.*s", request->path, (int)request->body_len, request->body);
    reply->status = step->status ?: 400;
    buf_adds(&reply->body, str_or(step->reply, ""));
}

static bool make_call(Cloud *cloud, const Case *row, Buf *result, Err *err)
{
    AUTO_STRLIST StrList ids = {0}, found = {0};
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    for (size_t i = 1; i <= row->machines; i++)
        strlist_addf(&ids, "aws:///z/i-%zu", i);
    if (str_eq(row->call, "terminate"))
        return cloud_retire(cloud, &ids, err);
    if (str_eq(row->call, "attach"))
        return cloud_take_back(cloud, "g", &ids, err);
    if (str_eq(row->call, "detach") || str_eq(row->call, "shrink"))
        return (str_eq(row->call, "detach") ? cloud_add_capacity : cloud_withdraw)(cloud, "g", &ids,
                                                                                   err);
    bool ok = row->machines ? cloud_existing(cloud, &ids, &found, err)
                            : cloud_describe(cloud, &(StrList){(char *[]){"g", "g"}, 2},
                                             DESCRIBE_MEMBERS, &groups, err);
    for (size_t i = 0; i < found.count; i++)
        buf_addf(result, " %s", found.items[i]);
    for (size_t i = 0; ok && i < groups.count; i++) {
        const CloudGroup *group = &groups.items[i];
        buf_addf(result, " %s %d/%d %s %s", group->name, (int)group->desired, (int)group->max_size,
                 group->instances[0].provider_id, group->instances[0].state);
    }
    return ok;
}

static void play(void *context)
{
    Run *run = context;
    Err err;
    HttpServer *server = http_server_start(
        &(ServerOptions){.address = "127.0.0.1:0", .handler = follow_script, .context = run}, &err);
    AUTO_FREE char *url = xasprintf("http://127.0.0.1:%d", http_server_port(server));
    setenv("AWS_ENDPOINT_URL", url, 1);
    const char *provider = run->row->provider;
    Cloud *cloud = cloud_open(
        &(CloudSettings){provider, .url = str_eq(provider, "http") ? url : NULL}, NULL, &err);
    AUTO_BUF Buf result = {0};
    if (make_call(cloud, run->row, &result, &err))
        buf_addf(&run->got, "done%s|", buf_text(&result));
    else if (cloud_group_is_full(&err))
        buf_addf(&run->got, "full: %s|", err.text);
    else
        buf_addf(&run->got, "%s: %s|", err.kind == ERR_INPUT ? "final" : "passing", err.text);
    cloud_close(cloud);
    http_server_stop(server);
}

static void check(void **state)
{
    Run run = {.row = *state};
    task_main(play, &run);
    if (!str_starts(run.got.data, run.row->want))
        fail_msg("got %s", run.got.data);
    size_t steps = 0;
    while (run.row->steps[steps].status)
        steps++;
    assert_int_equal(run.requests.count, steps);
    for (size_t i = 0; i < steps; i++)
        if (!str_ends(run.requests.items[i], run.row->steps[i].expects))
            fail_msg("request %zu is %s", i + 1, run.requests.items[i]);
    strlist_free(&run.requests);
    buf_free(&run.got);
}

static const Case fenced[] = {
    {"AWS gets nothing without a Lease",
     "aws",
     "detach",
     1,
     "passing: AWS: DetachInstances: this replica holds no Lease",
     {{0}}},
};

static void check_fenced(void **state)
{
    fence_set(0);
    check(state);
    fence_set(NEVER);
}

int main(void)
{
    clearenv();
    setenv("AWS_EC2_METADATA_DISABLED", "true", 1);
    setenv("AWS_REGION", "lab-1", 1);
    setenv("AWS_ACCESS_KEY_ID", "lab", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "lab", 1);
    return RUN_TABLE(cases, check) + RUN_TABLE(fenced, check_fenced);
}
