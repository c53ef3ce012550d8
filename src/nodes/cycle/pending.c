/* Pending: a request finds its nodes, once they and the groups' machines are one set. */
#include "nodes/cycle/pass.h"

static Gate check_names(const CyclePass *pass, const json_t *nodes)
{
    if (json_object_size(nodes) == 0)
        return gate_stop(REASON_INVALID, "no nodes matched selector");
    const char *key;
    const json_t *node;
    json_object_foreach ((json_t *)nodes, key, node)
        if (json_str(node, "managedBy"))
            return gate_stop(REASON_INVALID, "node %s: %s", key, json_text(node, "managedBy"));
    if (json_bool(pass->stored, "spec.validationOptions.skipMissingNamedNodes", false))
        return gate_go();
    size_t i;
    const json_t *name;
    json_array_foreach (json_at(pass->stored, "spec.nodeNames"), i, name)
        if (!json_object_get(nodes, str_or(json_string_value(name), "")))
            return gate_stop(REASON_INVALID, "could not find node by name: %s",
                             str_or(json_string_value(name), ""));
    return gate_go();
}

static Gate judge_stray(const json_t *stray, bool exists, const CloudGroups *groups)
{
    const char *name = json_text(stray, "name"), *group = json_str(stray, "detachedFrom");
    bool deleting = json_bool(stray, "deleting", false);
    if (exists && !group && !deleting)
        return gate_stop(REASON_INVALID,
                         "node %s matches the selector, but its machine is in none of the groups, "
                         "and it has no annotation " ANNOTATION_NODE_GROUP,
                         name);
    if (exists && group && !cloud_find_group(groups, group))
        return gate_stop(REASON_INVALID, "node %s matches the selector, but belongs to group %s",
                         name, group);
    if (!exists && json_str(stray, "foreignFinalizer"))
        return gate_stop(REASON_INVALID, "node %s has lost its machine, but has the finalizer %s",
                         name, json_text(stray, "foreignFinalizer"));
    return gate_go();
}

/* Go if it is to be cycled from where it is. */
static Gate mend_stray(CyclePass *pass, const json_t *stray, bool exists)
{
    const CycleHost *host = pass->host;
    const char *name = json_text(stray, "name"), *group = json_str(stray, "detachedFrom");
    AUTO_STRLIST StrList machine = {0};
    strlist_add(&machine, json_text(stray, "providerId"));
    Remedy remedy = node_remedy(NULL, exists, stray);
    Err err;
    bool ok = true;
    if (remedy == REMEDY_ATTACH) {
        ok = cloud_take_back(host->cloud, group, &machine, &err);
        if (!ok && cloud_group_is_full(&err))
            return gate_go();
    } else if (remedy == REMEDY_TERMINATE && group) {
        ok = cloud_retire(host->cloud, &machine, &err) && node_remove(host->kube, stray, &err);
    } else if (remedy == REMEDY_REMOVE) {
        ok = node_remove(host->kube, stray, &err);
    }
    if (!ok)
        return pass_error(pass, &err);
    return gate_wait(REASON_WAITING_FOR_GROUP, NEVER, "node %s %s", name,
                     exists ? "is outside its group" : "has lost its machine");
}

/* The marks are all that ties a machine to its group, so they go only once it is seen there. */
static bool release_members(CyclePass *pass, const json_t *nodes, const CloudGroups *groups,
                            Err *err)
{
    const char *name;
    const json_t *node;
    json_object_foreach ((json_t *)nodes, name, node) {
        if (!json_str(node, "detachedFrom") || json_bool(node, "deleting", false))
            continue;
        const CloudInstance *member =
            cloud_find_instance(groups, json_text(node, "providerId"), NULL);
        if (cloud_in_service(member) &&
            !node_mark(pass->host->kube, node, mark_released, NULL, NULL, err))
            return false;
    }
    return true;
}

static Gate mend_strays(CyclePass *pass, const json_t *nodes, const CloudGroups *groups)
{
    AUTO_JSON json_t *strays = json_array();
    const char *name;
    json_t *stray;
    json_object_foreach ((json_t *)nodes, name, stray) {
        if (str_empty(json_str(stray, "providerId")))
            return gate_wait(REASON_WAITING_FOR_GROUP, NEVER, "node %s has no providerID", name);
        if (!cloud_find_instance(groups, json_text(stray, "providerId"), NULL))
            json_array_append(strays, stray);
    }
    AUTO_STRLIST StrList existing = {0};
    Err err;
    if (!request_find_strays(pass, strays, groups, &existing, &err))
        return pass_error(pass, &err);
    Gate result = gate_go();
    size_t i;
    json_array_foreach (strays, i, stray) {
        result = judge_stray(stray, strlist_has(&existing, json_text(stray, "providerId")), groups);
        if (result.answer != GATE_GO)
            return result;
    }
    json_array_foreach (strays, i, stray) {
        Gate gate = mend_stray(pass, stray, strlist_has(&existing, json_text(stray, "providerId")));
        if (gate.answer > result.answer)
            result = gate;
    }
    return result;
}

static Gate remove_old_children(CyclePass *pass)
{
    AUTO_JSON json_t *all = json_copy(informer_objects(pass->host->statuses));
    Gate gate = gate_go();
    const char *name;
    const json_t *child;
    json_object_foreach (all, name, child) {
        if (!str_eq(json_label(child, LABEL_CYCLE_NAME), pass->name))
            continue;
        Err err;
        if (!pass_delete(pass, &resource_cycle_statuses, child, &err))
            return pass_error(pass, &err);
        gate =
            gate_wait(REASON_WAITING_FOR_GROUP, NEVER, "an old CycleNodeStatus %s remains", name);
    }
    return gate;
}

/* Those that are not Ready come first: they carry nothing, and hold up whoever waits for them. */
static json_t *list_entries(const CyclePass *pass, const json_t *nodes, const CloudGroups *groups)
{
    AUTO_JSON json_t *named = json_object(), *ready = json_array();
    size_t i;
    json_t *each;
    json_array_foreach (json_at(pass->stored, "spec.nodeNames"), i, each)
        json_object_set(named, str_or(json_string_value(each), ""), each);
    json_t *entries = json_array();
    const char *name;
    json_object_foreach ((json_t *)nodes, name, each) {
        if (json_object_size(named) > 0 && !json_object_get(named, name))
            continue;
        const CloudGroup *group = NULL;
        const CloudInstance *member =
            cloud_find_instance(groups, json_text(each, "providerId"), &group);
        const char *passed_over =
            member && member->stage == MACHINE_ON_STANDBY ? "is on standby"
            : member && strcmp(json_text(each, "created"),
                               json_text(pass->stored, "metadata.creationTimestamp")) > 0
                ? "is newer than the request"
                : NULL;
        if (passed_over) {
            pass_event(pass, false, "PassedOver", "node %s %s", name, passed_over);
            continue;
        }
        json_array_append_new(
            json_bool(each, "ready", false) ? ready : entries,
            entry_new(each, member ? group->name : json_str(each, "detachedFrom")));
    }
    json_array_extend(entries, ready);
    return entries;
}

/* A node outside its group gets no new replacement, so the Ready ones that stand in are checked. */
static json_t *nodes_to_check(json_t *entries, const json_t *nodes, const CloudGroups *groups)
{
    json_t *checked = json_copy(entries), *each;
    bool any_outside = false;
    size_t i;
    json_array_foreach (entries, i, each)
        any_outside |= !cloud_find_instance(groups, json_text(each, "providerId"), NULL);
    const char *name;
    json_object_foreach ((json_t *)nodes, name, each)
        if (any_outside && json_bool(each, "ready", false) && !json_find(entries, "name", name))
            json_array_append(checked, each);
    return checked;
}

static void warn_of_fixed_sizes(const CyclePass *pass, const json_t *entries,
                                const CloudGroups *groups)
{
    for (const CloudGroup *group = groups->items; group < groups->items + groups->count; group++)
        if (cloud_group_is_fixed(group) && json_find(entries, "nodeGroupName", group->name))
            pass_event(pass, true, "FixedSize",
                       "the minimum of group %s is its maximum, so it can take no node back if "
                       "this request fails",
                       group->name);
}

static Gate find_nodes(CyclePass *pass)
{
    Err err;
    AUTO_JSON json_t *nodes = request_nodes(pass, &err);
    if (!nodes)
        return pass_error(pass, &err);
    Gate gate = check_names(pass, nodes);
    if (gate.answer != GATE_GO)
        return gate;
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    if (!request_describe(pass, &groups, &err))
        return pass_error(pass, &err);
    gate = groups_allow_cycle(&groups);
    if (gate.answer != GATE_GO)
        return gate;
    if (!release_members(pass, nodes, &groups, &err))
        return pass_error(pass, &err);
    gate = mend_strays(pass, nodes, &groups);
    if (gate.answer == GATE_GO)
        gate = group_settled(nodes, &groups);
    if (gate.answer == GATE_GO)
        gate = remove_old_children(pass);
    if (gate.answer != GATE_GO)
        return gate;
    AUTO_JSON json_t *entries = list_entries(pass, nodes, &groups);
    AUTO_JSON json_t *checked = nodes_to_check(entries, nodes, &groups);
    gate = checks_before_start(pass, checked);
    if (gate.answer != GATE_GO)
        return gate;
    if (!pass->settings.in_place)
        warn_of_fixed_sizes(pass, entries, &groups);
    json_set_text(pass->state, "began", time_text(clock_now()).text);
    json_object_set(pass->status, "nodesToTerminate", entries);
    json_object_set_new(pass->status, "nodesAvailable", json_copy(entries));
    nodes_note_present(pass->status, nodes);
    if (pass->settings.concurrency <= 0)
        pass->concurrency = (int64_t)json_array_size(entries);
    return pass_enter(pass, PHASE_INITIALISED);
}

Gate request_pending(CyclePass *pass)
{
    Gate gate = request_time_gate(pass);
    if (gate.answer == GATE_GO)
        gate = request_claim_groups(pass);
    else
        json_object_del(pass->host->claims, pass->name);
    if (gate.answer != GATE_GO) {
        json_object_del(pass->status, "equilibriumWaitStarted");
        node_view_close(TAKE(pass->memory->view));
        return gate;
    }
    if (!json_str(pass->status, "equilibriumWaitStarted"))
        pass_stamp(pass, "equilibriumWaitStarted");
    gate = find_nodes(pass);
    if (str_eq(gate.reason, REASON_WAITING_FOR_GROUP))
        gate = pass_poll(pass, gate);
    return gate_by_deadline(gate,
                            deadline_after(json_str(pass->status, "equilibriumWaitStarted"),
                                           pass->host->limits.settle_limit),
                            "nodes and machines did not come to agree in time");
}
