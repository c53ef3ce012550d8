#include "nodes/observer/survey.h"
#include "unit.h"

#define BEFORE "2027-01-01T00:00:00Z"
#define THEN "2027-01-02T00:00:00Z"
#define AFTER "2027-01-03T00:00:00Z"

/* With ' for ". */
static json_t *parse(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, '\''));)
        *at = '"';
    Err err;
    json_t *value = json_parse(copy, strlen(copy), &err);
    assert_non_null(value);
    return value;
}

static const Zone *only_utc(const char *name, Err *err)
{
    (void)name, (void)err;
    return zone_utc();
}

static Survey empty_survey(void)
{
    return (Survey){json_array(), json_array(), json_array(), .stale_daemons = json_object()};
}

/* A NodeGroup and its group in the cloud, with no nodes yet. */
static json_t *add_group(Survey *survey, const char *name, const char *spec)
{
    json_t *group = json_pack("{s{ss} s{ss s{s{ss}} s{ss si}}}", "metadata", "name", name, "spec",
                              "nodeGroupName", name, "nodeSelector", "matchLabels", "pool", name,
                              "cycleSettings", "method", "Drain", "concurrency", 1);
    AUTO_JSON json_t *more = parse(str_or(spec, "{}"));
    json_object_update(json_at(group, "spec"), more);
    json_array_append_new(survey->groups, group);
    ARRAY_PUSH(survey->cloud.items, survey->cloud.count)->name = xstrdup(name);
    return group;
}

/* To the group that was added last. */
static CloudInstance *add_node(Survey *survey, const char *name, const char *made, const char *why)
{
    CloudGroup *group = &survey->cloud.items[survey->cloud.count - 1];
    json_array_append_new(survey->nodes,
                          json_pack("{s{ss ss s{ss}} s{ss}}", "metadata", "name", name,
                                    "creationTimestamp", made, "labels", "pool", group->name,
                                    "spec", "providerID", name));
    CloudInstance *instance = ARRAY_PUSH(group->instances, group->count);
    *instance =
        (CloudInstance){xstrdup(name), .stage = MACHINE_IN_SERVICE, .out_of_date = xstrdup(why)};
    return instance;
}

/* As the observer would have made it for nodes that were stale for that reason. */
static void add_request(Survey *survey, const json_t *group, const char *phase, const char *made,
                        const char *why)
{
    StaleNode stale = {NULL, DETECTOR_CLOUD, why};
    GroupFinding finding = {.group = group, .stale = &stale, .stale_count = why != NULL};
    json_t *request = finding_request(&finding, "ns");
    json_set_text(json_at(request, "metadata"), "creationTimestamp", made);
    json_set_text(json_ensure(request, "status"), "phase", phase);
    json_array_append_new(survey->requests, request);
}

static void assert_states(const Survey *survey, const char *want)
{
    AUTO_GROUP_FINDINGS GroupFindings findings = survey_decide(survey, only_utc, 0);
    AUTO_BUF Buf got = {0};
    for (size_t i = 0; i < findings.count; i++)
        buf_addf(&got, "%s%s", i ? " " : "", group_state_name(findings.items[i].state));
    assert_string_equal(buf_text(&got), want);
}

/* One group with one node, and after it a stale group of priority 1. */
typedef struct {
    const char *name, *want;
    const char *why, *made, *spec;
    struct {
        const char *phase, *made, *why;
    } requests[2];
} Case;

// clang-format off
static const Case cases[] = {
    {"a current group lets the next go", "UpToDate Due", .why = NULL},
    {"the lowest priority goes first", "Due Waiting", .why = "old"},
    {"equal priorities go together", "Due Due", "old", .spec = "{'priority':1}"},
    {"a higher value goes later", "Waiting Due", "old", .spec = "{'priority':2}"},
    {"a new request locks", "Cycling Waiting", "old", .requests = {{"", THEN, NULL}}},
    {"a failed one too", "Failed Waiting", "old", .requests = {{"Failed", THEN, NULL}}},
    {"unless it is allowed", "Due Waiting", "old", .spec = "{'maxFailedCycleNodeRequests':1}",
     .requests = {{"Failed", THEN, NULL}}},
    {"but it still holds up later priorities", "UpToDate Waiting",
     .spec = "{'maxFailedCycleNodeRequests':1}", .requests = {{"Failed", THEN, NULL}}},
    {"an invalid group holds up nobody", "Skipped Due", "old",
     .spec = "{'cycleSettings':{'method':'Drain'}}"},
    {"nor does one that the cloud lacks", "Skipped Due", "old", .spec = "{'nodeGroupsList':['x']}"},
    {"a paused group does", "Waiting Waiting", "old", .spec = "{'paused':true}"},
    {"but not while it is current", "UpToDate Due", .spec = "{'paused':true}"},
    {"a closed window", "Waiting Waiting", "old",
     .spec = "{'schedule':{'cron':'0 5 * * *','duration':'1h'}}"},
    {"an open one", "Due Waiting", "old", .spec = "{'schedule':{'cron':'0 0 * * *','duration':'1h'}}"},
    {"a replacement is stale as its forerunner was", "Halted Waiting", "old", AFTER,
     .requests = {{"Successful", THEN, "old"}}},
    {"also one of the same second", "Halted Waiting", "old", THEN,
     .requests = {{"Successful", THEN, "old"}}},
    {"a further change is no halt", "Due Waiting", "older", AFTER,
     .requests = {{"Successful", THEN, "old"}}},
    {"nor is a node that the request left out", "Due Waiting", "old", BEFORE,
     .requests = {{"Successful", THEN, "old"}}},
    {"only the latest cycle counts", "Due Waiting", "old", AFTER,
     .requests = {{"Successful", THEN, NULL}, {"Successful", BEFORE, "old"}}},
};
// clang-format on

static void check(void **state)
{
    const Case *row = *state;
    AUTO_SURVEY Survey survey = empty_survey();
    const json_t *group = add_group(&survey, "a", row->spec);
    add_node(&survey, "a1", str_or(row->made, BEFORE), row->why);
    for (size_t i = 0; i < COUNT(row->requests) && row->requests[i].phase; i++)
        add_request(&survey, group, row->requests[i].phase, row->requests[i].made,
                    row->requests[i].why);
    add_group(&survey, "b", "{'priority':1}");
    add_node(&survey, "b1", BEFORE, "old");
    assert_states(&survey, row->want);
}

static void a_request_has_the_nodes_of_the_first_detector(void **state)
{
    (void)state;
    AUTO_SURVEY Survey survey = empty_survey();
    add_group(&survey, "a", NULL);
    add_node(&survey, "daemon", BEFORE, NULL);
    add_node(&survey, "one", BEFORE, "old");
    add_node(&survey, "starting", BEFORE, "old")->stage = MACHINE_STARTING;
    add_node(&survey, "two", BEFORE, "older");
    json_set_text(survey.stale_daemons, "daemon", "behind");
    AUTO_GROUP_FINDINGS GroupFindings findings = survey_decide(&survey, only_utc, 0);
    AUTO_JSON json_t *request = finding_request(&findings.items[0], "ns");
    AUTO_FREE char *names = json_to_text(json_at(request, "spec.nodeNames"));
    assert_string_equal(names, "[\"one\",\"two\"]");
    assert_string_equal(json_annotation(request, "reason"), "one: old\ntwo: older");
    assert_string_equal(json_text(request, "metadata.generateName"), "observer-a-");
}

static void a_node_that_was_shut_out_is_due_once_its_request_is_deleted(void **state)
{
    (void)state;
    AUTO_SURVEY Survey survey = empty_survey();
    add_request(&survey, add_group(&survey, "a", NULL), "Failed", THEN, NULL);
    add_node(&survey, "old", BEFORE, NULL)->provider_id[0] = 'X';
    json_t *request = json_array_get(survey.requests, 0);
    json_object_set_new(json_at(request, "status"), "currentNodes",
                        parse("[{'providerId':'old'}]"));
    json_object_set_new(json_at(request, "metadata"), "finalizers",
                        parse("['convoy.kumodo.io/heal']"));
    assert_states(&survey, "Failed");
    json_set_text(json_at(request, "metadata"), "deletionTimestamp", AFTER);
    assert_states(&survey, "Due");
    survey.cloud.items[0].instances[0].provider_id[0] = 'o';
    assert_states(&survey, "UpToDate");
}

static void a_straggler_does_not_halt_but_half_do(void **state)
{
    (void)state;
    AUTO_SURVEY Survey survey = empty_survey();
    add_request(&survey, add_group(&survey, "a", NULL), "Successful", THEN, "old");
    json_object_set_new(json_at(json_array_get(survey.requests, 0), "spec"), "nodeNames",
                        parse("['w','x','y','z']"));
    add_node(&survey, "late", AFTER, "old");
    assert_states(&survey, "Due");
    add_node(&survey, "z", BEFORE, "old");
    assert_states(&survey, "Halted");
}

static void the_reasons_of_5000_nodes_fit_into_annotations(void **state)
{
    (void)state;
    AUTO_SURVEY Survey survey = empty_survey();
    add_group(&survey, "a", NULL);
    for (int i = 0; i < 5000; i++) {
        AUTO_FREE char *name = xasprintf("%060d", i);
        add_node(&survey, name, BEFORE, name);
    }
    AUTO_GROUP_FINDINGS GroupFindings findings = survey_decide(&survey, only_utc, 0);
    AUTO_JSON json_t *request = finding_request(&findings.items[0], "ns");
    AUTO_FREE char *annotations = json_to_text(json_at(request, "metadata.annotations"));
    assert_int_equal(json_array_size(json_at(request, "spec.nodeNames")), 5000);
    assert_true(strlen(annotations) < 256 * KIB);
}

static void without_the_cloud_only_daemons_are_known(void **state)
{
    (void)state;
    AUTO_SURVEY Survey survey = empty_survey();
    const char *const names[] = {"a", "b", "c"};
    for (size_t i = 0; i < COUNT(names); i++) {
        add_group(&survey, names[i], i == 2 ? "{'priority':1}" : NULL);
        add_node(&survey, names[i], BEFORE, NULL);
    }
    cloud_groups_free(&survey.cloud);
    survey.cloud_failure = xstrdup("down");
    json_set_text(survey.stale_daemons, "c", "behind");
    assert_states(&survey, "Unknown Unknown Waiting");
    json_set_text(survey.stale_daemons, "b", "behind");
    assert_states(&survey, "Unknown Due Waiting");
}

static void two_groups_of_the_same_machines_take_turns(void **state)
{
    (void)state;
    AUTO_SURVEY Survey survey = empty_survey();
    add_group(&survey, "a", NULL);
    add_node(&survey, "a1", BEFORE, "old");
    add_group(&survey, "b", "{'nodeGroupName':'a','nodeSelector':{'matchLabels':{'pool':'a'}}}");
    assert_states(&survey, "Due Waiting");
}

typedef struct {
    const char *name;
    bool stale;
    const char *daemon_set, *pod;
} DaemonCase;

#define HASH(hash) "'labels':{'controller-revision-hash':'" hash "'}"
#define OWNER(uid) "'ownerReferences':[{'kind':'DaemonSet','uid':'" uid "'}]"

static const DaemonCase daemons[] = {
    {"an old Pod", true, "{}", "{}"},
    {"a Pod of the highest revision", false, "{}", "{'metadata':{" HASH("new") "}}"},
    {"a Pod that does not run", false, "{}", "{'status':{'phase':'Pending'}}"},
    {"a Pod that is going", false, "{}", "{'metadata':{'deletionTimestamp':'now'}}"},
    {"another owner's Pod", false, "{}", "{'metadata':{" OWNER("other") "}}"},
    {"a rolling update", false, "{'spec':{'updateStrategy':{'type':'RollingUpdate'}}}", "{}"},
    {"an edit that has no revision yet", false, "{'metadata':{'generation':3}}", "{}"},
};

static json_t *only_changed(const char *usual, const char *change)
{
    json_t *object = parse(usual);
    AUTO_JSON json_t *changes = parse(change);
    json_object_update_recursive(object, changes);
    return json_pack("[o]", object);
}

static void check_daemon(void **state)
{
    const DaemonCase *row = *state;
    AUTO_JSON json_t *sets =
        only_changed("{'metadata':{'uid':'u','generation':2},'status':{'observedGeneration':2},"
                     "'spec':{'updateStrategy':{'type':'OnDelete'}}}",
                     row->daemon_set);
    // clang-format off
    AUTO_JSON json_t *pods = only_changed(
        "{'metadata':{" HASH("old") "," OWNER("u") "},'spec':{'nodeName':'n'},"
        "'status':{'phase':'Running'}}", row->pod);
    AUTO_JSON json_t *revisions = parse(
        "[{'revision':10,'metadata':{" HASH("new") "," OWNER("u") "}},"
        "{'revision':9,'metadata':{" HASH("old") "," OWNER("u") "}},"
        "{'revision':11,'metadata':{" HASH("foreign") "," OWNER("other") "}}]");
    // clang-format on
    AUTO_JSON json_t *stale = json_object();
    survey_find_stale_daemons(sets, revisions, pods, stale);
    assert_int_equal(json_object_get(stale, "n") != NULL, row->stale);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_has_the_nodes_of_the_first_detector),
        cmocka_unit_test(a_node_that_was_shut_out_is_due_once_its_request_is_deleted),
        cmocka_unit_test(a_straggler_does_not_halt_but_half_do),
        cmocka_unit_test(the_reasons_of_5000_nodes_fit_into_annotations),
        cmocka_unit_test(without_the_cloud_only_daemons_are_known),
        cmocka_unit_test(two_groups_of_the_same_machines_take_turns),
    };
    return RUN_TABLE(cases, check) + RUN_TABLE(daemons, check_daemon) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
