#include "ops/status/summary.h"

#include "api/names.h"
#include "graph/update.h"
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

json_t *object_summary(const json_t *object)
{
    const char *kind = json_str(object, "kind");
    if (str_eq(kind, resource_cycle_requests.kind))
        return request_summary(object);
    if (str_eq(kind, resource_node_groups.kind))
        return json_bool(object, "spec.paused", false) ? paused_summary(object) : NULL;
    if (str_eq(kind, resource_cycle_statuses.kind))
        return NULL;
    json_t *result = condition_summary(object);
    if (reason_has(json_str(json_condition(object, CONDITION_UP_TO_DATE), "reason"), ON_REQUEST))
        json_object_set_new(result, "awaitsRequest", json_true());
    return result;
}
