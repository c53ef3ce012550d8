#include "ops/kube/release.h"

#include "api/names.h"
#include "graph/update.h"
#include "health/health.h"

json_t *release_get(const Connection *connection, const char *name, Err *err)
{
    Subject subject = {&resource_releases, connection->namespace, name};
    return subject_get(connection->kube, &subject, err);
}

json_t *release_patch(const Connection *connection, const char *name, const json_t *patch, Err *err)
{
    Subject subject = {&resource_releases, connection->namespace, name};
    json_t *release = subject_patch(connection->kube, &subject, patch, err);
    if (!release && err->status == HTTP_UNPROCESSABLE)
        err->kind = ERR_INPUT;
    return release;
}

Gate gate_not_deployed(const char *name, const char *namespace)
{
    return gate_stop(REASON_NOT_FOUND,
                     "nothing is deployed as %s in namespace %s; 'convoy status -A' lists what is",
                     name, namespace);
}

Gate release_load_inventory(const Connection *connection, Inventory *inventory, const char *name)
{
    Err err;
    if (!inventory_load(inventory, &err))
        return connection_failure(connection, &err);
    return inventory_exists(inventory) ? gate_go() : gate_not_deployed(name, connection->namespace);
}

Gate release_condition_gate(const json_t *condition)
{
    if (str_eq(json_str(condition, "status"), "True"))
        return gate_go();
    const char *reason = json_text(condition, "reason");
    const char *message = str_or(json_str(condition, "message"), reason);
    return reason_find(reason)->state != STATE_STOPPED && *reason
               ? gate_wait(reason, NEVER, "%s", message)
               : gate_stop(reason, "%s", message);
}

const json_t *release_telling_condition(const json_t *release)
{
    const json_t *ready = json_condition(release, "Ready");
    const json_t *updates = json_condition(release, CONDITION_UP_TO_DATE);
    bool held =
        str_eq(json_str(updates, "status"), "False") && !json_at(release, "pin") &&
        !json_bool(release, "spec.paused", false) &&
        json_equal(json_at(updates, "observedGeneration"), json_at(ready, "observedGeneration"));
    return held && str_eq(json_str(ready, "status"), "True") ? updates : ready;
}

Gate release_gate(const json_t *release)
{
    const json_t *ready = json_condition(release, "Ready");
    int64_t generation = json_int(release, "metadata.generation", 0);
    if (!ready || json_int(ready, "observedGeneration", generation) < generation)
        return gate_wait(REASON_WAITING_FOR_CONTROLLER, NEVER, "the controller has not seen %s yet",
                         ready ? "the latest change" : "it");
    Gate gate = release_condition_gate(ready);
    /* A passing fault leaves its wave in progress; a refusal fails it. */
    if (str_eq(gate.reason, REASON_APPLY_FAILED) &&
        json_find(json_at(release, "status.waves"), "state", "Failed"))
        gate.answer = GATE_STOP;
    if (gate.answer == GATE_GO && json_at(release, "pin")) {
        const char *by = json_text(release, "pin.pinnedBy"),
                   *why = json_text(release, "pin.reason");
        gate.reason = REASON_PINNED;
        message_format(gate.message, "pinned to render %s%s%s%s%s",
                       json_text(release, "pin.renderRef"), *by ? " by " : "", by, *why ? ": " : "",
                       why);
    }
    return gate;
}
