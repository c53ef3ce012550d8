/* Custom resources that run to an end, as a Job does. They are healthy only once they have. */
#include "base/str.h"
#include "health/rules.h"
#include "manifest/annotation.h"
#include "manifest/hook.h"
#include "manifest/object.h"

struct Completion {
    const char *group;
    const char *kinds;
    const char *phase; /* the path of its phase; NULL if conditions tell */
    /* Phases; or the types of conditions, where the first may also be False for a failure. */
    const char *succeeded, *failed;
    bool may_serve; /* it may be meant to run for ever, so only a hook has to end */
};

static const Completion completions[] = {
    {"argoproj.io", "Workflow", "status.phase", "Succeeded", "Failed,Error", false},
    {"argoproj.io", "AnalysisRun,Experiment", "status.phase", "Successful",
     "Failed,Error,Inconclusive", true},
    {"atlassian.com", "CycleNodeRequest", "status.phase", "Successful", "Failed", false},
    {"batch.volcano.sh", "Job", "status.state.phase", "Completed", "Failed,Aborted,Terminated",
     true},
    {"jobset.x-k8s.io", "JobSet", NULL, "Completed", "Failed", true},
    {"kubeflow.org", "JAXJob,MPIJob,PaddleJob,PyTorchJob,TFJob,XGBoostJob", NULL, "Succeeded",
     "Failed", true},
    {"postgresql.cnpg.io", "Backup", "status.phase", "completed", "failed", false},
    {"ray.io", "RayJob", "status.jobDeploymentStatus", "Complete", "Failed,ValidationFailed", true},
    {"shipwright.io", "BuildRun", NULL, "Succeeded", NULL, false},
    {"sparkoperator.k8s.io", "SparkApplication", "status.applicationState.state", "COMPLETED",
     "FAILED", true},
    {"tekton.dev", "PipelineRun,TaskRun,CustomRun,Run", NULL, "Succeeded", NULL, false},
    {"velero.io", "Backup,Restore", "status.phase", "Completed",
     "Failed,PartiallyFailed,FailedValidation", false},
};

/* For a hook of any other kind, once its status shows that it follows one of these conventions. */
static const Completion by_condition = {.succeeded = "Succeeded"};
static const Completion by_phase = {.phase = "status.phase",
                                    .succeeded = "Succeeded,Successful,Completed,Complete",
                                    .failed = "Failed,Error"};

static const Completion *find_kind(const char *group, const char *kind)
{
    for (size_t i = 0; i < COUNT(completions); i++)
        if (str_eq(group, completions[i].group) && list_count(completions[i].kinds, kind))
            return &completions[i];
    return NULL;
}

bool health_runs_to_an_end(const char *group, const char *kind)
{
    return (str_eq(group, "batch") && str_eq(kind, "Job")) ||
           (str_empty(group) && str_eq(kind, "Pod")) || find_kind(group, kind);
}

const Completion *completion_find(const char *group, const char *kind, const json_t *object)
{
    bool hook = object_hook(object) == HOOK_LIFECYCLE;
    const Completion *known = find_kind(group, kind);
    if (known)
        return hook || !known->may_serve ? known : NULL;
    if (!hook)
        return NULL;
    if (json_condition(object, by_condition.succeeded))
        return &by_condition;
    /* Running is also how a database says that it is ready; but nobody deletes one for that. */
    const char *phase = json_text(object, by_phase.phase);
    HookRule rule;
    bool transient = hook_from_annotations(object, &rule, &(Err){0}) && rule.delete_on_success;
    bool fits = list_count(transient ? "Pending,Running" : "Pending", phase) ||
                list_count(by_phase.failed, phase) || list_count(by_phase.succeeded, phase);
    return fits ? &by_phase : NULL;
}

static Verdict assess_conditions(const Completion *rule, const json_t *object)
{
    const json_t *success = json_condition(object, rule->succeeded);
    const json_t *failure = rule->failed ? json_condition(object, rule->failed) : success;
    if (condition_is(failure, rule->failed ? "True" : "False"))
        return verdict_final(verdict_from_condition(HEALTH_DEGRADED, "failed", failure));
    if (condition_is(success, "True"))
        return verdict_final(verdict(HEALTH_HEALTHY, "completed"));
    return json_at(object, "status.conditions")
               ? verdict_from_condition(HEALTH_PROGRESSING, "has not finished", success)
               : verdict(HEALTH_PROGRESSING, "has not started yet");
}

Verdict completion_assess(const Completion *rule, const json_t *object)
{
    if (!rule->phase)
        return assess_conditions(rule, object);
    const char *phase = json_text(object, rule->phase), *why = json_text(object, "status.message");
    if (list_count(rule->succeeded, phase))
        return verdict_final(verdict(HEALTH_HEALTHY, "completed"));
    if (list_count(rule->failed, phase))
        return verdict_final(
            verdict(HEALTH_DEGRADED, "it ended as %s%s%s", phase, *why ? ": " : "", why));
    return *phase ? verdict(HEALTH_PROGRESSING, "it is %s", phase)
                  : verdict(HEALTH_PROGRESSING, "has not started yet");
}
