#include "ops/status/summary.h"

#include "api/names.h"
#include "graph/update.h"
#include "health/cause.h"
#include "nodes/progress.h"
#include "nodes/spec.h"
#include "ops/kube/release.h"
#include "ops/status/why.h"

static json_t *summary(const char *state, const char *reason, const char *message,
                       const char *until)
{
    return json_pack("{ssssssss*}", "state", state, "reason", reason, "message", message, "until",
                     until);
}

const char *summary_state(const char *reason)
{
    const Reason *row = reason_find(reason);
    if (row->state == STATE_MOVING)
        return "moving";
    bool listed = str_eq(row->name, reason);
    return (listed && row->severity >= SEVERITY_ALERT) || str_eq(reason, PHASE_FAILED) ? "failed"
                                                                                       : "waiting";
}

static json_t *paused_summary(const json_t *object)
{
    AUTO_FREE char *message = why_paused(object);
    return summary("waiting", REASON_PAUSED, message, NULL);
}

static json_t *condition_summary(const json_t *object)
{
    const char *until = json_str(object, "status.waitingUntil");
    Gate gate = release_gate(object);
    /* A halt is the Fleet's failure. The Releases that it holds have not been touched. */
    if (str_eq(gate.reason, REASON_ROLLOUT_HALTED) && str_eq(json_str(object, "kind"), "Release"))
        return summary("waiting", gate.reason, gate.message, until);
    if (gate.answer != GATE_GO)
        return summary(gate.answer == GATE_STOP ? "failed" : summary_state(gate.reason),
                       gate.reason, gate.message, until);
    if (json_bool(object, "spec.paused", false))
        return paused_summary(object);
    if (str_eq(gate.reason, REASON_PINNED))
        return summary("ready", gate.reason, gate.message, NULL);
    const json_t *telling = release_telling_condition(object);
    return summary(str_eq(json_str(telling, "status"), "True") ? "ready" : "waiting",
                   json_text(telling, "reason"), json_text(telling, "message"), until);
}

static json_t *request_summary(const json_t *request)
{
    const char *phase = json_text(request, "status.phase"), *detail = cycle_detail(request);
    if (cycle_is_finished(request))
        return summary(str_eq(phase, PHASE_FAILED) ? "failed" : "ready", phase, detail, NULL);
    const char *reason = str_or(json_str(request, "status.gate.reason"), phase);
    bool moves = *phase && (str_eq(reason, phase) || reason_find(reason)->state == STATE_MOVING);
    return summary(str_eq(phase, PHASE_HEALING) ? "failed"
                   : moves                      ? "moving"
                                                : "waiting",
                   str_or(reason, REASON_WAITING_FOR_CONTROLLER), detail,
                   json_str(request, "status.gate.until"));
}

json_t *health_summary(const char *reason, const char *message)
{
    if (str_eq(reason, REASON_HEALTHY))
        return summary("ready", reason, message, NULL);
    if (str_eq(reason, REASON_NO_HEALTH_ASSESSMENT) || str_eq(reason, REASON_NOT_APPLIED))
        return summary("idle", reason, message, NULL);
    /* Kubernetes calls that progress until the workload's deadline. */
    if (str_eq(reason, REASON_PROGRESSING) && cause_is_lasting(message))
        return summary("failed", "Stuck", message, NULL);
    /* Any other reason says why its health is not known. */
    return summary(reason_is_about(reason, TOPIC_HEALTH) ? summary_state(reason) : "waiting",
                   reason_is_about(reason, TOPIC_HEALTH) ? reason : REASON_UNKNOWN, message, NULL);
}

static int badness(const json_t *part)
{
    const char *state = json_str(part, "state");
    return str_eq(state, "failed") ? 3 : str_eq(state, "waiting") ? 2 : str_eq(state, "moving");
}

/* Ready may only repeat what Healthy says. */
static json_t *sync_part(const json_t *release, const json_t *whole)
{
    const char *state = json_text(whole, "state"), *reason = json_text(whole, "reason");
    if (str_eq(json_str(json_condition(release, "Applied"), "status"), "True") &&
        reason_is_about(reason, TOPIC_HEALTH)) {
        bool paused = json_bool(release, "spec.paused", false);
        state = paused ? "waiting" : "ready";
        reason = paused ? REASON_PAUSED : json_at(release, "pin") ? REASON_PINNED : REASON_APPLIED;
    }
    return json_pack("{ssss}", "state", state, "reason", reason);
}

static void add_revisions(const json_t *status, json_t *result)
{
    const char *running = json_str(status, "appliedRevision"),
               *newest = json_str(status, "revision");
    const json_t *waves = json_at(status, "waves");
    size_t started = json_array_size(waves);
    json_set_text(result, "running", running);
    json_set_text(result, "offered", str_eq(newest, running) ? NULL : newest);
    if (started > 0 && ((int64_t)started < json_int(status, "waveCount", 0) ||
                        !json_bool(json_array_get(waves, started - 1), "applied", false)))
        json_object_set_new(result, "partly", json_true());
}

static json_t *release_summary(const json_t *release)
{
    json_t *result = condition_summary(release);
    const json_t *healthy = json_condition(release, "Healthy");
    json_t *health = health_summary(str_or(json_str(healthy, "reason"), REASON_NOT_APPLIED),
                                    json_text(healthy, "message"));
    json_object_set_new(result, "sync", sync_part(release, result));
    if (badness(health) > badness(result))
        json_object_update(result, health);
    if (badness(health) == 0)
        json_object_del(health, "message");
    json_object_set_new(result, "health", health);
    add_revisions(json_at(release, "status"), result);
    if (reason_has(json_str(json_condition(release, CONDITION_UP_TO_DATE), "reason"), ON_REQUEST))
        json_object_set_new(result, "awaitsRequest", json_true());
    return result;
}

json_t *object_summary(const json_t *object)
{
    const char *kind = json_str(object, "kind");
    if (str_eq(kind, resource_releases.kind))
        return release_summary(object);
    if (str_eq(kind, resource_cycle_requests.kind))
        return request_summary(object);
    if (str_eq(kind, resource_cycle_statuses.kind))
        return NULL;
    /* Only one with a target has conditions. */
    if (str_eq(kind, resource_node_groups.kind) && !json_at(object, "spec.target"))
        return json_bool(object, "spec.paused", false) ? paused_summary(object) : NULL;
    return condition_summary(object);
}
