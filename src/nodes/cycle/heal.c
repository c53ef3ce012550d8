/* Healing: every machine that a request touched ends in its group or terminated, and every Node as
 * it was found. No node's trouble holds up another's. */
#include "nodes/cycle/heal.h"

#include "nodes/cordon.h"

static void healing_free(Healing *healing)
{
    json_decref(healing->entries);
    json_decref(healing->left);
    cloud_groups_free(&healing->groups);
    strlist_free(&healing->existing);
}

static Gate attach(Healing *healing, const json_t *entry, const json_t *node,
                   const StrList *machine)
{
    const char *name = json_text(entry, "name"), *group = json_text(entry, "nodeGroupName");
    Err err;
    if (cloud_attach(healing->pass->host->cloud, group, machine, &err))
        return gate_wait(REASON_HEALING, NEVER, "node %s is going back into group %s", name, group);
    return cloud_group_is_full(&err) ? heal_shut_out(healing, entry, node)
                                     : gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
}

static Gate heal_node(Healing *healing, const json_t *entry)
{
    const CycleHost *host = healing->pass->host;
    const char *id = json_text(entry, "providerId");
    AUTO_FREE char *owner = pass_cordon_owner(healing->pass);
    AUTO_JSON json_t *node = NULL;
    Err err, uncordon_error;
    if (!node_fetch(host->kube, entry, &node, &err))
        return gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
    /* Its capacity comes back whatever the cloud says. */
    bool usable =
        !node || node_uncordon(host->kube, json_text(entry, "name"), owner, &uncordon_error);
    if (!healing->cloud_answered)
        return gate_wait(REASON_RETRYING, NEVER, "%s", healing->cloud_error.text);
    AUTO_JSON json_t *summary = node ? node_summary(node) : NULL;
    AUTO_STRLIST StrList machine = {0};
    strlist_add(&machine, id);
    const CloudInstance *member = cloud_find_instance(&healing->groups, id, NULL);
    bool ok = true;
    bool exists = strlist_has(&healing->existing, id);
    /* One that is not listed was taken out to make room, and does not go back. */
    bool spare = !json_find(json_at(healing->pass->status, "nodesToTerminate"), "providerId", id);
    switch (node_remedy(member, exists, spare && exists ? NULL : summary)) {
    case REMEDY_WAIT:
        return gate_wait(REASON_HEALING, NEVER, "machine %s is %s", id,
                         member ? member->state : "gone, but its node is Ready");
    case REMEDY_ATTACH:
        return attach(healing, entry, node, &machine);
    case REMEDY_TERMINATE:
        ok = cloud_terminate(host->cloud, &machine, &err) && node_remove(host->kube, entry, &err);
        break;
    case REMEDY_REMOVE:
        ok = node_remove(host->kube, entry, &err);
        break;
    case REMEDY_RELEASE:
        ok = !node || node_mark(host->kube, entry, mark_released, NULL, NULL, &err);
        break;
    }
    if (ok && usable)
        return gate_go();
    return gate_wait(REASON_RETRYING, NEVER, "%s", ok ? uncordon_error.text : err.text);
}

/* By the groups in the status: the spec may have been edited since. */
static bool ask_cloud(Healing *healing, Err *err)
{
    AUTO_STRLIST StrList names = {0};
    size_t i;
    const json_t *entry;
    json_array_foreach (healing->entries, i, entry)
        if (!strlist_has(&names, json_text(entry, "nodeGroupName")))
            strlist_add(&names, json_text(entry, "nodeGroupName"));
    return names.count == 0 || (cloud_describe(healing->pass->host->cloud, &names, DESCRIBE_MEMBERS,
                                               &healing->groups, err) &&
                                request_find_strays(healing->pass, healing->entries,
                                                    &healing->groups, &healing->existing, err));
}

static void heal_nodes(Healing *healing)
{
    healing->cloud_answered = ask_cloud(healing, &healing->cloud_error);
    size_t i;
    json_t *entry;
    json_array_foreach (healing->entries, i, entry) {
        Gate gate = heal_node(healing, entry);
        if (gate.answer == GATE_GO)
            continue;
        json_array_append(healing->left, entry);
        if (healing->gate.answer == GATE_GO || str_eq(gate.reason, REASON_RETRYING))
            healing->gate = gate;
    }
}

/* Each stops by itself when it sees its request's phase, or completes what cannot be undone. */
static Gate await_children(const json_t *children, bool (*is_awaited)(const json_t *child))
{
    size_t i;
    const json_t *child;
    json_array_foreach (children, i, child)
        if (is_awaited(child))
            return gate_wait(REASON_HEALING, NEVER, "the drain of node %s has yet to stop",
                             json_text(child, "spec.nodeName"));
    return gate_go();
}

static bool is_running(const json_t *child)
{
    return !cycle_is_finished(child);
}

static Gate delete_children(CyclePass *pass)
{
    AUTO_JSON json_t *children = request_children(pass);
    size_t i;
    const json_t *child;
    Err err;
    json_array_foreach (children, i, child)
        if (!pass_delete(pass, &resource_cycle_statuses, child, &err))
            return pass_retry(pass, &err);
    return await_children(children, cycle_is_open);
}

static Gate pace(CyclePass *pass, Gate gate)
{
    if (str_eq(gate.reason, REASON_HEALING))
        return pass_poll(pass, gate);
    Err err;
    err_set(&err, "%s", gate.message);
    gate.look_again = pass_retry(pass, &err).look_again;
    return gate;
}

/* Failed is final. With leftovers the finalizer stays, and they are tried again from there. */
static Gate conclude(Healing *healing)
{
    CyclePass *pass = healing->pass;
    bool failed = str_eq(pass_phase(pass), PHASE_FAILED);
    Gate gate = healing->gate.answer == GATE_GO ? delete_children(pass) : pace(pass, healing->gate);
    if (gate.answer == GATE_GO) {
        json_object_del(pass->status, "currentNodes");
        pass->holds_finalizer = false;
        if (failed)
            pass_event(pass, false, "Healed", "nothing is left over any more");
        return pass_enter(pass, PHASE_FAILED);
    }
    Millis deadline = deadline_after(json_str(pass->status, "equilibriumWaitStarted"),
                                     pass->host->limits.settle_limit);
    bool hopeless = healing->shut_out > 0 && healing->shut_out == json_array_size(healing->left);
    if (!failed && !hopeless && clock_now() < deadline) {
        gate.look_again = MIN(gate.look_again, deadline);
        return gate;
    }
    json_object_set(pass->status, "currentNodes", healing->left);
    if (!failed) {
        AUTO_FREE char *names = entries_text(healing->left);
        AUTO_FREE char *report = xasprintf("not healed yet (%s): %s", names, gate.message);
        pass_add_message(pass, report);
        pass->holds_finalizer = true;
        pass_enter(pass, PHASE_FAILED);
    }
    return gate;
}

Gate request_heal(CyclePass *pass)
{
    bool failed = str_eq(pass_phase(pass), PHASE_FAILED);
    informer_stop(TAKE(pass->memory->nodes));
    AUTO_JSON json_t *children = request_children(pass);
    Gate gate = await_children(children, is_running);
    /* A later request may be cycling what this one left over. */
    if (gate.answer == GATE_GO && failed)
        gate = request_claim_groups(pass);
    if (gate.answer != GATE_GO) {
        json_object_del(pass->host->claims, pass->name);
        return gate;
    }
    json_object_set_new(pass->status, "activeChildren", json_integer(0));
    request_unprotect(pass);
    CLEANUP(healing_free)
    Healing healing = {.pass = pass,
                       .entries = failed ? json_copy(json_at(pass->status, "currentNodes"))
                                         : nodes_touched(pass->status),
                       .left = json_array(),
                       .gate = gate_go()};
    heal_nodes(&healing);
    json_object_del(pass->host->claims, pass->name);
    return conclude(&healing);
}
