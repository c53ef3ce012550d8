/* The one word by which the dashboard colours an object. */
#include "cli/ui/answers.h"

#include "api/names.h"
#include "cli/kube/release.h"
#include "cli/status/why_chain.h"
#include "health/health.h"
#include "nodes/cycle/decide.h"
#include "nodes/drain/decide.h"
#include "nodes/progress.h"
#include "nodes/spec.h"

static json_t *standing(const char *state, const char *reason, const char *message,
                        const char *until)
{
    return json_pack("{ssssssss*}", "state", state, "reason", reason, "message", message, "until",
                     until);
}

bool ui_is_progress(const char *reason)
{
    return reason_find(reason)->state == STATE_MOVING;
}

static const char *state_of(const Gate *gate)
{
    if (ui_is_progress(gate->reason))
        return "moving";
    bool troubled = reason_find(gate->reason)->severity >= SEVERITY_ALERT;
    return gate->answer == GATE_STOP || troubled ? "failed" : "waiting";
}

static json_t *paused_standing(const json_t *object)
{
    AUTO_FREE char *message = why_paused(object);
    return standing("waiting", REASON_PAUSED, message, NULL);
}

static json_t *condition_standing(const json_t *object)
{
    const char *until = json_str(object, "status.waitingUntil");
    Gate gate = release_gate(object);
    /* A halt is the Fleet's failure. The Releases that it holds have not been touched. */
    if (str_eq(gate.reason, REASON_ROLLOUT_HALTED) && str_eq(json_str(object, "kind"), "Release"))
        gate.answer = GATE_WAIT;
    if (gate.answer != GATE_GO)
        return standing(state_of(&gate), gate.reason, gate.message, until);
    if (json_bool(object, "spec.paused", false))
        return paused_standing(object);
    if (str_eq(gate.reason, REASON_PINNED))
        return standing("ready", gate.reason, gate.message, NULL);
    const json_t *telling = release_telling_condition(object);
    return standing(str_eq(json_str(telling, "status"), "True") ? "ready" : "waiting",
                    json_text(telling, "reason"), json_text(telling, "message"), until);
}

static json_t *request_standing(const json_t *request)
{
    const char *phase = json_text(request, "status.phase"), *detail = cycle_detail(request);
    if (cycle_is_finished(request))
        return standing(str_eq(phase, PHASE_FAILED) ? "failed" : "ready", phase, detail, NULL);
    const char *reason = str_or(json_str(request, "status.gate.reason"), phase);
    bool moves = *phase && (str_eq(reason, phase) || ui_is_progress(reason));
    return standing(str_eq(phase, PHASE_HEALING) ? "failed"
                    : moves                      ? "moving"
                                                 : "waiting",
                    str_or(reason, REASON_WAITING_FOR_CONTROLLER), detail,
                    json_str(request, "status.gate.until"));
}

json_t *ui_standing(const json_t *object)
{
    const Resource *resource = dashboard_model_resource(json_str(object, "kind"));
    if (resource == &resource_cycle_requests)
        return request_standing(object);
    if (resource == &resource_node_groups)
        return json_bool(object, "spec.paused", false) ? paused_standing(object) : NULL;
    return resource == &resource_cycle_statuses ? NULL : condition_standing(object);
}
