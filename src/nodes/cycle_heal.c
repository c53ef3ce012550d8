/* Healing: every machine that a request touched ends in its group or terminated, and every Node as
 * it was found. No node's trouble holds up another's. */
#include "nodes/cycle_pass.h"

#include "base/map.h"
#include "nodes/cordon.h"

typedef struct {
    CyclePass *pass;
    json_t *entries;
    CloudGroups groups;
    StrList existing;
    bool cloud_answered;
    Err cloud_error;
    json_t *left;    /* the entries that are not healed yet */
    size_t shut_out; /* those of them whose group has no room */
    Gate gate;       /* about the first of them, or about one that is shut out */
} Healing;

static void healing_free(Healing *healing)
{
    json_decref(healing->entries);
    json_decref(healing->left);
    cloud_groups_free(&healing->groups);
    strlist_free(&healing->existing);
}

static bool note_machine(void *context, json_t *node)
{
    map_put(context, json_text(node, "spec.providerID"), context);
    return true;
}

/* A group at its maximum takes a machine back only in place of another. One that has not joined the
 * cluster can go. It is recorded as a current node without a name, which the next round ends. */
static bool make_room(Healing *healing, const char *group_name, Err *err)
{
    CyclePass *pass = healing->pass;
    const CloudGroup *group = cloud_find_group(&healing->groups, group_name);
    AUTO_MAP Map joined = {0};
    if (!group || !kube_list(pass->host->kube, &(Collection){.resource = &resource_nodes},
                             note_machine, &joined, NULL, err))
        return false;
    for (size_t i = 0; i < group->count; i++) {
        const char *id = group->instances[i].provider_id;
        if (!group->instances[i].in_service || map_get(&joined, id) ||
            json_find(healing->left, "providerId", id) ||
            json_find(json_at(pass->status, "nodesToTerminate"), "providerId", id))
            continue;
        AUTO_JSON json_t *spare =
            json_pack("{s:s,s:s,s:s}", "name", "", "providerId", id, "nodeGroupName", group_name);
        if (!json_at(pass->status, "currentNodes"))
            json_object_set_new(pass->status, "currentNodes", json_array());
        if (!json_find(json_at(pass->status, "currentNodes"), "providerId", id))
            json_array_append(json_at(pass->status, "currentNodes"), spare);
        AUTO_STRLIST StrList machine = {0};
        strlist_add(&machine, id);
        bool shrunk =
            pass_save(pass, err) && cloud_shrink(pass->host->cloud, group_name, &machine, err);
        if (shrunk || err->kind != ERR_INPUT)
            json_array_append(healing->left, spare);
        return shrunk || err->kind != ERR_INPUT;
    }
    return false;
}

static Gate attach(Healing *healing, const json_t *entry, const StrList *machine)
{
    const char *name = json_text(entry, "name"), *group = json_text(entry, "nodeGroupName");
    Err err;
    bool attached = cloud_attach(healing->pass->host->cloud, group, machine, &err);
    if (!attached && !cloud_group_is_full(&err))
        return gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
    if (attached || make_room(healing, group, &err))
        return gate_wait(REASON_HEALING, NEVER, "node %s is going back into group %s", name, group);
    healing->shut_out++;
    return gate_wait(REASON_GROUP_FULL, NEVER,
                     "node %s runs outside group %s, which is at its maximum size; raise that, or "
                     "cycle the node again",
                     name, group);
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
        !node || (node_uncordon(host->kube, json_text(entry, "name"), owner, &uncordon_error) &&
                  node_mark(host->kube, entry, mark_terminating, NULL, NULL, &uncordon_error));
    if (!healing->cloud_answered)
        return gate_wait(REASON_RETRYING, NEVER, "%s", healing->cloud_error.text);
    AUTO_JSON json_t *summary = node ? node_summary(node) : NULL;
    AUTO_STRLIST StrList machine = {0};
    strlist_add(&machine, id);
    const CloudInstance *member = cloud_find_instance(&healing->groups, id, NULL);
    bool ok = true;
    switch (node_remedy(member, strlist_has(&healing->existing, id), summary)) {
    case REMEDY_WAIT:
        return gate_wait(REASON_HEALING, NEVER, "machine %s is %s", id,
                         member ? member->state : "gone, but its node is Ready");
    case REMEDY_ATTACH:
        return attach(healing, entry, &machine);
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
    mirror_stop(TAKE(pass->memory->nodes));
    AUTO_JSON json_t *children = request_children(pass);
    Gate gate = await_children(children, is_running);
    /* A later request may be cycling what this one left over. */
    if (gate.answer == GATE_GO && failed)
        gate = request_take_turn(pass);
    if (gate.answer != GATE_GO) {
        json_object_del(pass->host->turns, pass->name);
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
    json_object_del(pass->host->turns, pass->name);
    return conclude(&healing);
}
