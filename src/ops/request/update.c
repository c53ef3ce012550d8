#include "graph/update.h"
#include "api/names.h"
#include "ops/request/request.h"

static bool has_reached(const json_t *release, const char *version)
{
    const char *at = json_str(release, "status.updates.version");
    return at && graph_version_compare(at, version) >= 0;
}

static Gate judge(const json_t *release, const char *version)
{
    const char *name = json_text(release, "metadata.name");
    const char *at = json_text(release, "status.updates.version");
    const json_t *condition = json_condition(release, CONDITION_UP_TO_DATE);
    const char *reason = json_text(condition, "reason");
    Gate gate = release_gate(release);
    if (has_reached(release, version)) {
        /* It may be on its way to the next one already. */
        bool arrived = gate.answer == GATE_GO || json_str(release, "status.updates.target");
        return arrived ? gate_done("%s is at %s; healthy", name, at) : gate;
    }
    if (str_eq(gate.reason, REASON_WAITING_FOR_SYNC))
        gate.answer = GATE_STOP;
    if (gate.answer != GATE_GO)
        return gate;
    if (str_eq(reason, REASON_UP_TO_DATE))
        return gate_stop(REASON_UNKNOWN_VERSION, "no edge leads from %s towards %s", at, version);
    gate = release_condition_gate(condition);
    if (str_eq(reason, REASON_UPDATING))
        gate.answer = GATE_WAIT;
    return gate;
}

static const RequestKind update_request = {
    "update", "Updating", ANNOTATION_UPDATE_REQUESTED, "status.updates.lastHandledUpdateAt",
    NULL,     judge};

static Gate nothing_is_offered(const json_t *release)
{
    const json_t *condition = json_condition(release, CONDITION_UP_TO_DATE);
    Gate gate = condition ? release_condition_gate(condition) : release_gate(release);
    if (gate.answer != GATE_GO)
        return gate_stop(gate.reason, "%s", gate.message);
    return gate_done("%s is up to date at %s", json_text(release, "metadata.name"),
                     json_text(release, "status.updates.version"));
}

Gate request_update(Request *request, const char *to)
{
    Err err;
    const json_t *release = request->read = release_get(request->connection, request->name, &err);
    if (!release)
        return connection_failure(request->connection, &err);
    if (!json_at(release, "spec.updates"))
        return gate_stop(
            REASON_INVALID,
            "that Release has no spec.updates; 'convoy release sync' deploys its newest revision");
    request->goal = xstrdup(to ?: json_str(release, "status.updates.target") ?: json_str(release, "status.updates.available"));
    if (!request->goal)
        return nothing_is_offered(release);
    if (has_reached(release, request->goal))
        return gate_done("%s is at %s already", request->name,
                         json_text(release, "status.updates.version"));
    json_t *with = json_pack("{ss}", ANNOTATION_UPDATE_TO, request->goal);
    /* Only where needed: if the update is held, a sync would run the present version again. */
    if (request->override || !json_bool(release, "spec.syncPolicy.automatic", true))
        json_set_text(with, ANNOTATION_SYNC_REQUESTED, request_token(request));
    return request_send(request, &update_request, with);
}
