/* Healing: every machine that a request touched ends in its group or terminated, and every Node as
 * it was found, and every group at its old size. No node's trouble holds up another's. */
#include "nodes/cycle/heal.h"

#include "nodes/cordon.h"

static void healing_free(Healing *healing)
{
    json_decref(healing->entries);
    json_decref(healing->left);
    json_decref(healing->nodes);
    cloud_groups_free(&healing->groups);
    strlist_free(&healing->existing);
}

void healing_note(Healing *healing, const json_t *entry, Gate gate)
{
    if (gate.answer == GATE_GO)
        return;
    json_array_append(healing->left, (json_t *)entry);
    if (!str_eq(gate.reason, REASON_HEALING) || !str_eq(healing->gate.reason, REASON_RETRYING))
        healing->gate = gate;
}

Gate healing_drain(Healing *healing, const char *node)
{
    CyclePass *pass = healing->pass;
    DrainRules rules = pass_drain_rules(pass);
    Drain *drain = pass_drain(pass, node);
    Gate gate = drain_await_pods(drain, &rules);
    if (gate.answer == GATE_GO)
        gate = drain_remove_labels(drain, &rules);
    if (gate.answer == GATE_GO)
        gate = drain_evict(drain, &rules);
    if (gate.answer != GATE_GO)
        pass->memory->drained_at = clock_now();
    else
        gate = drain_await_volumes(drain, &rules,
                                   pass->memory->drained_at + pass->settings.volume_detach_timeout);
    return gate.answer == GATE_GO
               ? gate
               : gate_wait(REASON_HEALING, gate.look_again, "node %s: %s", node, gate.message);
}

static Gate attach(Healing *healing, const json_t *entry, const json_t *node,
                   const StrList *machine)
{
    const char *name = json_text(entry, "name"), *group = json_text(entry, "nodeGroupName");
    Err err;
    if (cloud_take_back(healing->pass->host->cloud, group, machine, &err))
        return gate_wait(REASON_HEALING, NEVER, "node %s is going back into group %s", name, group);
    return cloud_group_is_full(&err) ? heal_shut_out(healing, entry, node)
                                     : gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
}

static Remedy remedy_of(const Healing *healing, const json_t *entry, const json_t *summary)
{
    const char *id = json_text(entry, "providerId");
    return node_remedy(cloud_find_instance(&healing->groups, id, NULL),
                       strlist_has(&healing->existing, id), summary);
}

/* A node that has not proved itself after a reimage keeps that cordon, and gives up its Pods. */
static Gate heal_in_place(Healing *healing, const json_t *entry, const json_t *node)
{
    Err err;
    if (!node_mark(healing->pass->host->kube, entry, mark_released, NULL, NULL, &err))
        return gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
    return cordon_has_owner(json_annotation(node, ANNOTATION_CORDONED_BY), CORDON_OF_REIMAGE)
               ? healing_drain(healing, json_text(entry, "name"))
               : gate_go();
}

static Gate heal_node(Healing *healing, const json_t *entry)
{
    CyclePass *pass = healing->pass;
    const CycleHost *host = pass->host;
    const char *id = json_text(entry, "providerId");
    AUTO_FREE char *owner = cycle_cordon_owner(pass->stored);
    AUTO_JSON json_t *node = NULL;
    Err err, uncordon_error;
    if (!node_fetch(host->kube, entry, &node, &err))
        return gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
    /* Its capacity comes back whatever the cloud says. */
    bool usable =
        !node || node_uncordon(host->kube, json_text(entry, "name"), owner, &uncordon_error);
    if (pass->settings.in_place)
        return usable ? heal_in_place(healing, entry, node)
                      : gate_wait(REASON_RETRYING, NEVER, "%s", uncordon_error.text);
    if (!healing->answered)
        return gate_wait(REASON_RETRYING, NEVER, "%s", healing->failure.text);
    AUTO_JSON json_t *summary = node ? node_summary(node) : NULL;
    AUTO_STRLIST StrList machine = {0};
    strlist_add(&machine, id);
    const CloudInstance *member = cloud_find_instance(&healing->groups, id, NULL);
    bool ok = true;
    /* One that is not listed was taken out to make room, and does not go back. */
    bool spare = !json_find(json_at(pass->status, "nodesToTerminate"), "providerId", id);
    switch (
        remedy_of(healing, entry, spare && strlist_has(&healing->existing, id) ? NULL : summary)) {
    case REMEDY_WAIT:
        return gate_wait(REASON_HEALING, NEVER, "machine %s is %s", id,
                         member ? member->state : "gone, but its node is Ready");
    case REMEDY_ATTACH:
        spares_note_return(healing, entry);
        if (!pass_save(pass, &err))
            return gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
        return attach(healing, entry, node, &machine);
    case REMEDY_TERMINATE:
        ok = cloud_retire(host->cloud, &machine, &err) && node_remove(host->kube, entry, &err);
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
static bool observe(Healing *healing, Err *err)
{
    CyclePass *pass = healing->pass;
    AUTO_JSON json_t *known = nodes_touched(pass->status);
    json_array_extend(known, json_at(pass->state, "spares"));
    AUTO_STRLIST StrList names = {0};
    size_t i;
    const json_t *entry;
    json_array_foreach (known, i, entry)
        if (!strlist_has(&names, json_text(entry, "nodeGroupName")))
            strlist_add(&names, json_text(entry, "nodeGroupName"));
    return cloud_describe(pass->host->cloud, &names, DESCRIBE_MEMBERS, &healing->groups, err) &&
           request_find_strays(pass, known, &healing->groups, &healing->existing, err) &&
           (healing->nodes = pass_nodes(pass, NULL, err));
}

/* New nodes that were still being checked, and that the group needs. */
static void release_held(Healing *healing)
{
    CyclePass *pass = healing->pass;
    AUTO_FREE char *owner = cycle_cordon_owner(pass->stored);
    const char *name;
    const json_t *summary;
    Err err;
    json_object_foreach (healing->nodes, name, summary)
        if (cordon_has_owner(json_str(summary, "cordonedBy"), owner) &&
            !json_find(json_at(pass->state, "spares"), "name", name) &&
            !node_uncordon(pass->host->kube, name, owner, &err))
            healing_note(healing, NULL, gate_wait(REASON_RETRYING, NEVER, "%s", err.text));
}

static void heal_nodes(Healing *healing)
{
    CyclePass *pass = healing->pass;
    bool replaces =
        !pass->settings.in_place && json_array_size(json_at(pass->status, "nodesAvailable")) <
                                        json_array_size(json_at(pass->status, "nodesToTerminate"));
    healing->answered = replaces && observe(healing, &healing->failure);
    size_t i;
    json_t *entry;
    json_array_foreach (healing->entries, i, entry)
        if (!json_find(json_at(pass->state, "spares"), "providerId",
                       json_text(entry, "providerId")))
            healing_note(healing, entry, heal_node(healing, entry));
    if (!replaces)
        return;
    if (!healing->answered) {
        healing_note(healing, NULL, gate_wait(REASON_RETRYING, NEVER, "%s", healing->failure.text));
        return;
    }
    spares_choose(healing);
    spares_remove(healing);
    if (healing->gate.answer == GATE_GO)
        release_held(healing);
}

/* Each stops by itself when it sees its request's phase, or completes what cannot be undone. */
static Gate await_children(const json_t *children, bool (*is_awaited)(const json_t *child))
{
    size_t i;
    const json_t *child;
    json_array_foreach (children, i, child)
        if (is_awaited(child))
            return gate_wait(REASON_HEALING, NEVER, "the work on node %s has yet to stop",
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
        json_object_del(pass->state, "workloads");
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
        AUTO_FREE char *report = xasprintf("not healed yet%s%s%s: %s", *names ? " (" : "", names,
                                           *names ? ")" : "", gate.message);
        pass_add_message(pass, report);
        pass->holds_finalizer = true;
        pass_enter(pass, PHASE_FAILED);
    }
    return gate;
}

Gate request_heal(CyclePass *pass)
{
    bool failed = str_eq(pass_phase(pass), PHASE_FAILED);
    cycle_settings_parse(pass->stored, &pass->settings, &(Err){0});
    pass->memory->drained_at = pass->memory->drained_at ?: clock_now();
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
