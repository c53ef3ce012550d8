/* Picks the rule for a kind, and holds what is true of every kind. */
#include "base/str.h"
#include "health/rules.h"

typedef struct {
    const char *group;
    const char *kind;                  /* NULL for the rest of the group */
    Verdict (*assess)(const json_t *); /* NULL if existing is enough */
    bool reports_generation;           /* its controller always sets status.observedGeneration */
} Rule;

static const Rule rules[] = {
    {"", "PersistentVolumeClaim", assess_claim, false},
    {"", "Pod", assess_pod, false},
    {"", "ReplicationController", assess_replica_set, true},
    {"", "Service", assess_service, false},
    {"", NULL, NULL, false},
    {"apps", "DaemonSet", assess_daemon_set, true},
    {"apps", "Deployment", assess_deployment, true},
    {"apps", "ReplicaSet", assess_replica_set, true},
    {"apps", "StatefulSet", assess_stateful_set, true},
    {"apps", NULL, NULL, false},
    {"admissionregistration.k8s.io", NULL, NULL, false},
    {"apiextensions.k8s.io", "CustomResourceDefinition", assess_definition, false},
    {"apiregistration.k8s.io", "APIService", assess_api_service, false},
    {"atlassian.com", "NodeGroup", assess_node_group, false},
    {"autoscaling", "HorizontalPodAutoscaler", assess_autoscaler, false},
    {"batch", "CronJob", assess_cron_job, false},
    {"batch", "Job", assess_job, false},
    {"certificates.k8s.io", NULL, NULL, false},
    {"coordination.k8s.io", NULL, NULL, false},
    {"core.convoy.kumodo.io", "Cluster", assess_own_kind, false},
    {"core.convoy.kumodo.io", "Fleet", assess_own_kind, false},
    {"core.convoy.kumodo.io", "Release", assess_own_kind, false},
    {"discovery.k8s.io", NULL, NULL, false},
    {"extensions", "Ingress", assess_ingress, false},
    {"flowcontrol.apiserver.k8s.io", NULL, NULL, false},
    {"networking.k8s.io", "Ingress", assess_ingress, false},
    {"networking.k8s.io", NULL, NULL, false},
    {"node.k8s.io", NULL, NULL, false},
    {"policy", "PodDisruptionBudget", assess_disruption_budget, false},
    {"rbac.authorization.k8s.io", NULL, NULL, false},
    {"resource.k8s.io", NULL, NULL, false},
    {"scheduling.k8s.io", NULL, NULL, false},
    {"storage.k8s.io", NULL, NULL, false},
};

/* The conventions of kstatus. A resource that follows none of them is healthy by existing. */
static Verdict assess_by_convention(const json_t *object)
{
    const json_t *stalled = json_condition(object, "Stalled");
    const json_t *reconciling = json_condition(object, "Reconciling");
    const json_t *ready = json_condition(object, "Ready");
    if (condition_is(stalled, "True"))
        return generation_is_behind(stalled, object)
                   ? verdict_not_observed(object)
                   : verdict_from_condition(HEALTH_DEGRADED, "stalled", stalled);
    if (condition_is(reconciling, "True"))
        return verdict_from_condition(HEALTH_PROGRESSING, "reconciling", reconciling);
    if (generation_is_behind(ready, object))
        return verdict_not_observed(object);
    if (ready && !condition_is(ready, "True"))
        return verdict_from_condition(HEALTH_PROGRESSING, "not ready", ready);
    return verdict_healthy();
}

static const Rule *find_rule(const char *group, const char *kind)
{
    static const Rule by_convention = {.assess = assess_by_convention};
    for (size_t i = 0; i < COUNT(rules); i++)
        if (str_eq(group, rules[i].group) && (!rules[i].kind || str_eq(kind, rules[i].kind)))
            return &rules[i];
    return &by_convention;
}

bool health_reads_status(const char *group, const char *kind)
{
    return find_rule(group, kind)->assess != NULL;
}

Verdict health_assess(const char *group, const char *kind, const json_t *object)
{
    const Rule *rule = find_rule(group, kind);
    const Completion *completion =
        rule->assess == assess_by_convention ? completion_find(group, kind, object) : NULL;
    if (json_is_being_deleted(object)) {
        /* A Job's time to live can delete it the moment it ends; its outcome still stands. */
        Verdict outcome = completion                   ? completion_assess(completion, object)
                          : rule->assess == assess_job ? assess_job(object)
                                                       : verdict_healthy();
        return outcome.final ? outcome : verdict_being_deleted(object);
    }
    if (!rule->assess)
        return verdict_healthy();
    const json_t *status = json_object_get(object, "status");
    if (generation_is_behind(status, object) ||
        (rule->reports_generation && json_int(status, "observedGeneration", 0) <= 0))
        return verdict_not_observed(object);
    return completion ? completion_assess(completion, object) : rule->assess(object);
}

bool health_is_unreported(const char *group, const char *kind, const json_t *object)
{
    return json_object_size(json_object_get(object, "status")) == 0 &&
           find_rule(group, kind)->assess == assess_by_convention &&
           health_assess(group, kind, object).health == HEALTH_HEALTHY;
}
