/* Runs, convoy's own kinds, and what krane's annotations change. */
#include "health/custom.h"
#include "manifest/krane.h"
#include "manifest/testing.h"

#define WITH(annotations, status)                                                                  \
    "{metadata: {annotations: {" annotations "}}, status: {" status "}}"
#define HOOK "argocd.argoproj.io/hook: PreSync"
#define CONDITION(type, status, rest)                                                              \
    "conditions: [{type: " type ", status: '" status "', " rest "}]"
#define RELEASE "core.convoy.kumodo.io", "Release"
#define WAITS_FOR(name, reason)                                                                    \
    WITH("convoy.kumodo.io/release: a/parent",                                                     \
         "waitingFor: {namespace: a, name: " name                                                  \
         "}, " CONDITION("Ready", "False", "reason: " reason))
/* 7 new replicas of 10 are available, beside 3 old ones. */
#define ROLLOUT(required, max_unavailable)                                                         \
    "apps", "Deployment",                                                                          \
        "{metadata: {annotations: {" KRANE_PREFIX "required-rollout: " required "}}, "             \
        "spec: {replicas: 10, strategy: {rollingUpdate: {maxUnavailable: " max_unavailable "}}}, " \
        "status: {observedGeneration: 1, replicas: 11, updatedReplicas: 8, availableReplicas: "    \
        "10}}"

typedef struct {
    const char *name, *group, *kind, *object;
    const char *want; /* with "!" after a final health */
} Case;

static const Case cases[] = {
    {"a Workflow that has not run", "argoproj.io", "Workflow", "{}", "Progressing"},
    {"one that has", "argoproj.io", "Workflow", WITH("", "phase: Succeeded"), "Healthy!"},
    {"one that broke", "argoproj.io", "Workflow", WITH("", "phase: Error"), "Degraded!"},
    {"its outcome outlasts its deletion", "argoproj.io", "Workflow",
     "{metadata: {deletionTimestamp: t}, status: {phase: Failed}}", "Degraded!"},
    {"its template does not run", "argoproj.io", "WorkflowTemplate", WITH(HOOK, ""), "Healthy"},
    {"a running TaskRun", "tekton.dev", "TaskRun", WITH("", CONDITION("Succeeded", "Unknown", "")),
     "Progressing"},
    {"a failed PipelineRun", "tekton.dev", "PipelineRun",
     WITH("", CONDITION("Succeeded", "False", "")), "Degraded!"},
    {"a JobSet may serve", "jobset.x-k8s.io", "JobSet", "{}", "Healthy"},
    {"but not as a hook", "jobset.x-k8s.io", "JobSet",
     WITH(HOOK, CONDITION("Completed", "False", "")), "Progressing"},
    {"an unknown hook that failed", "x.io", "Run", WITH(HOOK, "phase: Failed"), "Degraded!"},
    {"one that runs and stays", "x.io", "Run", WITH(HOOK, "phase: Running"), "Healthy"},
    {"one that runs and would be deleted", "x.io", "Run",
     WITH(HOOK ", argocd.argoproj.io/hook-delete-policy: HookSucceeded", "phase: Running"),
     "Progressing"},
    {"a node cycle", "atlassian.com", "CycleNodeRequest", WITH("", "phase: Healing"),
     "Progressing"},
    {"a new Release", RELEASE, "{}", "Progressing"},
    {"a failed one", RELEASE, WITH("", CONDITION("Ready", "False", "reason: WaveFailed")),
     "Degraded"},
    {"a paused one", RELEASE, WITH("", CONDITION("Ready", "False", "reason: Paused")), "Suspended"},
    {"one that waits for its deployer", RELEASE, WAITS_FOR("parent", "WaitingForClusterWave"),
     "Healthy"},
    {"one that depends on its deployer", RELEASE, WAITS_FOR("parent", "WaitingForDependency"),
     "Healthy"},
    {"one that waits for another", RELEASE, WAITS_FOR("other", "WaitingForClusterWave"),
     "Progressing"},
    {"a full rollout", ROLLOUT("full", "3"), "Progressing"},
    {"none", ROLLOUT("none", "0"), "Healthy"},
    {"a percentage", ROLLOUT("70%", "0"), "Healthy"},
    {"a percentage rounds up", ROLLOUT("71%", "0"), "Progressing"},
    {"maxUnavailable", ROLLOUT("maxUnavailable", "3"), "Healthy"},
    {"maxUnavailable as a percentage", ROLLOUT("maxUnavailable", "25%"), "Progressing"},
    {"OnDelete in full", "apps", "StatefulSet",
     "{metadata: {annotations: {" KRANE_PREFIX "required-rollout: full}}, spec: {updateStrategy: "
     "{type: OnDelete}}, status: {observedGeneration: 1, replicas: 1, readyReplicas: 1}}",
     "Progressing"},
};

static void assert_verdict(Verdict got, const char *want)
{
    AUTO_FREE char *text = xasprintf("%s%s", health_name(got.health), got.final ? "!" : "");
    assert_string_equal(text, want);
}

static void check(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *object = parse_yaml(row->object);
    assert_verdict(health_assess(row->group, row->kind, object), row->want);
}

typedef struct {
    const char *name, *annotation, *object, *want;
} ConditionsCase;

#define SEEN(status) WITH("", "observedGeneration: 1, " status)
#define SIZED "{\"success_conditions\": [{\"path\": \"$.status.size\", \"value\": 3}]}"

static const ConditionsCase conditions[] = {
    {"ready", "true", SEEN(CONDITION("Ready", "True", "")), "Healthy"},
    {"failed", "true", SEEN(CONDITION("Failed", "True", "")), "Degraded!"},
    {"a status needs its generation", "true", WITH("", CONDITION("Ready", "True", "")),
     "Progressing"},
    {"a value", SIZED, SEEN("size: 3"), "Healthy"},
    {"another value", SIZED, SEEN("size: 2"), "Progressing"},
};

static void check_conditions(void **state)
{
    const ConditionsCase *row = *state;
    AUTO_JSON json_t *crd = json_pack("{s:{s:{s:s}}}", "metadata", "annotations",
                                      KRANE_PREFIX "instance-rollout-conditions", row->annotation);
    AUTO_JSON json_t *parsed = NULL;
    assert_true(krane_rollout_conditions(crd, &parsed, &(Err){0}));
    AUTO_JSON json_t *rule = health_rule_of_conditions(parsed), *object = parse_yaml(row->object);
    assert_verdict(health_rule_assess(rule, object), row->want);
}

int main(void)
{
    return RUN_TABLE(cases, check) + RUN_TABLE(conditions, check_conditions);
}
