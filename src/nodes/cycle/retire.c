/* CordoningNode, WaitingTermination and the end: a request hands its old nodes on, and waits. */
#include "nodes/cycle/pass.h"

#include "base/digest.h"
#include "base/dns.h"
#include "nodes/cordon.h"

static char *child_name(const CyclePass *pass, const json_t *entry)
{
    char *name = xasprintf("%s-%s", pass->name, json_text(entry, "name"));
    if (strlen(name) <= LONGEST_DNS_SUBDOMAIN)
        return name;
    Digest digest = digest_of_text(name);
    free(name);
    return xasprintf("%s-%s", pass->name, digest.hex);
}

/* It is told its machine, so that it can end that even if the Node goes. */
static json_t *child_new(const CyclePass *pass, const char *name, const json_t *entry)
{
    return json_pack("{s:s,s:s,s:{s:s,s:{s:s},s:[s],s:[{s:s,s:s,s:s,s:s,s:b}]},s:{s:s,s:O},"
                     "s:{s:s,s:s,s:O}}",
                     "apiVersion", CYCLE_API_VERSION, "kind", resource_cycle_statuses.kind,
                     "metadata", "name", name, "labels", LABEL_CYCLE_NAME, pass->name, "finalizers",
                     CYCLE_FINALIZER, "ownerReferences", "apiVersion", CYCLE_API_VERSION, "kind",
                     resource_cycle_requests.kind, "name", pass->name, "uid",
                     json_text(pass->stored, "metadata.uid"), "controller", true, "spec",
                     "nodeName", json_text(entry, "name"), "cycleSettings",
                     json_at(pass->stored, "spec.cycleSettings"), "status", "phase", "", "message",
                     "", "currentNode", entry);
}

static bool create_child(CyclePass *pass, const char *name, const json_t *entry, Err *err)
{
    const CycleHost *host = pass->host;
    AUTO_JSON json_t *body = child_new(pass, name, entry);
    AUTO_FREE char *all = resource_path(&resource_cycle_statuses, host->namespace, NULL);
    AUTO_FREE char *one = resource_path(&resource_cycle_statuses, host->namespace, name);
    AUTO_JSON json_t *child =
        kube_call(host->kube, &(KubeRequest){.method = "POST", .path = all, .body = body}, err);
    if (!child && err->status == HTTP_CONFLICT)
        child = kube_call(host->kube, &(KubeRequest){.path = one}, err);
    if (!child)
        return err_wrap(err, "cannot create CycleNodeStatus %s", name);
    informer_put(host->statuses, child);
    return str_eq(json_str(cycle_parent(host, child), "metadata.name"), pass->name) ||
           err_input(err, "a CycleNodeStatus named %s belongs to something else", name);
}

/* An entry's Node may have been made anew for another machine, which is none of our business. */
static bool cordon_one(void *context, size_t index, Err *err)
{
    const CyclePass *pass = context;
    AUTO_FREE char *owner = cycle_cordon_owner(pass->stored);
    const json_t *entry = json_array_get(json_at(pass->status, "currentNodes"), index);
    AUTO_JSON json_t *node = NULL;
    return node_fetch(pass->host->kube, entry, &node, err) &&
           (!node || node_cordon(pass->host->kube, json_text(entry, "name"), owner, err));
}

static bool is_handed_on(const CyclePass *pass, const json_t *entry)
{
    AUTO_FREE char *name = child_name(pass, entry);
    const json_t *child = informer_get(pass->host->statuses, name);
    return child && str_eq(json_str(cycle_parent(pass->host, child), "metadata.name"), pass->name);
}

static bool hand_on(void *context, size_t index, Err *err)
{
    const PassItems *work = context;
    const json_t *entry = json_array_get(work->items, index);
    AUTO_FREE char *name = child_name(work->pass, entry);
    return node_mark(work->pass->host->kube, entry, mark_terminating, work->pass->name, NULL,
                     err) &&
           create_child(work->pass, name, entry, err);
}

Gate request_cordon(CyclePass *pass)
{
    const json_t *batch = json_at(pass->status, "currentNodes");
    Err err;
    /* Again, as a Pod that was ready at once may have failed while this batch booted. */
    Gate result = request_workloads_gate(pass);
    if (result.answer != GATE_GO)
        return result;
    json_object_del(pass->state, "workloads");
    /* All first, so that no Pod moves from one of them to the next. */
    if (!task_each(json_array_size(batch), NODES_AT_ONCE, cordon_one, pass, &err))
        return pass_error(pass, &err);
    AUTO_JSON json_t *cleared = json_array();
    /* One at a time, as a trigger is stored in the status before it is sent. */
    for (size_t i = 0; i < json_array_size(batch); i++) {
        json_t *entry = json_array_get(batch, i);
        if (is_handed_on(pass, entry))
            continue;
        Gate gate = checks_before_termination(pass, entry);
        if (gate.answer == GATE_STOP)
            return gate;
        if (gate.answer == GATE_GO)
            json_array_append(cleared, entry);
        if (gate.answer > result.answer)
            result = gate;
    }
    if (!pass_each(pass, cleared, hand_on, &err))
        return pass_error(pass, &err);
    if (result.answer != GATE_GO)
        return result;
    json_object_del(pass->status, "currentNodes");
    json_object_del(pass->status, "preTerminationChecks");
    return pass_enter(pass, PHASE_WAITING_TERMINATION);
}

static Gate explain_children(const CyclePass *pass)
{
    AUTO_JSON json_t *children = request_children(pass), *running = json_array();
    size_t i;
    const json_t *child;
    json_array_foreach (children, i, child) {
        if (cycle_is_finished(child))
            continue;
        static const char *const telling[] = {REASON_BLOCKED_BY_BUDGET,
                                              REASON_WAITING_FOR_WORKLOADS, REASON_WAITING_FOR_PODS,
                                              REASON_WAITING_FOR_REPLACEMENT};
        const char *reason = json_str(child, "status.gate.reason");
        if (STR_IN(reason, telling))
            return gate_wait(reason_find(reason)->name, NEVER, "node %s: %s",
                             json_text(child, "spec.nodeName"),
                             json_text(child, "status.gate.message"));
        json_array_append_new(running,
                              json_pack("{s:s}", "name", json_text(child, "spec.nodeName")));
    }
    AUTO_FREE char *names = entries_text(running);
    return gate_wait(REASON_WAITING_FOR_TERMINATION, NEVER, "draining %s", names);
}

Gate request_await_termination(CyclePass *pass)
{
    size_t available = json_array_size(json_at(pass->status, "nodesAvailable"));
    size_t taken = json_array_size(json_at(pass->status, "nodesToTerminate")) - available;
    if (!batch_is_due(pass->settings.concurrency,
                      (size_t)json_int(pass->status, "activeChildren", 0), taken, available))
        return explain_children(pass);
    request_unprotect(pass);
    return pass_enter(pass, PHASE_INITIALISED);
}

/* A CycleNodeStatus whose finalizer was forced off leaves no other trace. */
static Gate verify_all_gone(CyclePass *pass)
{
    Err err;
    AUTO_JSON json_t *nodes = request_nodes(pass, &err);
    if (!nodes)
        return pass_error(pass, &err);
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(pass->status, "nodesToTerminate"), i, entry) {
        AUTO_JSON json_t *node = NULL;
        if (summary_of(nodes, entry) && !node_fetch(pass->host->kube, entry, &node, &err))
            return pass_error(pass, &err);
        if (node && !json_is_being_deleted(node) && json_has_finalizer(node, CYCLE_NODE_FINALIZER))
            return gate_stop(REASON_CYCLE_FAILED, "node %s is still there, with no CycleNodeStatus",
                             json_text(entry, "name"));
    }
    return gate_go();
}

/* Not a target's, which keeps that target from being tried again. */
static bool delete_failed_siblings(CyclePass *pass, Err *err)
{
    AUTO_JSON json_t *all = json_copy(informer_objects(pass->host->requests));
    const char *name;
    const json_t *other;
    json_object_foreach (all, name, other)
        if (str_eq(json_str(other, "status.phase"), PHASE_FAILED) &&
            cycle_same_group(other, pass->stored) &&
            !json_annotation(other, ANNOTATION_TARGET_IMAGE) &&
            strcmp(json_text(other, "metadata.creationTimestamp"),
                   json_text(pass->stored, "metadata.creationTimestamp")) <= 0 &&
            !pass_delete(pass, &resource_cycle_requests, other, err))
            return false;
    return true;
}

Gate request_finish(CyclePass *pass)
{
    Gate gate = verify_all_gone(pass);
    if (gate.answer == GATE_GO)
        gate = request_workloads_gate(pass);
    if (gate.answer != GATE_GO)
        return gate;
    request_unprotect(pass);
    Err err;
    if (!delete_failed_siblings(pass, &err))
        return pass_retry(pass, &err);
    pass->holds_finalizer = false;
    json_object_clear(pass->state);
    return pass_enter(pass, PHASE_SUCCESSFUL);
}
