/* The step of a CycleNodeStatus: one node is drained and deleted, and its machine terminated, or
 * else reimaged. */
#include "nodes/cycle/pass.h"

#include "nodes/cordon.h"

#define MACHINE_CHECK_INTERVAL (5 * SECOND)
/* For evictions, of which a drain may try many in a row. */
#define CAPACITY_MAX_AGE (2 * SECOND)

const json_t *child_entry(const CyclePass *pass)
{
    return json_at(pass->status, "currentNode");
}

static bool has_owner(const CyclePass *pass)
{
    return cycle_parent(pass->host, pass->stored) ||
           json_find(json_at(pass->stored, "metadata.ownerReferences"), "kind",
                     resource_cycle_requests.kind);
}

bool child_parent_goes_on(const CyclePass *pass)
{
    const json_t *parent = cycle_parent(pass->host, pass->stored);
    return parent && !cycle_is_finished(parent) && !json_is_being_deleted(parent) &&
           !str_eq(json_str(parent, "status.phase"), PHASE_HEALING);
}

static Gate advance(CyclePass *pass)
{
    return pass_enter(pass, termination_next_phase(pass_phase(pass), &pass->settings));
}

static Gate begin(CyclePass *pass)
{
    Millis timeout =
        pass->settings.timeout > 0 ? pass->settings.timeout : pass->host->limits.cycling_timeout;
    pass_stamp(pass, "startedTimestamp");
    json_set_text(pass->status, "timeoutTimestamp", time_text(clock_now() + timeout).text);
    return advance(pass);
}

static bool machine_exists(CyclePass *pass, bool *exists, Err *err)
{
    AUTO_STRLIST StrList machine = {0}, existing = {0};
    strlist_add(&machine, json_text(child_entry(pass), "providerId"));
    bool ok = cloud_existing(pass->host->cloud, &machine, &existing, err);
    *exists = existing.count > 0;
    return ok;
}

static Gate find_node(CyclePass *pass)
{
    AUTO_JSON json_t *node = NULL;
    Err err;
    if (!node_fetch(pass->host->kube, child_entry(pass), &node, &err))
        return pass_error(pass, &err);
    if (pass->settings.in_place && (!node || !has_owner(pass)))
        return gate_stop(REASON_INVALID, node ? "inPlace needs a request" : "the Node is gone");
    bool knows_machine = !str_empty(json_str(child_entry(pass), "providerId"));
    if (!node)
        return pass_enter(pass, knows_machine ? PHASE_TERMINATING_NODE : PHASE_SUCCESSFUL);
    if (!knows_machine) {
        if (str_empty(json_str(node, "spec.providerID")))
            return gate_stop(REASON_INVALID, "the node has no providerID");
        AUTO_JSON json_t *summary = node_summary(node);
        json_object_set_new(pass->status, "currentNode",
                            entry_new(summary, json_str(summary, "detachedFrom")));
        return gate_go();
    }
    if (has_owner(pass))
        return advance(pass);
    /* One that a person made has had no request to vouch for its machine, or to cordon for it. */
    AUTO_FREE char *owner = cycle_cordon_owner(pass->stored);
    bool exists;
    if (!machine_exists(pass, &exists, &err) ||
        (exists && !node_cordon(pass->host->kube, json_text(node, "metadata.name"), owner, &err)))
        return pass_error(pass, &err);
    return exists ? advance(pass) : pass_enter(pass, PHASE_SUCCESSFUL);
}

static Gate evict(CyclePass *pass, Drain *drain, const DrainRules *rules)
{
    CycleMemory *memory = pass->memory;
    Gate gate = drain_evict(drain, rules);
    /* A budget holds for good if the Pods that went first never get ready. */
    if (!str_eq(gate.reason, REASON_BLOCKED_BY_BUDGET) || pass->settings.in_place ||
        clock_now() < memory->next_workload_check)
        return gate;
    memory->next_workload_check = clock_now() + MIN(MINUTE, pass->settings.workload_timeout / 4);
    Gate workloads = child_workloads_gate(pass, NEVER);
    return workloads.answer == GATE_STOP ? workloads : gate;
}

/* An old node ends only once its Pods are well elsewhere, so that they can still come back. */
static Gate await_departure(CyclePass *pass, Drain *drain, const DrainRules *rules)
{
    CycleMemory *memory = pass->memory;
    memory->drained_at = memory->drained_at ?: clock_now();
    Gate gate = drain_await_volumes(drain, rules,
                                    memory->drained_at + pass->settings.volume_detach_timeout);
    if (gate.answer == GATE_GO && !pass->settings.in_place)
        gate = child_workloads_gate(pass, memory->drained_at);
    return gate.answer == GATE_GO ? child_capacity_gate(pass, 0) : gate;
}

static Gate run_stage(CyclePass *pass)
{
    DrainRules rules = pass_drain_rules(pass);
    Drain *drain = pass_drain(pass, json_text(child_entry(pass), "name"));
    if (str_eq(pass_phase(pass), PHASE_WAITING_PODS))
        return drain_await_pods(drain, &rules);
    Gate gate = gate_go();
    if (!json_at(pass->state, "workloads")) {
        Err err;
        gate = drain_await_pods(drain, &rules);
        if (gate.answer == GATE_GO)
            gate = child_take_baseline(pass);
        if (json_array_size(json_at(pass->state, "workloads")) > 0 && !pass_save(pass, &err))
            return pass_error(pass, &err);
    }
    if (gate.answer == GATE_GO)
        gate = child_capacity_gate(pass, CAPACITY_MAX_AGE);
    if (gate.answer != GATE_GO)
        return gate;
    if (str_eq(pass_phase(pass), PHASE_REMOVING_LABELS))
        return drain_remove_labels(drain, &rules);
    gate = evict(pass, drain, &rules);
    return gate.answer == GATE_GO ? await_departure(pass, drain, &rules) : gate;
}

/* Nobody reports the end of Pods on a machine that is gone, or on a Node that is. */
static bool is_deserted(CyclePass *pass)
{
    CycleMemory *memory = pass->memory;
    if (clock_now() < memory->next_machine_check)
        return false;
    memory->next_machine_check =
        clock_now() + MIN(MACHINE_CHECK_INTERVAL, MAX(pass->host->limits.longest_retry, 100));
    AUTO_JSON json_t *node = NULL;
    Err err;
    if (!node_fetch(pass->host->kube, child_entry(pass), &node, &err))
        return false;
    AUTO_JSON json_t *summary = node ? node_summary(node) : NULL;
    bool exists;
    return !node ||
           (!json_bool(summary, "ready", false) && machine_exists(pass, &exists, &err) && !exists);
}

static Gate empty_node(CyclePass *pass)
{
    Gate gate = run_stage(pass);
    if (gate.answer == GATE_GO)
        return advance(pass);
    if (is_deserted(pass))
        return pass->settings.in_place
                   ? gate_stop(REASON_CYCLE_FAILED, "the Node or its machine is gone")
                   : pass_enter(pass, PHASE_DELETING_NODE);
    gate.look_again = MIN(gate.look_again, pass->memory->next_machine_check);
    /* An empty node is not put back for the sake of its volumes, whose wait has its own limit. */
    if (str_eq(gate.reason, REASON_WAITING_FOR_VOLUMES))
        return gate;
    return gate_by_deadline(gate, deadline_after(json_str(pass->status, "timeoutTimestamp"), 0),
                            "timed out");
}

static Gate end_node(CyclePass *pass)
{
    pass_end_drains(pass);
    if (pass->settings.in_place)
        return child_reimage(pass);
    AUTO_STRLIST StrList machine = {0};
    strlist_add(&machine, json_text(child_entry(pass), "providerId"));
    Err err;
    if (str_eq(pass_phase(pass), PHASE_DELETING_NODE)) {
        if (node_remove(pass->host->kube, child_entry(pass), &err))
            return advance(pass);
    } else if (cloud_retire(pass->host->cloud, &machine, &err)) {
        pass->holds_finalizer = false;
        return advance(pass);
    }
    /* It may fail only if a request is there to heal what it leaves. */
    const json_t *parent = cycle_parent(pass->host, pass->stored);
    if (!parent || cycle_is_finished(parent))
        return pass_retry(pass, &err);
    return child_parent_goes_on(pass) ? pass_error(pass, &err)
                                      : gate_stop(REASON_CYCLE_FAILED, "%s", err.text);
}

static Gate clean_up(CyclePass *pass)
{
    pass_end_drains(pass);
    if (str_eq(pass_phase(pass), PHASE_FAILED)) {
        AUTO_FREE char *owner = cycle_cordon_owner(pass->stored);
        Err err;
        if (!node_uncordon(pass->host->kube, json_text(child_entry(pass), "name"), owner, &err) ||
            (json_bool(pass->stored, "spec.cycleSettings.surge", false) &&
             !drain_undo(pass->host->drainer, json_text(child_entry(pass), "name"), &err)))
            return pass_retry(pass, &err);
        if (child_parent_goes_on(pass))
            return gate_wait(REASON_HEALING, NEVER, "its request has yet to record the failure");
    }
    pass->holds_finalizer = false;
    return gate_go();
}

static Gate step(CyclePass *pass)
{
    const char *phase = pass_phase(pass);
    if (str_empty(json_str(child_entry(pass), "name")))
        json_object_set_new(pass->status, "currentNode",
                            json_pack("{s:s,s:s,s:s}", "name",
                                      json_text(pass->stored, "spec.nodeName"), "providerId", "",
                                      "nodeGroupName", ""));
    if (cycle_is_finished(pass->stored))
        return clean_up(pass);
    pass->holds_finalizer = true;
    Err err;
    bool valid = cycle_settings_parse(pass->stored, &pass->settings, &err);
    if (termination_is_committed(phase))
        return end_node(pass);
    if (has_owner(pass) && !child_parent_goes_on(pass))
        return gate_stop(REASON_CYCLE_FAILED, "its request has stopped");
    if (json_is_being_deleted(pass->stored))
        return gate_stop(REASON_DELETING, "its CycleNodeStatus was deleted");
    if (!valid)
        return gate_stop(REASON_INVALID, "%s", err.text);
    if (!*phase)
        return begin(pass);
    if (str_eq(phase, PHASE_PENDING))
        return find_node(pass);
    if (str_eq(termination_next_phase(phase, &pass->settings), PHASE_FAILED))
        return gate_stop(REASON_INVALID, "unknown phase %s", phase);
    return empty_node(pass);
}

static void fail(CyclePass *pass, const char *why)
{
    pass_add_message(pass, why);
    pass_enter(pass, PHASE_FAILED);
}

Millis cycle_status_step(CycleHost *host, CycleMemory *memory, json_t *child)
{
    CyclePass pass = {host, memory, &resource_cycle_statuses, host->statuses, .stored = child};
    return cycle_is_open(child) ? pass_run(&pass, step, fail) : NEVER;
}
