/* The chain of a NodeGroup or a CycleNodeRequest: down to each node that is under way. */
#include "nodes/progress.h"
#include "nodes/spec.h"
#include "ops/status/why.h"

static bool is_group(const json_t *object)
{
    return str_eq(json_str(object, "kind"), resource_node_groups.kind);
}

static json_t *link_for(const json_t *object, bool ready, const char *reason, const char *message)
{
    Subject subject = {is_group(object) ? &resource_node_groups : &resource_cycle_requests,
                       json_text(object, "metadata.namespace"), json_text(object, "metadata.name")};
    return why_link(&subject, ready, reason, message);
}

static const char *reason_of(const json_t *object)
{
    const char *gate = cycle_is_finished(object) ? NULL : json_str(object, "status.gate.reason");
    return str_or(gate, str_or(json_str(object, "status.phase"), PHASE_PENDING));
}

static json_t *request_link(const json_t *request)
{
    const char *phase = json_text(request, "status.phase"), *detail = cycle_detail(request);
    if (!*phase && !*detail)
        return link_for(request, false, REASON_WAITING_FOR_CONTROLLER,
                        "the controller has not looked at it; is it running?");
    size_t total = json_array_size(json_at(request, "status.nodesToTerminate"));
    AUTO_FREE char *progress = xasprintf("it is %s, with %lld of %zu node%s replaced%s%s", phase,
                                         (long long)json_int(request, "status.numNodesCycled", 0),
                                         total, str_plural(total), *detail ? ": " : "", detail);
    bool waits = !str_eq(reason_of(request), phase);
    json_t *link = link_for(request, str_eq(phase, PHASE_SUCCESSFUL), reason_of(request),
                            waits ? detail : progress);
    json_set_text(link, "until", waits ? json_str(request, "status.gate.until") : NULL);
    return link;
}

static bool add_request(json_t *chain, Kube *kube, const json_t *request, Err *err)
{
    json_t *link = request_link(request);
    json_array_append_new(chain, link);
    if (cycle_is_finished(request) || !json_at(request, "status.nodesToTerminate"))
        return true;
    AUTO_FREE char *label = xasprintf(LABEL_CYCLE_NAME "=%s", json_text(request, "metadata.name"));
    Collection own = {&resource_cycle_statuses, json_text(request, "metadata.namespace"),
                      .labels = label};
    AUTO_JSON json_t *statuses = subject_list(kube, &own, err);
    if (!statuses && err->status != HTTP_FORBIDDEN)
        return false;
    size_t count;
    AUTO_FREE NodeProgress *nodes = cycle_progress(request, statuses, &count);
    json_t *listed = json_array();
    json_object_set_new(link, "nodes", listed);
    const NodeProgress *blocker = NULL;
    for (const NodeProgress *node = nodes; node < nodes + count; node++) {
        if (node->state != NODE_STATE_REPLACING && node->state != NODE_STATE_EMPTYING &&
            node->state != NODE_STATE_FAILED)
            continue;
        json_array_append_new(
            listed, json_pack("{ssssssss}", "name", node->name, "step", node->step, "reason",
                              reason_of(node->status ?: request), "message", node->detail));
        blocker = !blocker && *node->detail ? node : blocker;
    }
    /* While the next batch is held, or under way, that is what the request waits for. */
    const char *phase = json_str(request, "status.phase");
    if (blocker && (str_eq(phase, PHASE_WAITING_TERMINATION) || str_eq(phase, PHASE_HEALING))) {
        Subject node = {&resource_nodes, "", blocker->name};
        json_array_append_new(chain,
                              why_link(&node, false, reason_of(blocker->status), blocker->detail));
    }
    return true;
}

/* The oldest that is unfinished, or else the newest. */
static const json_t *telling_request(const json_t *group, const json_t *requests)
{
    const json_t *best = NULL, *request;
    size_t i;
    json_array_foreach (requests, i, request) {
        if (!cycle_same_group(group, request))
            continue;
        int order = strcmp(json_text(request, "metadata.creationTimestamp"),
                           json_text(best, "metadata.creationTimestamp"));
        bool better = cycle_is_finished(request) ? cycle_is_finished(best) && order > 0
                                                 : cycle_is_finished(best) || order < 0;
        best = !best || better ? request : best;
    }
    return best;
}

static json_t *idle_link(const json_t *group, const json_t *last)
{
    const json_t *ready = json_condition(group, "Ready");
    if (json_at(group, "spec.target") &&
        json_int(ready, "observedGeneration", 0) < json_int(group, "metadata.generation", 0))
        return link_for(group, false, REASON_WAITING_FOR_CONTROLLER,
                        "the controller has not looked at its target; is it running?");
    if (str_eq(json_str(ready, "status"), "False")) {
        json_t *link =
            link_for(group, false, json_text(ready, "reason"), json_text(ready, "message"));
        json_set_text(link, "until", json_str(group, "status.waitingUntil"));
        return link;
    }
    if (json_bool(group, "spec.paused", false)) {
        AUTO_FREE char *message = why_paused(group);
        return link_for(group, true, REASON_PAUSED, message);
    }
    Err fault;
    if (!cycle_spec_check(group, &fault))
        return link_for(group, false, REASON_INVALID, fault.text);
    if (ready)
        return link_for(group, true, json_text(ready, "reason"), json_text(ready, "message"));
    if (!str_eq(json_str(last, "status.phase"), PHASE_FAILED))
        return link_for(group, true, REASON_IDLE, "no request is under way");
    AUTO_FREE char *message = xasprintf("its last request, %s, failed: %s",
                                        json_text(last, "metadata.name"), cycle_detail(last));
    return link_for(group, false, PHASE_FAILED, message);
}

static bool add_group(json_t *chain, const Connection *connection, const json_t *group, Err *err)
{
    Collection all = {.resource = &resource_cycle_requests};
    AUTO_JSON json_t *requests = subject_list(connection->kube, &all, err);
    if (!requests && err->status == HTTP_FORBIDDEN) {
        all.namespace = connection->namespace;
        requests = subject_list(connection->kube, &all, err);
    }
    if (!requests)
        return false;
    const json_t *request = telling_request(group, requests);
    if (!request || cycle_is_finished(request)) {
        json_array_append_new(chain, idle_link(group, request));
        return true;
    }
    json_array_append_new(chain,
                          link_for(group, false, REASON_CYCLING, "its nodes are being replaced"));
    return add_request(chain, connection->kube, request, err);
}

json_t *why_nodes_chain(const Connection *connection, const json_t *object, Err *err)
{
    AUTO_JSON json_t *chain = json_array();
    bool ok = is_group(object) ? add_group(chain, connection, object, err)
                               : add_request(chain, connection->kube, object, err);
    return ok ? TAKE(chain) : NULL;
}
