#include "web/dashboard/pulse.h"

#include "api/names.h"
#include "kube/list.h"
#include "ops/status/controller.h"

#define PATIENCE (10 * SECOND)

json_t *pulse_take(Kube *kube, const char *controller_namespace)
{
    AUTO_FREE char *path = collection_path(
        &(Collection){&resource_leases, controller_namespace, .labels = LABEL_ELECTION});
    KubeRequest request = {.path = path, .timeout = PATIENCE, .once = true, .urgent = true};
    Err err;
    AUTO_JSON json_t *list = kube_call(kube, &request, &err);
    const json_t *leases = json_at(list, "items");
    Millis since = controller_silent_since(leases, kube_server_time(kube));
    json_t *pulse = json_pack("{ss}", "controller",
                              json_array_size(leases) == 0 ? "unknown"
                              : since == NEVER             ? "running"
                                                           : "silent");
    if (since != NEVER)
        json_set_text(pulse, "since", time_text(since).text);
    /* A refusal is an answer. */
    if (!list && err.status != HTTP_FORBIDDEN)
        json_set_text(pulse, "server", err.text);
    return pulse;
}
