/* What keeps a cycle from doing harm: the group's capacity, and the workloads that it has moved. */
#include "nodes/cycle/pass.h"

#include "nodes/drain/recovery.h"

static Gate ask_workloads(CyclePass *pass, const json_t *baseline, const char *began,
                          Millis drained)
{
    RecoveryTimes times = {json_time(pass->status, began), drained,
                           pass->settings.workload_timeout};
    Gate gate;
    Err err;
    if (times.timeout <= 0)
        return gate_go();
    return recovery_gate(pass->host->kube, baseline, &times, &gate, &err) ? pass_poll(pass, gate)
                                                                          : pass_error(pass, &err);
}

static void add_baseline(json_t *baseline, const json_t *child)
{
    AUTO_JSON json_t *state = cycle_state(child);
    baseline_merge(baseline, json_at(state, "workloads"));
}

void request_keep_baseline(CyclePass *pass, const json_t *child)
{
    AUTO_JSON json_t *baseline = json_incref(json_at(pass->state, "workloads")) ?: json_array();
    add_baseline(baseline, child);
    if (json_array_size(baseline) > 0)
        json_object_set(pass->state, "workloads", baseline);
}

Gate request_workloads_gate(CyclePass *pass)
{
    /* Nodes that are still being drained may be why, and have their own time limits. */
    Millis since = json_int(pass->status, "activeChildren", 0) > 0
                       ? NEVER
                       : clock_now() - pass_waited(pass, REASON_WAITING_FOR_WORKLOADS);
    return ask_workloads(pass, json_at(pass->state, "workloads"), "scaleUpStarted", since);
}

Gate request_all_workloads_gate(CyclePass *pass)
{
    AUTO_JSON json_t *children = request_children(pass), *baseline = json_array();
    size_t i;
    const json_t *child;
    json_array_foreach (children, i, child)
        if (!cycle_is_finished(child))
            add_baseline(baseline, child);
    Gate gate = request_workloads_gate(pass);
    return gate.answer == GATE_GO ? ask_workloads(pass, baseline, "scaleUpStarted", NEVER) : gate;
}

Gate child_take_baseline(CyclePass *pass)
{
    Err err;
    bool wanted = pass->settings.workload_timeout > 0 && cycle_parent(pass->host, pass->stored);
    AUTO_JSON json_t *pods =
        wanted ? drainer_list_pods(pass->host->drainer, json_text(child_entry(pass), "name"), &err)
               : json_array();
    json_t *baseline = pods ? recovery_baseline(pass->host->kube, pods, &err) : NULL;
    if (!baseline)
        return pass_error(pass, &err);
    json_object_set_new(pass->state, "workloads", baseline);
    return gate_go();
}

Gate child_workloads_gate(CyclePass *pass, Millis drained)
{
    return ask_workloads(pass, json_at(pass->state, "workloads"), "startedTimestamp", drained);
}

static json_t *entries_leaving(const CycleHost *host, const json_t *request)
{
    json_t *entries = json_array();
    INFORMER_EACH (host->statuses, child)
        if (!cycle_is_finished(child) && cycle_parent(host, child) == request)
            json_array_append(entries, json_at(child, "status.currentNode"));
    return entries;
}

Gate child_capacity_gate(CyclePass *pass, Millis most_age)
{
    const CycleHost *host = pass->host;
    const char *name = json_text(child_entry(pass), "nodeGroupName");
    AUTO_JSON json_t *selector = json_deep_copy(cycle_selector(cycle_parent(host, pass->stored)));
    if (!selector)
        return gate_go();
    Err err;
    AUTO_JSON json_t *nodes = pass_nodes(pass, selector, &err);
    const CloudGroups *groups =
        nodes ? node_view_group(pass->memory->view, host->cloud, name, most_age, &err) : NULL;
    if (!groups)
        return pass_error(pass, &err);
    const CloudGroup *group = cloud_find_group(groups, name);
    if (!group)
        return gate_stop(REASON_CYCLE_FAILED, "the cloud has no group named %s", name);
    /* What an autoscaler adds from here on is not waited for. */
    if (!json_at(pass->state, "size"))
        json_object_set_new(pass->state, "size", json_integer(group->desired));
    const json_t *request = cycle_parent(host, pass->stored);
    AUTO_JSON json_t *leaving = entries_leaving(host, request);
    return pass_poll(
        pass, capacity_gate(request, leaving, nodes, group, json_int(pass->state, "size", 0)));
}
