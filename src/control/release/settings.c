/* A Release's spec as the engine's policy, and as the identity that it acts under. */
#include "control/release/release.h"
#include "control/rules/rule_set.h"

#define DEFAULT_INTERVAL MINUTE
#define DEFAULT_RETRY_INITIAL (5 * SECOND)
#define DEFAULT_RETRY_MAX (5 * MINUTE)

static bool read_retry(const json_t *object, RetryPolicy *out, Err *err)
{
    const json_t *backoff = json_at(object, "spec.syncPolicy.retryBackoff");
    const json_t *factor = json_at(backoff, "factor");
    out->factor = json_is_number(factor) ? json_number_value(factor) : 2;
    return !backoff || (duration_at(object, "spec.syncPolicy.retryBackoff.initial",
                                    DEFAULT_RETRY_INITIAL, &out->initial, err) &&
                        duration_at(object, "spec.syncPolicy.retryBackoff.max", DEFAULT_RETRY_MAX,
                                    &out->max, err));
}

bool release_settings_read(const Controller *controller, const json_t *object, ReleaseSettings *out,
                           Err *err)
{
    const json_t *spec = json_at(object, "spec");
    const char *rollback = json_str(spec, "failurePolicy.rollback");
    SyncPolicy *policy = &out->policy;
    *policy = (SyncPolicy){
        .prune = json_bool(spec, "syncPolicy.prune.orphaned", false),
        .prune_namespaces = json_bool(spec, "syncPolicy.prune.includeNamespaces", false),
        .prune_crds = json_bool(spec, "syncPolicy.prune.includeCRDs", false),
        .create_namespace = json_bool(spec, "syncPolicy.createNamespace", true),
        .rollback = str_eq(rollback, "OnReleaseFailure") ? ROLLBACK_ON_RELEASE_FAILURE
                    : str_eq(rollback, "OnWaveFailure")  ? ROLLBACK_ON_WAVE_FAILURE
                                                         : ROLLBACK_NEVER,
        .keep_history = (size_t)json_int(spec, "retentionPolicy.keepHistory", 0),
    };
    rule_sets_select(controller, object, policy);
    bool ok =
        duration_at(object, "spec.healthAssessment.deadline", 0, &policy->health_deadline, err) &&
        duration_at(object, "spec.syncPolicy.timeout", 0, &policy->timeout, err) &&
        duration_at(object, "spec.syncPolicy.interval", DEFAULT_INTERVAL, &out->interval, err) &&
        read_retry(object, &policy->retry, err);
    out->interval = MAX(out->interval, SECOND);
    return ok;
}

void release_settings_clear(ReleaseSettings *settings)
{
    json_decref(settings->policy.health_rules);
}
