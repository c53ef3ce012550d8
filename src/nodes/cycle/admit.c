/* A new node takes Pods only once it has passed its checks. Until then the request cordons it,
 * which DaemonSets tolerate. */
#include "nodes/cordon.h"
#include "nodes/cycle/pass.h"

typedef struct {
    CyclePass *pass;
    const json_t *nodes;
    bool (*change)(Kube *kube, const char *node, const char *owner, Err *err);
} Cordons;

static bool is_held(const CyclePass *pass, const json_t *summary)
{
    AUTO_FREE char *owner = cycle_cordon_owner(pass->stored);
    return cordon_has_owner(json_str(summary, "cordonedBy"), owner);
}

static bool is_admitted(const CyclePass *pass, const json_t *summary)
{
    AUTO_JSON json_t *request =
        json_pack("{sOsO}", "spec", json_at(pass->stored, "spec"), "status", pass->status);
    return node_is_admitted(request, summary);
}

static bool change_one(void *context, size_t index, Err *err)
{
    const Cordons *work = context;
    AUTO_FREE char *owner = cycle_cordon_owner(work->pass->stored);
    return work->change(work->pass->host->kube,
                        json_text(json_array_get(work->nodes, index), "name"), owner, err);
}

static bool change_all(Cordons work, Err *err)
{
    return task_each(json_array_size(work.nodes), NODES_AT_ONCE, change_one, &work, err);
}

/* A request that is idle, as outside its window, leaves the group's comings and goings alone. */
static json_t *nodes_to_admit(const CyclePass *pass, const json_t *nodes)
{
    bool idle = str_eq(pass_phase(pass), PHASE_INITIALISED) &&
                json_int(pass->status, "activeChildren", 0) == 0;
    json_t *arrived = nodes_arrived(pass->status, nodes);
    for (size_t i = json_array_size(arrived); i-- > 0;) {
        const json_t *node = json_array_get(arrived, i);
        if (json_bool(node, "deleting", false) || (idle && !is_held(pass, node)))
            json_array_remove(arrived, i);
    }
    return arrived;
}

static Gate hold_unproven(CyclePass *pass, const json_t *arrived)
{
    AUTO_JSON json_t *exposed = json_array();
    Gate worst = gate_go();
    size_t i;
    json_t *node;
    json_array_foreach (arrived, i, node) {
        Gate gate = check_kubelet(pass, pass->stored, node);
        if (gate.answer > worst.answer)
            worst = gate;
        if ((gate.answer == GATE_STOP || !is_admitted(pass, node)) && !is_held(pass, node))
            json_array_append(exposed, node);
    }
    Err err;
    return change_all((Cordons){pass, exposed, node_cordon}, &err) || worst.answer == GATE_STOP
               ? worst
               : pass_error(pass, &err);
}

static Gate await_ready(const CyclePass *pass, const json_t *node)
{
    return unfit_by_deadline(
        gate_wait(REASON_WAITING_FOR_REPLACEMENT, NEVER, "node %s is not Ready",
                  json_text(node, "name")),
        deadline_after(json_str(node, "created"), pass->host->limits.scale_up_limit),
        "nodes failed to come up in time");
}

Gate request_admit(CyclePass *pass)
{
    if (pass->settings.in_place)
        return gate_go();
    Err err;
    AUTO_JSON json_t *nodes = request_nodes(pass, &err);
    if (!nodes)
        return pass_error(pass, &err);
    AUTO_JSON json_t *arrived = nodes_to_admit(pass, nodes), *passed = json_array();
    Gate gate = hold_unproven(pass, arrived);
    if (gate.answer != GATE_GO)
        return gate;
    gate = pass_poll(pass, checks_of_arrivals(pass, arrived));
    size_t i;
    json_t *node;
    json_array_foreach (arrived, i, node) {
        if (!is_admitted(pass, node))
            gate = gate.answer == GATE_GO ? await_ready(pass, node) : gate;
        /* The watch may have yet to show our cordon. */
        else if (json_array_size(json_at(pass->stored, "spec.healthChecks")) > 0 ||
                 is_held(pass, node))
            json_array_append(passed, node);
    }
    return change_all((Cordons){pass, passed, node_uncordon}, &err) || gate.answer == GATE_STOP
               ? gate
               : pass_error(pass, &err);
}
