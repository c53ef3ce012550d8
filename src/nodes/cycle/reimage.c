/* In place: a drained node's machine boots again, and the Node stays cordoned until it has proved
 * itself. The state has `boot` from before the call, and then `reimaged`, `returned` and
 * `accepted`. */
#include "nodes/cordon.h"
#include "nodes/cycle/pass.h"

static const char *node_name(const CyclePass *pass)
{
    return json_text(child_entry(pass), "name");
}

/* A kubelet that registers anew may do so within the same boot. */
static char *boot_of(const json_t *node)
{
    return xasprintf("%s/%s", json_text(node, "metadata.uid"),
                     json_text(node, "status.nodeInfo.bootID"));
}

static Gate stamp(CyclePass *pass, const char *key)
{
    json_set_text(pass->state, key, time_text(clock_now()).text);
    return gate_go();
}

static Gate note_boot(CyclePass *pass, const json_t *node)
{
    if (!node)
        return gate_stop(REASON_CYCLE_FAILED, "the Node is gone");
    AUTO_FREE char *boot = boot_of(node);
    json_set_text(pass->state, "boot", boot);
    if (cordon_has_owner(json_annotation(node, ANNOTATION_CORDONED_BY), CORDON_OF_REIMAGE))
        json_object_set_new(pass->state, "wasUnproven", json_true());
    return gate_go();
}

static Gate send_reimage(CyclePass *pass)
{
    const CycleHost *host = pass->host;
    const json_t *entry = child_entry(pass);
    Err err, ignored;
    if (node_cordon(host->kube, node_name(pass), CORDON_OF_REIMAGE, &err) &&
        cloud_reimage(host->cloud, json_text(entry, "nodeGroupName"),
                      json_text(entry, "providerId"), json_text(pass->stored, "metadata.uid"),
                      &err))
        return stamp(pass, "reimaged");
    if (err.kind == ERR_INPUT && !json_at(pass->state, "wasUnproven") &&
        !node_uncordon(host->kube, node_name(pass), CORDON_OF_REIMAGE, &ignored))
        return pass_retry(pass, &ignored);
    return pass_error(pass, &err);
}

static json_t *mark_reimaged(const json_t *node, const char *time)
{
    json_t *patch = mark_released(node, NULL) ?: json_object();
    json_set_text(json_ensure(patch, "metadata.annotations"), ANNOTATION_REIMAGED, time);
    return patch;
}

static Gate accept_node(CyclePass *pass, const json_t *request)
{
    Kube *kube = pass->host->kube;
    AUTO_FREE char *owner = cycle_cordon_owner(request);
    Err err;
    if (!node_mark(kube, child_entry(pass), mark_reimaged, json_str(pass->state, "reimaged"), NULL,
                   &err) ||
        !node_uncordon(kube, node_name(pass), owner, &err) ||
        !node_uncordon(kube, node_name(pass), CORDON_OF_REIMAGE, &err))
        return pass_error(pass, &err);
    return stamp(pass, "accepted");
}

static Gate await_return(CyclePass *pass, json_t *node, const json_t *request)
{
    Err err;
    AUTO_JSON json_t *watched = pass_nodes(pass, cycle_selector(request), &err);
    if (!watched ||
        (node && !node_cordon(pass->host->kube, node_name(pass), CORDON_OF_REIMAGE, &err)))
        return pass_error(pass, &err);
    AUTO_JSON json_t *summary = node ? node_summary(node) : NULL;
    AUTO_FREE char *boot = boot_of(node);
    if (!json_bool(summary, "ready", false) || str_eq(boot, json_str(pass->state, "boot")))
        return pass_poll(pass, gate_wait(REASON_WAITING_FOR_REPLACEMENT, NEVER,
                                         "it has yet to boot again and be Ready"));
    if (!json_str(pass->state, "returned"))
        stamp(pass, "returned");
    Gate gate = check_kubelet(pass, request, summary);
    if (gate.answer == GATE_GO)
        gate = pass_poll(pass,
                         checks_of_node(pass, request, summary, json_str(pass->state, "returned")));
    return gate.answer == GATE_GO ? accept_node(pass, request) : gate;
}

/* Only now, as its Pods may have had nowhere else to go. */
static Gate await_workloads(CyclePass *pass)
{
    bool goes_on = child_parent_goes_on(pass);
    const json_t *request = cycle_parent(pass->host, pass->stored);
    /* Deleting a target's request must not pass its image for good. */
    bool is_cut_short = json_is_being_deleted(request) && !cycle_is_rollback(request) &&
                        json_annotation(request, ANNOTATION_TARGET_IMAGE);
    Gate gate = goes_on || is_cut_short
                    ? child_workloads_gate(pass, json_time(pass->state, "accepted") + SECOND)
                    : gate_go();
    Err err;
    if ((str_eq(gate.reason, REASON_NODES_UNFIT) || (is_cut_short && gate.answer != GATE_GO)) &&
        !node_cordon(pass->host->kube, node_name(pass), CORDON_OF_REIMAGE, &err))
        return pass_retry(pass, &err);
    if (gate.answer != GATE_GO && !is_cut_short)
        return gate;
    pass->holds_finalizer = false;
    return pass_enter(pass, PHASE_SUCCESSFUL);
}

Gate child_reimage(CyclePass *pass)
{
    AUTO_JSON json_t *request = json_incref(cycle_parent(pass->host, pass->stored)), *node = NULL;
    if (!request)
        return gate_stop(REASON_CYCLE_FAILED, "its request is gone");
    if (json_str(pass->state, "accepted"))
        return await_workloads(pass);
    Err err;
    if (!node_fetch(pass->host->kube, child_entry(pass), &node, &err))
        return pass_error(pass, &err);
    if (!json_str(pass->state, "boot"))
        return note_boot(pass, node);
    if (!json_str(pass->state, "reimaged"))
        return send_reimage(pass);
    return unfit_by_deadline(
        await_return(pass, node, request),
        deadline_after(json_str(pass->state, "reimaged"), pass->host->limits.scale_up_limit),
        "it did not return in time");
}
