#include "health/health.h"
#include "manifest/testing.h"

#define SEEN(spec, status)                                                                         \
    "{metadata: {generation: 2}, spec: {" spec "}, status: {observedGeneration: 2, " status "}}"
#define STATUS(status) "{metadata: {generation: 2}, status: {" status "}}"
#define CONDITION(type, status, rest) "{type: " type ", status: '" status "', " rest "}"
#define CONDITIONS(list) "conditions: [" list "]"
#define ALL_THREE "replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3"
#define QUOTA CONDITION("ReplicaFailure", "True", "message: exceeded quota")
#define OVERDUE CONDITION("Progressing", "False", "reason: ProgressDeadlineExceeded")
#define WRITTEN_LATER(writer)                                                                      \
    "{metadata: {managedFields: [{time: '2027-01-01T00:00:05Z', " writer "}]}, status: {"          \
    "observedGeneration: 1, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, "   \
    "lastUpdateTime: '2027-01-01T00:00:00Z'}]}}"
#define DELETED "metadata: {deletionTimestamp: t, finalizers: [x.io/hold]}"

#define DEPLOYMENT "apps", "Deployment"
#define STATEFUL_SET "apps", "StatefulSet"
#define DAEMON_SET "apps", "DaemonSet"
#define AUTOSCALER "autoscaling", "HorizontalPodAutoscaler"
#define BUDGET "policy", "PodDisruptionBudget"
#define DEFINITION "apiextensions.k8s.io", "CustomResourceDefinition"
#define CUSTOM "x.io", "Deployment"

typedef struct {
    const char *name, *group, *kind, *object;
    const char *want; /* "Health: message", with "!" after a final health */
} Case;

static const Case cases[] = {
    {"rolled out", DEPLOYMENT, SEEN("replicas: 3", ALL_THREE), "Healthy: "},
    {"healthy before this apply", DEPLOYMENT, STATUS("observedGeneration: 1, " ALL_THREE),
     "Progressing: its controller has not seen generation 2 yet"},
    {"overdue before this apply", DEPLOYMENT, STATUS("observedGeneration: 1, " CONDITIONS(OVERDUE)),
     "Progressing: its controller has not seen generation 2 yet"},
    {"no status, even with no replicas", DEPLOYMENT,
     "{metadata: {generation: 1}, spec: {replicas: 0}}",
     "Progressing: its controller has not seen generation 1 yet"},
    {"scaled to zero", DEPLOYMENT, SEEN("replicas: 0", ""), "Healthy: "},
    {"scaling down", DEPLOYMENT, SEEN("replicas: 0", ALL_THREE),
     "Progressing: 3 surplus replicas are still running"},
    {"one replica by default", DEPLOYMENT, SEEN("", ""),
     "Progressing: 0 of 1 replicas are updated"},
    {"not available", DEPLOYMENT,
     SEEN("replicas: 3", "replicas: 3, updatedReplicas: 3, availableReplicas: 1"),
     "Progressing: 1 of 3 replicas are available"},
    {"only the old replica is available", DEPLOYMENT,
     SEEN("", "replicas: 2, updatedReplicas: 1, availableReplicas: 1"),
     "Progressing: 1 of 2 replicas are available, and 1 is old"},
    {"an old replica remains", DEPLOYMENT,
     SEEN("", "replicas: 2, updatedReplicas: 1, availableReplicas: 2"),
     "Progressing: 1 old replica is still running"},
    {"terminating Pods do not count", DEPLOYMENT,
     SEEN("replicas: 3", ALL_THREE ", terminatingReplicas: 2"), "Healthy: "},
    {"a quota", DEPLOYMENT, SEEN("", CONDITIONS(QUOTA)),
     "Progressing: 0 of 1 replicas are updated: exceeded quota"},
    {"overdue", DEPLOYMENT, SEEN("", CONDITIONS(OVERDUE)),
     "Degraded!: the rollout is past its deadline: 0 of 1 replicas are updated"},
    {"overdue with the old replica serving", DEPLOYMENT,
     SEEN("", "replicas: 2, updatedReplicas: 1, availableReplicas: 1, unavailableReplicas: "
              "1, " CONDITIONS(OVERDUE)),
     "Degraded!: the rollout is past its deadline: 1 of 2 replicas are available, and 1 is old"},
    {"reverted to the replica that is serving", DEPLOYMENT,
     SEEN("", "replicas: 2, updatedReplicas: 1, availableReplicas: 1, " CONDITIONS(OVERDUE)),
     "Progressing: 1 of 2 replicas are available, and 1 is old"},
    {"edited after the deadline passed", DEPLOYMENT, WRITTEN_LATER("manager: convoy"),
     "Degraded: the rollout is past its deadline: 0 of 1 replicas are updated"},
    {"a status write is no edit", DEPLOYMENT, WRITTEN_LATER("subresource: status"),
     "Degraded!: the rollout is past its deadline: 0 of 1 replicas are updated"},
    {"late success counts", DEPLOYMENT, SEEN("replicas: 3", ALL_THREE ", " CONDITIONS(OVERDUE)),
     "Healthy: "},
    {"paused", DEPLOYMENT, SEEN("paused: true", ""), "Suspended: the rollout is paused"},

    {"a set rolled out", STATEFUL_SET, SEEN("replicas: 3", ALL_THREE), "Healthy: "},
    {"a set not ready", STATEFUL_SET, SEEN("replicas: 4", ALL_THREE),
     "Progressing: 3 of 4 replicas are ready"},
    {"a set still on its old revision", STATEFUL_SET, SEEN("", "replicas: 1, readyReplicas: 1"),
     "Progressing: 0 of 1 replicas are updated"},
    {"a partition reached", STATEFUL_SET,
     SEEN("replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}",
          "replicas: 3, readyReplicas: 3, updatedReplicas: 1"),
     "Healthy: "},
    {"a partition not reached", STATEFUL_SET,
     SEEN("replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}",
          "replicas: 3, readyReplicas: 3, updatedReplicas: 1"),
     "Progressing: 1 of 2 replicas are updated"},
    {"a set updated by hand", STATEFUL_SET,
     SEEN("updateStrategy: {type: OnDelete}", "replicas: 1, readyReplicas: 1"), "Healthy: "},
    {"ready for too short a time", STATEFUL_SET,
     SEEN("minReadySeconds: 5", "replicas: 1, readyReplicas: 1, updatedReplicas: 1"),
     "Progressing: 0 of 1 replicas are available"},
    {"no node matches", DAEMON_SET, SEEN("", "desiredNumberScheduled: 0"), "Healthy: "},
    {"a new DaemonSet", DAEMON_SET, STATUS("desiredNumberScheduled: 0"),
     "Progressing: its controller has not seen generation 2 yet"},
    {"daemons not updated", DAEMON_SET, SEEN("", "desiredNumberScheduled: 2, numberAvailable: 2"),
     "Progressing: 0 of 2 Pods are updated"},
    {"daemons updated by hand must still run", DAEMON_SET,
     SEEN("updateStrategy: {type: OnDelete}", "desiredNumberScheduled: 2, numberAvailable: 1"),
     "Progressing: 1 of 2 Pods are available"},
    {"a full ReplicaSet", "apps", "ReplicaSet", SEEN("replicas: 3", ALL_THREE), "Healthy: "},
    {"a ReplicaSet under quota", "apps", "ReplicaSet", SEEN("", CONDITIONS(QUOTA)),
     "Degraded: 0 of 1 replicas are available: exceeded quota"},

    {"a new Job", "batch", "Job", STATUS(""), "Progressing: no Pod has started yet"},
    {"a Job that retries", "batch", "Job", STATUS("active: 1, failed: 2"),
     "Progressing: 1 running, 0 succeeded, 2 failed"},
    {"a Job bound to fail", "batch", "Job",
     STATUS(CONDITIONS(CONDITION("FailureTarget", "True", "reason: DeadlineExceeded"))),
     "Degraded!: failed: DeadlineExceeded"},
    {"a finished Job on its way out", "batch", "Job",
     "{" DELETED ", status: {" CONDITIONS(CONDITION("Complete", "True", "")) "}}",
     "Healthy!: completed"},
    {"a running Job being deleted", "batch", "Job", "{" DELETED "}",
     "Progressing: being deleted; held by finalizer x.io/hold"},
    {"a suspended Job", "batch", "Job", "spec: {suspend: true}", "Suspended: suspended"},
    {"a CronJob that never ran", "batch", "CronJob", STATUS(""), "Healthy: "},
    {"a suspended CronJob", "batch", "CronJob", "spec: {suspend: true}", "Healthy: suspended"},

    {"a new Pod", "", "Pod", STATUS("phase: Pending"), "Progressing: has not started yet"},
    {"a ready Pod", "", "Pod",
     STATUS("phase: Running, " CONDITIONS(CONDITION("Ready", "True", ""))), "Healthy: "},
    {"a ready Pod that is meant to end", "", "Pod",
     SEEN("restartPolicy: Never", "phase: Running, " CONDITIONS(CONDITION("Ready", "True", ""))),
     "Progressing: still running"},
    {"a crashing init container", "", "Pod",
     STATUS("phase: Pending, initContainerStatuses: [{name: i, state: {waiting: {reason: "
            "CrashLoopBackOff}}}]"),
     "Degraded: container i is in a crash loop"},
    {"what a container said last may be secret", "", "Pod",
     STATUS("phase: Failed, containerStatuses: [{name: c, state: {terminated: {exitCode: 3, "
            "message: hunter2}}}]"),
     "Degraded!: container c stopped with exit code 3"},
    {"a finished Pod", "", "Pod", STATUS("phase: Succeeded"), "Healthy!: completed"},
    {"an evicted Pod", "", "Pod", STATUS("phase: Failed, reason: Evicted"),
     "Degraded!: failed: Evicted"},
    {"a lost Pod", "", "Pod", STATUS("phase: Unknown"), "Unknown: its node does not report on it"},

    {"a pending claim", "", "PersistentVolumeClaim", STATUS("phase: Pending"),
     "Progressing: not bound to a volume yet"},
    {"a lost claim", "", "PersistentVolumeClaim", SEEN("volumeName: v", "phase: Lost"),
     "Degraded: its volume v is gone"},
    {"a plain Service", "", "Service", "spec: {type: NodePort}", "Healthy: "},
    {"a Service without an address", "", "Service", "spec: {type: LoadBalancer}",
     "Progressing: no load balancer has given it an address yet"},
    {"an Ingress with an address", "networking.k8s.io", "Ingress",
     STATUS("loadBalancer: {ingress: [{hostname: a}]}"), "Healthy: "},
    {"a new autoscaler", AUTOSCALER, STATUS(""), "Progressing: has not looked at its target yet"},
    {"an autoscaler without metrics", AUTOSCALER,
     STATUS(CONDITIONS(CONDITION("AbleToScale", "True", "") "," CONDITION(
         "ScalingActive", "False", "reason: FailedGetResourceMetric"))),
     "Degraded: cannot scale: FailedGetResourceMetric"},
    {"an autoscaler whose target is at zero", AUTOSCALER,
     STATUS(CONDITIONS(CONDITION("AbleToScale", "True", "") "," CONDITION(
         "ScalingActive", "False", "reason: ScalingDisabled"))),
     "Healthy: "},
    {"unreadable conditions", AUTOSCALER,
     "metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: x}}",
     "Unknown: its conditions annotation is not JSON"},
    {"a budget that is not met", BUDGET, SEEN("", "currentHealthy: 1, desiredHealthy: 2"),
     "Healthy: 1 of 2 needed Pods are healthy"},
    {"a budget that cannot be computed", BUDGET,
     STATUS(CONDITIONS(CONDITION("DisruptionAllowed", "False", "reason: SyncFailed, message: m"))),
     "Degraded: cannot count its Pods: m"},
    {"a new budget", BUDGET, STATUS(""),
     "Progressing: its controller has not seen generation 2 yet"},
    {"a new definition", DEFINITION, STATUS(""), "Progressing: not established yet"},
    {"an established definition", DEFINITION,
     STATUS(CONDITIONS(CONDITION("Established", "True", ""))), "Healthy: "},
    {"names refused", DEFINITION,
     STATUS(CONDITIONS(CONDITION("Established", "True", "") "," CONDITION("NamesAccepted", "False",
                                                                          "message: in use"))),
     "Degraded: its names are refused: in use"},
    {"an API without endpoints", "apiregistration.k8s.io", "APIService",
     STATUS(CONDITIONS(CONDITION("Available", "False", "reason: MissingEndpoints"))),
     "Progressing: not available: MissingEndpoints"},

    {"a ConfigMap", "", "ConfigMap", "metadata: {}", "Healthy: "},
    {"a Namespace being deleted", "", "Namespace", "metadata: {deletionTimestamp: t}",
     "Progressing: being deleted"},
    {"a custom resource without status", CUSTOM, "metadata: {generation: 3}", "Healthy: "},
    {"ready", CUSTOM, STATUS(CONDITIONS(CONDITION("Ready", "True", ""))), "Healthy: "},
    {"not ready", CUSTOM, STATUS(CONDITIONS(CONDITION("Ready", "Unknown", "message: m"))),
     "Progressing: not ready: m"},
    {"ready at an older generation", CUSTOM,
     STATUS(CONDITIONS(CONDITION("Ready", "True", "observedGeneration: 1"))),
     "Progressing: its controller has not seen generation 2 yet"},
    {"a generation as text", CUSTOM, STATUS("observedGeneration: '1'"),
     "Progressing: its controller has not seen generation 2 yet"},
    {"reconciling beats ready", CUSTOM,
     STATUS(CONDITIONS(CONDITION("Ready", "True", "") "," CONDITION("Reconciling", "True", ""))),
     "Progressing: reconciling"},
    {"stalled", CUSTOM, STATUS(CONDITIONS(CONDITION("Stalled", "True", "message: \"m\\e\""))),
     "Degraded: stalled: m?"},
};

static void check(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    Verdict got = health_assess(row->group, row->kind, object);
    AUTO_FREE char *text =
        xasprintf("%s%s: %s", health_name(got.health), got.final ? "!" : "", got.message);
    assert_string_equal(text, row->want);
}

static void only_some_kinds_need_their_status(void **state)
{
    (void)state;
    assert_false(health_reads_status("", "Secret"));
    assert_false(health_reads_status("rbac.authorization.k8s.io", "Role"));
    assert_false(health_reads_status("networking.k8s.io", "NetworkPolicy"));
    assert_true(health_reads_status("networking.k8s.io", "Ingress"));
    assert_true(health_reads_status("", "Service"));
    assert_true(health_reads_status("x.io", "Secret"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_some_kinds_need_their_status)};
    return RUN_TABLE(cases, check) + cmocka_run_group_tests(tests, NULL, NULL);
}
