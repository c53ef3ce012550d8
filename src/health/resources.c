/* Kinds that run no Pods of their own. */
#include "base/str.h"
#include "health/rules.h"
#include "manifest/object.h"

#include <inttypes.h>

Verdict assess_claim(const json_t *claim)
{
    const char *phase = json_text(claim, "status.phase");
    if (str_eq(phase, "Bound"))
        return verdict_healthy();
    if (str_eq(phase, "Lost"))
        return verdict(HEALTH_DEGRADED, "its volume %s is gone",
                       json_text(claim, "spec.volumeName"));
    return verdict(HEALTH_PROGRESSING, "not bound to a volume yet");
}

Verdict assess_ingress(const json_t *ingress)
{
    if (json_array_size(json_at(ingress, "status.loadBalancer.ingress")) == 0)
        return verdict(HEALTH_PROGRESSING, "no load balancer has given it an address yet");
    return verdict_healthy();
}

Verdict assess_service(const json_t *service)
{
    bool balanced = str_eq(json_str(service, "spec.type"), "LoadBalancer");
    return balanced ? assess_ingress(service) : verdict_healthy();
}

static bool reports_failure(const json_t *condition)
{
    const char *reason = json_text(condition, "reason");
    return str_starts(reason, "Failed") || str_starts(reason, "Invalid") ||
           str_eq(reason, "AmbiguousSelector");
}

static Verdict assess_scaling(const json_t *conditions)
{
    const json_t *able = json_find(conditions, "type", "AbleToScale");
    const json_t *active = json_find(conditions, "type", "ScalingActive");
    if (reports_failure(able))
        return verdict_from_condition(HEALTH_DEGRADED, "cannot scale", able);
    if (reports_failure(active))
        return verdict_from_condition(HEALTH_DEGRADED, "cannot scale", active);
    if (!able)
        return verdict(HEALTH_PROGRESSING, "has not looked at its target yet");
    if (!condition_is(able, "True"))
        return verdict_from_condition(HEALTH_PROGRESSING, "not able to scale yet", able);
    return verdict_healthy();
}

Verdict assess_autoscaler(const json_t *autoscaler)
{
    /* autoscaling/v1 has no field for conditions. */
    const char *encoded = json_annotation(autoscaler, "autoscaling.alpha.kubernetes.io/conditions");
    const json_t *conditions = json_at(autoscaler, "status.conditions");
    if (conditions || !encoded)
        return assess_scaling(conditions);
    Err err;
    AUTO_JSON json_t *decoded = json_parse(encoded, strlen(encoded), &err);
    if (!decoded)
        return verdict(HEALTH_UNKNOWN, "its conditions annotation is not JSON");
    return assess_scaling(decoded);
}

/* A budget that is not met is doing its job, and its Pods may belong to a later wave. */
Verdict assess_disruption_budget(const json_t *budget)
{
    const json_t *allowed = json_condition(budget, "DisruptionAllowed");
    if (str_eq(json_str(allowed, "reason"), "SyncFailed"))
        return verdict_from_condition(HEALTH_DEGRADED, "cannot count its Pods", allowed);
    /* After the former: a failed count does not advance observedGeneration. */
    if (json_int(budget, "status.observedGeneration", 0) <= 0)
        return verdict_not_observed(budget);
    int64_t healthy = json_int(budget, "status.currentHealthy", 0);
    int64_t needed = json_int(budget, "status.desiredHealthy", 0);
    if (healthy < needed)
        return verdict(HEALTH_HEALTHY, "%" PRId64 " of %" PRId64 " needed Pods are healthy",
                       healthy, needed);
    return verdict_healthy();
}

Verdict assess_definition(const json_t *definition)
{
    const json_t *names = json_condition(definition, "NamesAccepted");
    if (condition_is(names, "False"))
        return verdict_from_condition(HEALTH_DEGRADED, "its names are refused", names);
    if (!condition_is(json_condition(definition, "Established"), "True"))
        return verdict(HEALTH_PROGRESSING, "not established yet");
    return verdict_healthy();
}

Verdict assess_api_service(const json_t *service)
{
    const json_t *available = json_condition(service, "Available");
    if (!condition_is(available, "True"))
        return verdict_from_condition(HEALTH_PROGRESSING, "not available", available);
    return verdict_healthy();
}

/* Then the Release that deployed it must not wait in turn. */
static bool waits_for_its_deployer(const json_t *release, const char *reason)
{
    AUTO_FREE char *awaited = xasprintf("%s/%s", json_text(release, "status.waitingFor.namespace"),
                                        json_text(release, "status.waitingFor.name"));
    return (str_eq(reason, REASON_WAITING_FOR_CLUSTER_WAVE) ||
            str_eq(reason, REASON_WAITING_FOR_DEPENDENCY)) &&
           str_eq(awaited, json_annotation(release, ANNOTATION_PREFIX "release"));
}

/* Releases, Fleets and Clusters, as the objects of another Release. */
Verdict assess_own_kind(const json_t *object)
{
    const json_t *ready = json_condition(object, "Ready");
    const char *reason = json_text(ready, "reason");
    if (!ready || generation_is_behind(ready, object))
        return verdict_not_observed(object);
    if (condition_is(ready, "True"))
        return verdict_healthy();
    if (waits_for_its_deployer(object, reason))
        return verdict(HEALTH_HEALTHY, "it waits for the Release that deployed it");
    if (str_eq(reason, REASON_PAUSED) || str_eq(reason, REASON_SUSPENDED))
        return verdict_from_condition(HEALTH_SUSPENDED, "not ready", ready);
    bool failed = reason_find(reason)->severity == SEVERITY_FAILURE;
    return verdict_from_condition(failed ? HEALTH_DEGRADED : HEALTH_PROGRESSING, "not ready",
                                  ready);
}

Verdict assess_node_group(const json_t *group)
{
    /* One whose target was removed still has a status while it undoes that. */
    if (!json_at(group, "spec.target") && !json_condition(group, "Ready"))
        return verdict_healthy();
    Verdict found = assess_own_kind(group);
    return found.health == HEALTH_DEGRADED ? verdict_final(found) : found;
}
