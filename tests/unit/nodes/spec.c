#include "unit.h"

#include "manifest/yaml/yaml.h"
#include "nodes/progress.h"
#include "nodes/request.h"
#include "nodes/spec.h"

static json_t *yaml(const char *text)
{
    Err err;
    json_t *value = yaml_read_one("test", text, strlen(text), &err);
    if (!value)
        fail_msg("%s", err.text);
    return value;
}

static json_t *group_with(const char *changes)
{
    json_t *group = yaml("metadata: {name: web}\n"
                         "spec: {nodeGroupName: asg, nodeSelector: {matchLabels: {role: web}},\n"
                         "  cycleSettings: {method: Drain, concurrency: 1}}");
    AUTO_JSON json_t *changed = yaml(changes);
    json_object_update(json_at(group, "spec"), changed);
    return group;
}

typedef struct {
    const char *name, *spec, *prefix, *node;
    const char *fault; /* NULL if it is valid */
} NewCase;

#define TEN "abcdefghij"

static const NewCase new_requests[] = {
    {"valid", "{}", "x", "web-1", NULL},
    {"no concurrency", "cycleSettings: {method: Wait}", .fault = "concurrency set to 0"},
    {"negative concurrency", "cycleSettings: {method: Wait, concurrency: -2}",
     .fault = "concurrency cannot be less than 0"},
    {"negative timeout", "cycleSettings: {method: Wait, concurrency: 1, cyclingTimeout: -1h}",
     .fault = "cyclingTimeout cannot be less than 0 seconds"},
    {"days", "cycleSettings: {method: Wait, concurrency: 1, volumeDetachTimeout: 1d}",
     .fault = "volumeDetachTimeout"},
    {"no nodes", "nodeSelector: {matchLabels: {role: none}}", .fault = "scaled to 0"},
    {"another group's node", "{}", NULL, "db-1", "\"db-1\" does not exist in the nodegroup"},
    {"an empty selector would take all nodes", "nodeSelector: {}", .fault = "cannot be empty"},
    {"a comma would change the selector", "nodeSelector: {matchLabels: {role: 'web,a=b'}}",
     .fault = "not a label's value"},
    {"an unknown operator", "nodeSelector: {matchExpressions: [{key: a, operator: Gt}]}",
     .fault = "\"Gt\" is not a valid"},
    {"a key's prefix is a DNS name", "nodeSelector: {matchLabels: {a..b/c: d}}",
     .fault = "is not a label's key"},
    {"In needs values", "nodeSelector: {matchExpressions: [{key: a, operator: In}]}",
     .fault = "needs values"},
    {"no group in the cloud", "nodeGroupName: ''", .fault = "both empty"},
    {"a bad period", "healthChecks: [{waitPeriod: 1m}, {waitPeriod: x}]",
     .fault = "healthChecks[1].waitPeriod"},
    {"a bad label", "{}", "a_b", NULL, "label value is not valid"},
    {"a name starts with a letter", "{}", "1st", NULL, "DNS-1035"},
    {"63 characters", "{}", TEN TEN TEN TEN TEN "abc", NULL, NULL},
    {"64, with the generated end", "{}", TEN TEN TEN TEN TEN "abcd", NULL, "no more than 63"},
};

static void check_new(void **state)
{
    const NewCase *c = *state;
    AUTO_JSON json_t *group = group_with(c->spec);
    AUTO_JSON json_t *nodes = yaml("- metadata: {name: web-1, labels: {role: web}}\n"
                                   "- metadata: {name: db-1, labels: {role: db}}");
    AUTO_STRLIST StrList named = {0};
    if (c->node)
        strlist_add(&named, c->node);
    AUTO_JSON json_t *request =
        cycle_request_from_group(group, &(RequestOrigin){"ns", c->prefix, true, "test", &named});
    Err err = {0};
    assert_int_equal(cycle_request_check_new(request, nodes, &err), !c->fault);
    if (c->fault)
        assert_contains(err.text, c->fault);
}

static void clients_below_version_one_are_refused(void **state)
{
    (void)state;
    const char *const versions[] = {"", "undefined", "1.0.0", "v2.1", "0.9.9", "nonsense"};
    for (size_t i = 0; i < COUNT(versions); i++) {
        AUTO_JSON json_t *request = group_with("{}");
        json_set_text(json_ensure(request, "metadata.annotations"), ANNOTATION_CLIENT_VERSION,
                      versions[i]);
        Err err;
        assert_int_equal(cycle_request_check(request, &err), i < 4);
    }
}

static void a_group_is_its_set_of_names(void **state)
{
    (void)state;
    AUTO_JSON json_t *a = group_with("{nodeGroupName: b, nodeGroupsList: [a, b]}");
    AUTO_JSON json_t *same = group_with("{nodeGroupName: '', nodeGroupsList: [b, '', a]}");
    AUTO_JSON json_t *part = group_with("{nodeGroupName: a}");
    assert_true(cycle_same_group(a, same));
    assert_false(cycle_same_group(a, part));
}

typedef struct {
    const char *name, *status, *statuses, *steps;
} ProgressCase;

#define STATUS_OF_A(uid, phase)                                                                    \
    "- {metadata: {ownerReferences: [{uid: " uid                                                   \
    "}]}, spec: {nodeName: a}, status: {phase: " phase "}}"

static const ProgressCase progress[] = {
    {"a batch begins", "{phase: ScalingUp, currentNodes: [{name: a}], nodesAvailable: [{name: b}]}",
     "[]", "ScalingUp Queued"},
    {"a drain", "{phase: WaitingTermination, nodesAvailable: [{name: b}]}",
     STATUS_OF_A("u", "DrainingPods"), "DrainingPods Queued"},
    {"a node is not done just for being in no list",
     "{phase: WaitingTermination, nodesAvailable: [{name: b}]}", STATUS_OF_A("other", "Successful"),
     "Unknown Queued"},
    {"it is once it is counted", "{phase: Failed, numNodesCycled: 1, currentNodes: [{name: b}]}",
     "[]", "Replaced Queued"},
    {"success", "{phase: Successful}", "[]", "Replaced Replaced"},
};

static void check_progress(void **state)
{
    const ProgressCase *c = *state;
    AUTO_JSON json_t *request =
        json_pack("{s{ss}so}", "metadata", "uid", "u", "status", yaml(c->status));
    json_object_set_new(json_at(request, "status"), "nodesToTerminate",
                        yaml("[{name: a}, {name: b}]"));
    AUTO_JSON json_t *statuses = yaml(c->statuses);
    size_t count;
    AUTO_FREE NodeProgress *nodes = cycle_progress(request, statuses, &count);
    assert_int_equal(count, 2);
    AUTO_FREE char *steps = xasprintf("%s %s", nodes[0].step, nodes[1].step);
    assert_string_equal(steps, c->steps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clients_below_version_one_are_refused),
        cmocka_unit_test(a_group_is_its_set_of_names),
    };
    return RUN_TABLE(new_requests, check_new) + RUN_TABLE(progress, check_progress) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
