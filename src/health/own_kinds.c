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
