/* Kinds that run Pods. Their status is known to be of the current generation. */
#include "base/str.h"
#include "base/time.h"
#include "health/rules.h"
#include "manifest/krane.h"

/* Counts are int32 in the API, and absent when zero. */
static int count_at(const json_t *object, const char *path, int fallback)
{
    int64_t count = json_int(object, path, fallback);
    return (int)MAX(MIN(count, INT32_MAX), 0);
}

static Verdict short_of(int have, int want, const char *things, const char *state)
{
    return verdict(HEALTH_PROGRESSING, "%d of %d %s are %s", have, want, things, state);
}

static Verdict still_running(int count, const char *adjective)
{
    return verdict(HEALTH_PROGRESSING, "%d %s replica%s still running", count, adjective,
                   count == 1 ? " is" : "s are");
}

static Verdict deployment_rollout(const json_t *deployment)
{
    int wanted = count_at(deployment, "spec.replicas", 1);
    int total = count_at(deployment, "status.replicas", 0);
    int updated = count_at(deployment, "status.updatedReplicas", 0);
    int available = count_at(deployment, "status.availableReplicas", 0);
    if (updated < wanted)
        return short_of(updated, wanted, "replicas", "updated");
    /* Old replicas count as available too, so this comes first. */
    if (total > updated && available < total)
        return verdict(HEALTH_PROGRESSING, "%d of %d replicas are available, and %d %s old",
                       available, total, total - updated, total - updated == 1 ? "is" : "are");
    if (total > updated)
        return still_running(total - updated, "old");
    if (total > wanted)
        return still_running(total - wanted, "surplus");
    if (available < wanted)
        return short_of(available, wanted, "replicas", "available");
    return verdict_healthy();
}

static RequiredRollout required_rollout(const json_t *workload)
{
    RequiredRollout required;
    krane_required_rollout(workload, &required, &(Err){0});
    return required;
}

static int percent_of(int count, int64_t percent)
{
    return (int)((count * MAX(MIN(percent, 100), 0) + 99) / 100);
}

/* How many new replicas are enough; negative if the rollout has to be complete. */
static int enough_replicas(const json_t *deployment)
{
    static const char path[] = "spec.strategy.rollingUpdate.maxUnavailable";
    RequiredRollout required = required_rollout(deployment);
    int wanted = count_at(deployment, "spec.replicas", 1);
    if (required.kind == ROLLOUT_NONE || required.kind == ROLLOUT_PERCENT)
        return percent_of(wanted, required.percent);
    if (required.kind != ROLLOUT_MAX_UNAVAILABLE)
        return -1;
    const char *percent = json_str(deployment, path);
    return percent ? percent_of(wanted, 100 - MAX(strtol(percent, NULL, 10), 0))
                   : MAX(wanted - count_at(deployment, path, 0), 0);
}

static bool has_rolled_out_enough(const json_t *deployment)
{
    int enough = enough_replicas(deployment);
    int updated = count_at(deployment, "status.updatedReplicas", 0);
    int old = MAX(count_at(deployment, "status.replicas", 0) - updated, 0);
    /* The status does not say which are available, so every old one is taken to be. */
    int available = MAX(count_at(deployment, "status.availableReplicas", 0) - old, 0);
    return enough >= 0 && MIN(available, updated) >= enough;
}

static bool only_cleanup_remains(const json_t *deployment)
{
    int wanted = count_at(deployment, "spec.replicas", 1);
    return count_at(deployment, "status.updatedReplicas", 0) >= wanted &&
           count_at(deployment, "status.availableReplicas", 0) >= wanted &&
           count_at(deployment, "status.unavailableReplicas", 0) == 0;
}

/* Writes to status and scale do not count. */
static bool edited_since(const json_t *object, const char *instant)
{
    const json_t *writers = json_at(object, "metadata.managedFields");
    Millis since, written;
    if (!time_parse(instant, &since))
        return false;
    for (size_t i = 0; i < json_array_size(writers); i++) {
        const json_t *writer = json_array_get(writers, i);
        if (!json_str(writer, "subresource") && time_parse(json_str(writer, "time"), &written) &&
            written >= since)
            return true;
    }
    return false;
}

Verdict assess_deployment(const json_t *deployment)
{
    if (json_bool(deployment, "spec.paused", false))
        return verdict(HEALTH_SUSPENDED, "the rollout is paused");
    Verdict rollout = deployment_rollout(deployment);
    if (rollout.health == HEALTH_HEALTHY)
        return rollout;
    if (has_rolled_out_enough(deployment))
        return verdict(HEALTH_HEALTHY, "its required rollout is reached; %s", rollout.message);
    const json_t *failure = json_condition(deployment, "ReplicaFailure");
    if (condition_is(failure, "True"))
        rollout = verdict_from_condition(HEALTH_PROGRESSING, rollout.message, failure);
    const json_t *progress = json_condition(deployment, "Progressing");
    if (!str_eq(json_str(progress, "reason"), "ProgressDeadlineExceeded"))
        return rollout;
    /* After a revert, the controller keeps the failed rollout's condition until a Pod changes. */
    if (only_cleanup_remains(deployment))
        return rollout;
    Verdict overdue =
        verdict(HEALTH_DEGRADED, "the rollout is past its deadline: %s", rollout.message);
    overdue.final = !object_has_mark(deployment, MARK_TIMEOUT) &&
                    !edited_since(deployment, json_str(progress, "lastUpdateTime"));
    return overdue;
}

static bool updates_on_delete(const json_t *set)
{
    return str_eq(json_str(set, "spec.updateStrategy.type"), "OnDelete");
}

Verdict assess_stateful_set(const json_t *set)
{
    int wanted = count_at(set, "spec.replicas", 1), total = count_at(set, "status.replicas", 0);
    int ready = count_at(set, "status.readyReplicas", 0);
    int available = count_at(set, "status.availableReplicas", 0);
    int updated = count_at(set, "status.updatedReplicas", 0);
    int held_back = count_at(set, "spec.updateStrategy.rollingUpdate.partition", 0);
    if (ready < wanted)
        return short_of(ready, wanted, "replicas", "ready");
    if (count_at(set, "spec.minReadySeconds", 0) > 0 && available < wanted)
        return short_of(available, wanted, "replicas", "available");
    if (total > wanted)
        return still_running(total - wanted, "surplus");
    bool must_update = !updates_on_delete(set) || required_rollout(set).kind == ROLLOUT_FULL;
    if (must_update && updated < wanted - held_back)
        return short_of(updated, wanted - held_back, "replicas", "updated");
    return verdict_healthy();
}

Verdict assess_daemon_set(const json_t *set)
{
    int wanted = count_at(set, "status.desiredNumberScheduled", 0);
    int updated = count_at(set, "status.updatedNumberScheduled", 0);
    int available = count_at(set, "status.numberAvailable", 0);
    if (!updates_on_delete(set) && updated < wanted)
        return short_of(updated, wanted, "Pods", "updated");
    if (available < wanted)
        return short_of(available, wanted, "Pods", "available");
    return verdict_healthy();
}

Verdict assess_replica_set(const json_t *set)
{
    int wanted = count_at(set, "spec.replicas", 1), total = count_at(set, "status.replicas", 0);
    int available = count_at(set, "status.availableReplicas", 0);
    Verdict counted = available < wanted ? short_of(available, wanted, "replicas", "available")
                      : total > wanted   ? still_running(total - wanted, "surplus")
                                         : verdict_healthy();
    const json_t *failure = json_condition(set, "ReplicaFailure");
    if (counted.health != HEALTH_HEALTHY && condition_is(failure, "True"))
        return verdict_from_condition(HEALTH_DEGRADED, counted.message, failure);
    return counted;
}

Verdict assess_job(const json_t *job)
{
    /* FailureTarget comes while the Pods are still being stopped, and is never taken back. */
    static const char *const failures[] = {"Failed", "FailureTarget"};
    for (size_t i = 0; i < COUNT(failures); i++) {
        const json_t *failure = json_condition(job, failures[i]);
        if (condition_is(failure, "True"))
            return verdict_final(verdict_from_condition(HEALTH_DEGRADED, "failed", failure));
    }
    if (condition_is(json_condition(job, "Complete"), "True"))
        return verdict_final(verdict(HEALTH_HEALTHY, "completed"));
    if (json_bool(job, "spec.suspend", false))
        return verdict(HEALTH_SUSPENDED, "suspended");
    int active = count_at(job, "status.active", 0), failed = count_at(job, "status.failed", 0);
    int succeeded = count_at(job, "status.succeeded", 0);
    /* A finished Pod is in none of the counts for a moment. */
    if (!active && !failed && !succeeded &&
        !json_at(job, "status.uncountedTerminatedPods.succeeded") &&
        !json_at(job, "status.uncountedTerminatedPods.failed"))
        return verdict(HEALTH_PROGRESSING, "no Pod has started yet");
    return verdict(HEALTH_PROGRESSING, "%d running, %d succeeded, %d failed", active, succeeded,
                   failed);
}

/* Past runs say nothing about the spec that was just applied, and the next may be days away. */
Verdict assess_cron_job(const json_t *cron_job)
{
    return json_bool(cron_job, "spec.suspend", false) ? verdict(HEALTH_HEALTHY, "suspended")
                                                      : verdict_healthy();
}
