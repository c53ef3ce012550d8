/* Releases, Fleets and Clusters, as the objects of another Release. */
#include "base/str.h"
#include "health/rules.h"
#include "manifest/object.h"

/* Then the Release that deployed it must not wait in turn. */
static bool waits_for_its_deployer(const json_t *release, const char *reason)
{
    AUTO_FREE char *awaited = xasprintf("%s/%s", json_text(release, "status.waitingFor.namespace"),
                                        json_text(release, "status.waitingFor.name"));
    return str_eq(reason, REASON_WAITING_FOR_CLUSTER_WAVE) &&
           str_eq(awaited, json_annotation(release, ANNOTATION_PREFIX "release"));
}

static bool is_failure(const char *reason)
{
    static const char *const reasons[] = {
        REASON_UNHEALTHY,   REASON_DEADLINE_EXCEEDED, REASON_SYNC_TIMED_OUT,  REASON_ROLLED_BACK,
        REASON_NOT_ALLOWED, REASON_ROLLOUT_HALTED,    REASON_OWNED_ELSEWHERE, REASON_EMPTY_RENDER,
        REASON_MASS_PRUNE,  REASON_PRUNE_PROTECTED};
    return STR_IN(reason, reasons) || str_ends(reason, "Failed") ||
           str_starts(reason, REASON_INVALID) || str_eq(reason, health_name(HEALTH_DEGRADED));
}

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
    if (str_eq(reason, REASON_PAUSED) || str_eq(reason, health_name(HEALTH_SUSPENDED)))
        return verdict_from_condition(HEALTH_SUSPENDED, "not ready", ready);
    return verdict_from_condition(is_failure(reason) ? HEALTH_DEGRADED : HEALTH_PROGRESSING,
                                  "not ready", ready);
}
