#include "health/cause.h"
#include "manifest/testing.h"

#define POD(metadata, status) "{metadata: {" metadata "}, status: {" status "}}"
#define APP(fields) "phase: Running, containerStatuses: [{name: app, image: 'web:2', " fields "}]"
#define WAITING(reason) "state: {waiting: {reason: " reason "}}"
#define RUNNING "state: {running: {}}"
#define KILLED "lastState: {terminated: {exitCode: 137, reason: OOMKilled}}"
#define CRASHING APP(WAITING("CrashLoopBackOff") ", " KILLED)
#define CRASH_TEXT "container app is in a crash loop with exit code 137 (OOMKilled)"
#define NO_IMAGE APP(WAITING("ErrImagePull, message: not found"))

typedef struct {
    const char *name, *items;
    const char *want; /* NULL for no cause */
    const char *log;  /* "POD CONTAINER", and " previous" */
} Case;

static const Case pod_cases[] = {
    {"no Pods", "", .want = NULL},
    {"a ready Pod that once crashed", POD("name: a", APP("ready: true, " RUNNING ", " KILLED)),
     .want = NULL},
    {"starting is no cause", POD("name: a", APP(WAITING("ContainerCreating"))), .want = NULL},
    {"a Pod being deleted is no cause", POD("name: a, deletionTimestamp: t", CRASHING),
     .want = NULL},
    {"an image", POD("name: a", NO_IMAGE),
     .want = "Pod a: container app cannot pull image web:2: not found"},
    {"configuration", POD("name: a", APP(WAITING("CreateContainerConfigError, message: no key"))),
     .want = "Pod a: container app cannot start: no key"},
    {"a crash loop", POD("name: a", CRASHING), "Pod a: " CRASH_TEXT, "a app previous"},
    {"an exit", POD("name: a", APP("state: {terminated: {exitCode: 3, message: \"bye\\n\"}}")),
     "Pod a: container app stopped with exit code 3: bye", "a app"},
    {"between two crashes", POD("name: a", APP(RUNNING ", " KILLED)),
     "Pod a: container app is not ready after it stopped with exit code 137 (OOMKilled)",
     "a app previous"},
    {"a finished init container is fine",
     POD("name: a",
         "initContainerStatuses: [{name: i, state: {terminated: {exitCode: 0}}}], " APP(RUNNING)),
     "Pod a: container app is running but not ready", "a app"},
    {"unschedulable",
     POD("name: a", "conditions: [{type: PodScheduled, status: 'False', message: no cpu}]"),
     .want = "Pod a: cannot be scheduled: no cpu"},
    {"a readiness gate",
     POD("name: a", "phase: Running, conditions: [{type: Ready, status: 'False', message: gate}]"),
     .want = "Pod a: not ready: gate"},
    {"the most telling wins", POD("name: a", CRASHING) "," POD("name: b", NO_IMAGE),
     .want = "Pod b: container app cannot pull image web:2: not found"},
    {"an old eviction does not hide today's trouble",
     POD("name: a", "phase: Failed, reason: Evicted") "," POD("name: b", APP(RUNNING)),
     "Pod b: container app is running but not ready", "b app"},
    {"then the newest",
     POD("name: a, creationTimestamp: '2027-01-01T00:00:00Z'",
         CRASHING) "," POD("name: b, creationTimestamp: '2027-01-01T00:00:01Z'", CRASHING),
     "Pod b: " CRASH_TEXT, "b app previous"},
    {"then the first by name", POD("name: b", CRASHING) "," POD("name: a", CRASHING),
     "Pod a: " CRASH_TEXT, "a app previous"},
};

static void check_with(const Case *row, bool (*find)(const json_t *, Cause *))
{
    AUTO_FREE char *list = xasprintf("[%s]", row->items);
    AUTO_JSON json_t *items = parse_yaml(list);
    Cause cause;
    assert_int_equal(find(items, &cause), row->want != NULL);
    assert_string_equal(cause.text, str_or(row->want, ""));
    AUTO_BUF Buf log = {0};
    if (cause.log_pod)
        buf_addf(&log, "%s %s%s", cause.log_pod, cause.log_container,
                 cause.log_previous ? " previous" : "");
    assert_string_equal(buf_text(&log), str_or(row->log, ""));
}

static void check_pods(void **state)
{
    check_with(*state, cause_from_pods);
}

#define EVENT(type, message, time)                                                                 \
    "{involvedObject: {kind: Job, name: a}, type: " type ", message: " message ", " time "}"
#define AT(second) "'2027-01-01T00:00:0" second "Z'"

static const Case event_cases[] = {
    {"normal events are no cause", EVENT("Normal", "created", ""), .want = NULL},
    {"the newest warning",
     EVENT("Warning", "quota", "lastTimestamp: " AT("2")) "," EVENT("Warning", "old",
                                                                    "lastTimestamp: " AT("1")),
     .want = "Job a: quota"},
    {"a series counts from its last time",
     EVENT("Warning", "again",
           "eventTime: " AT("1.5") ", series: {lastObservedTime: " AT(
               "3") "}") "," EVENT("Warning", "once", "lastTimestamp: null, eventTime: " AT("2")),
     .want = "Job a: again"},
};

static void check_events(void **state)
{
    check_with(*state, cause_from_events);
}

static const Case log_cases[] = {
    {"an empty log", "\n \n", .want = "x"},
    {"the last three lines", "1\n2\n\n3\r\n4", .want = "x; last log lines: 2 | 3 | 4"},
    {"colours and controls", "\x1b[1;31mfatal\x1b[0m\a\n", .want = "x; last log lines: fatal?"},
};

static void check_log(void **state)
{
    const Case *row = *state;
    Cause cause = {.text = "x"};
    cause_add_log(&cause, row->items);
    assert_string_equal(cause.text, row->want);
}

static void a_long_line_leaves_room_for_the_last(void **state)
{
    (void)state;
    AUTO_FREE char *log = xasprintf("%05000d\nfatal\n", 0);
    Cause cause = {.text = "x"};
    cause_add_log(&cause, log);
    assert_true(str_ends(cause.text, "000... | fatal"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_long_line_leaves_room_for_the_last)};
    return RUN_TABLE(pod_cases, check_pods) + RUN_TABLE(event_cases, check_events) +
           RUN_TABLE(log_cases, check_log) + cmocka_run_group_tests(tests, NULL, NULL);
}
