#include "api/names.h"
#include "ops/request/request.h"

static bool all_waves_applied(const json_t *release)
{
    const json_t *waves = json_at(release, "status.waves");
    size_t started = json_array_size(waves);
    return (int64_t)started == json_int(release, "status.waveCount", 0) &&
           json_bool(json_array_get(waves, started - 1), "applied", false);
}

static Gate judge(const json_t *release, const char *ref)
{
    const char *name = json_text(release, "metadata.name");
    Gate applied = release_condition_gate(json_condition(release, "Applied"));
    bool at_rest = applied.answer == GATE_GO || str_eq(applied.reason, REASON_ROLLED_BACK);
    if (!str_eq(json_str(release, "status.renderRef"), ref))
        return at_rest
                   ? gate_stop(REASON_SUPERSEDED,
                               "the controller refused the rollback, or has gone on to something "
                               "else; 'kubectl describe release %s' has its events",
                               name)
                   : applied;
    if (!at_rest && !reason_has(applied.reason, OF_NEWEST))
        return applied;
    if (!at_rest && !all_waves_applied(release))
        return gate_wait(REASON_ROLLING_BACK, NEVER, "render %s is being applied", ref);
    const json_t *healthy = json_condition(release, "Healthy");
    bool assessed = !str_eq(json_str(healthy, "reason"), REASON_NO_HEALTH_ASSESSMENT);
    Gate gate = assessed ? release_condition_gate(healthy) : gate_go();
    if (gate.answer == GATE_GO)
        message_format(gate.message, "%s rolled back to render %s%s", name, ref,
                       assessed ? "; healthy" : "");
    return gate;
}

static const RequestKind rollback_request = {"rollback",
                                             "Rolling back",
                                             ANNOTATION_ROLLBACK_REQUESTED,
                                             "status.lastHandledRollbackAt",
                                             "status.heldRollbackAt",
                                             judge};

Gate request_rollback(Request *request, const char *render_ref)
{
    request->goal = xstrdup(render_ref);
    return request_send(request, &rollback_request,
                        json_pack("{ss}", ANNOTATION_ROLLBACK_TO, render_ref));
}
