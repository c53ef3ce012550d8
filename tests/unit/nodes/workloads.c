/* Whether a workload has got over a drain, and what a drain would do to it. */
#include "nodes/drain/predict.h"
#include "nodes/drain/workload.h"
#include "nodes/yaml.h"

/* Seconds are those of the first minute of 1970. */
#define AT(second) "'1970-01-01T00:00:" second "Z'"
#define POD_WITH(metadata, node, ready, second)                                                    \
    "{metadata: {name: p, namespace: shop, creationTimestamp: " AT(                                \
        second) ", " metadata "}, "                                                                \
                "spec: {nodeName: " node                                                           \
                "}, status: {phase: Running, conditions: [{type: Ready, status: '" ready           \
                "', lastTransitionTime: " AT(second) "}]}},"
#define OWNED                                                                                      \
    "labels: {pod-template-hash: x}, ownerReferences: [{kind: ReplicaSet, name: web-x, "           \
    "controller: true}]"
#define ON(node) POD_WITH(OWNED, node, "True", "01")
#define READY ON("a")
#define UNREADY(second) POD_WITH(OWNED, "a", "False", second)

/* It had two ready Pods. The evictions began at 10 s, and the timeout is 20 s. */
static const struct Recovery {
    const char *name, *owner, *pods; /* owner is "" if it is gone, and NULL if it cannot be read */
    Millis drained, now;
    GateAnswer answer;
} recoveries[] = {
    {"as before", "{}", READY READY, 15, 16, GATE_GO},
    {"one is starting", "{}", READY UNREADY("12"), 15, 34, GATE_WAIT},
    {"and never gets ready", "{}", READY UNREADY("12"), 15, 35, GATE_STOP},
    {"a later Pod has its own time", "{}", READY UNREADY("30"), 15, 50, GATE_WAIT},
    {"it also runs out while a budget holds the drain", "{}", READY UNREADY("12"), 0, 33,
     GATE_STOP},
    {"but not for a Pod from before", "{}", READY UNREADY("02"), 0, 59, GATE_WAIT},
    {"a Pod that was never ready is not waited for", "{}", READY READY UNREADY("02"), 15, 16,
     GATE_GO},
    {"none can be made", "{}", READY, 15, 35, GATE_STOP},
    {"it was scaled down", "{spec: {replicas: 1}}", READY, 15, 16, GATE_GO},
    {"it was scaled up", "{spec: {replicas: 5}}", READY READY, 15, 16, GATE_GO},
    {"it was deleted", "", "", 15, 16, GATE_GO},
    {"minReadySeconds", "{spec: {minReadySeconds: 16}}", READY READY, 15, 16, GATE_WAIT},
    {"an unreadable owner may be about to make one", NULL, READY, 15, 24, GATE_WAIT},
    {"or want no more", NULL, READY, 15, 25, GATE_GO},
};

static void check_recovery(void **state)
{
    const struct Recovery *row = *state;
    AUTO_FREE char *text = xasprintf("[%s]", row->pods);
    AUTO_JSON json_t *before = from_yaml("{ready: 2}"), *pods = from_yaml(text);
    AUTO_JSON json_t *owner = from_yaml(str_or(row->owner, NULL));
    RecoveryTimes times = {10 * SECOND, row->drained ? row->drained * SECOND : NEVER, 20 * SECOND};
    Gate gate = workload_gate(before, &(WorkloadState){row->owner != NULL, owner, pods}, &times,
                              row->now * SECOND);
    assert_int_equal(gate.answer, row->answer);
}

#define BUDGET(status)                                                                             \
    "{metadata: {name: b, namespace: shop}, spec: {selector: {}}, status: {" status "}}"

/* Nodes a and b are to be replaced. */
static const struct Forecast {
    const char *name, *settings, *pods, *budgets, *kind, *words;
} forecasts[] = {
    {"one at a time", "concurrency: 1", ON("a") ON("b"), "", NULL, NULL},
    {"both at once", "concurrency: 2", ON("a") ON("b"), "", "Downtime",
     "can take all 2, on 2 nodes"},
    {"all at once", "concurrency: 0", ON("a") ON("b"), "", "Downtime", "can take all 2"},
    {"both on one node", "concurrency: 1", ON("a") ON("a"), "", "Downtime", "on 1 node"},
    {"one is elsewhere", "concurrency: 2", ON("a") ON("z") ON("b"), "", NULL, NULL},
    {"the other is not ready", "concurrency: 1", ON("b") UNREADY("01"), "", "Downtime",
     "Deployment shop/web has only one ready Pod"},
    {"a surge covers it", "concurrency: 1, surge: true", ON("a"), "", NULL, NULL},
    {"a budget keeps one", "concurrency: 2", ON("a") ON("b"),
     BUDGET("desiredHealthy: 1, disruptionsAllowed: 1"), NULL, NULL},
    {"a budget keeps all", "concurrency: 1", ON("a"), BUDGET("desiredHealthy: 1"), "Blocked",
     "PodDisruptionBudget shop/b does not let Pod shop/p go"},
    {"on another node it does not matter", "concurrency: 1", ON("z"), BUDGET(""), NULL, NULL},
    {"a bare Pod", "concurrency: 1", POD_WITH("", "a", "True", "01"), "", "Downtime",
     "has no controller"},
    {"a marked one", "concurrency: 1",
     POD_WITH("annotations: {karpenter.sh/do-not-disrupt: 'true'}", "a", "True", "01"), "",
     "Blocked", "is marked karpenter"},
};

static void check_forecast(void **state)
{
    const struct Forecast *row = *state;
    AUTO_FREE char *text =
        xasprintf("{spec: {cycleSettings: {method: Drain, %s}}, pods: [%s], budgets: [%s], "
                  "deployments: [{metadata: {name: web, namespace: shop}, spec: {replicas: 1}}], "
                  "nodes: [{metadata: {name: a}}, {metadata: {name: b}}]}",
                  row->settings, row->pods, row->budgets);
    AUTO_JSON json_t *all = from_yaml(text);
    DrainFacts facts = {json_at(all, "pods"), json_at(all, "budgets"), json_at(all, "deployments")};
    AUTO_JSON json_t *found = drain_predict(&facts, all, json_at(all, "nodes"), HOUR);
    assert_int_equal(json_array_size(found), row->kind != NULL);
    assert_string_equal(json_text(json_array_get(found, 0), "kind"), str_or(row->kind, ""));
    assert_contains(json_text(json_array_get(found, 0), "message"), str_or(row->words, ""));
}

int main(void)
{
    return RUN_TABLE(recoveries, check_recovery) + RUN_TABLE(forecasts, check_forecast);
}
