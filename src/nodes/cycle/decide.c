#include "nodes/cycle/decide.h"

#include "base/map.h"
#include "nodes/cordon.h"
#include "nodes/cycle/probe.h"

#define SHORTEST_POLL ((Millis)100)

static void set_flag(json_t *object, const char *key, bool value)
{
    if (value)
        json_object_set_new(object, key, json_true());
}

json_t *node_summary(json_t *node)
{
    json_t *summary = json_pack("{s:s,s:s}", "name", json_text(node, "metadata.name"), "providerId",
                                json_text(node, "spec.providerID"));
    json_set_text(summary, "created",
                  str_or(json_annotation(node, ANNOTATION_REIMAGED),
                         json_str(node, "metadata.creationTimestamp")));
    json_set_text(summary, "kubelet", json_str(node, "status.nodeInfo.kubeletVersion"));
    json_set_text(summary, "boot", json_str(node, "status.nodeInfo.bootID"));
    json_set_text(summary, "managedBy", node_managed_by(node));
    if (json_bool(node, "spec.unschedulable", false))
        json_set_text(summary, "cordonedBy", json_annotation(node, ANNOTATION_CORDONED_BY));
    json_set_text(summary, "privateIp", node_internal_ip(node));
    json_set_text(summary, "detachedFrom", json_annotation(node, ANNOTATION_NODE_GROUP));
    AUTO_JSON json_t *others = json_finalizers_with(node, CYCLE_NODE_FINALIZER, false);
    json_set_text(summary, "foreignFinalizer", json_string_value(json_array_get(others, 0)));
    set_flag(summary, "deleting", json_is_being_deleted(node));
    set_flag(summary, "protected", json_annotation(node, ANNOTATION_SCALE_DOWN_DISABLED));
    set_flag(summary, "ready",
             !json_is_being_deleted(node) &&
                 str_eq(json_str(json_condition(node, "Ready"), "status"), "True"));
    return summary;
}

const json_t *summary_of(const json_t *nodes, const json_t *entry)
{
    const json_t *summary = json_object_get(nodes, json_text(entry, "name"));
    return str_eq(json_str(summary, "providerId"), json_str(entry, "providerId")) ? summary : NULL;
}

json_t *entry_new(const json_t *summary, const char *group)
{
    return json_pack("{s:s,s:s,s:s,s:s*}", "name", json_text(summary, "name"), "providerId",
                     json_text(summary, "providerId"), "nodeGroupName", str_or(group, ""),
                     "privateIp", json_str(summary, "privateIp"));
}

char *entry_key(const json_t *entry)
{
    return xasprintf("%s/%s", json_text(entry, "providerId"), json_text(entry, "name"));
}

static void index_by_machine(const json_t *entries, Map *out)
{
    size_t i;
    const char *name;
    json_t *entry;
    json_array_foreach (entries, i, entry)
        map_put(out, json_text(entry, "providerId"), entry);
    json_object_foreach ((json_t *)entries, name, entry)
        map_put(out, json_text(entry, "providerId"), entry);
}

void nodes_note_present(json_t *status, const json_t *nodes)
{
    json_t *noted = json_object();
    const char *name;
    const json_t *summary;
    json_object_foreach ((json_t *)nodes, name, summary) {
        AUTO_FREE char *key = entry_key(summary);
        json_object_set_new(noted, key, json_pack("{s:b}", "skip", true));
    }
    json_object_set_new(status, "healthChecks", noted);
}

json_t *nodes_arrived(const json_t *status, const json_t *nodes)
{
    AUTO_MAP Map listed = {0};
    index_by_machine(json_at(status, "nodesToTerminate"), &listed);
    json_t *arrived = json_array(), *summary;
    const char *name;
    json_object_foreach ((json_t *)nodes, name, summary) {
        AUTO_FREE char *key = entry_key(summary);
        if (!json_bool(json_object_get(json_at(status, "healthChecks"), key), "skip", false) &&
            !map_get(&listed, json_text(summary, "providerId")))
            json_array_append(arrived, summary);
    }
    return arrived;
}

bool node_is_admitted(const json_t *request, const json_t *summary)
{
    AUTO_FREE char *key = entry_key(summary);
    const json_t *record = json_object_get(json_at(request, "status.healthChecks"), key);
    if (json_bool(record, "skip", false))
        return true;
    for (size_t i = 0; i < json_array_size(json_at(request, "spec.healthChecks")); i++)
        if (!json_is_true(json_array_get(json_at(record, "checks"), i)))
            return false;
    return true;
}

Gate groups_allow_cycle(const CloudGroups *groups)
{
    for (const CloudGroup *group = groups->items; group < groups->items + groups->count; group++)
        if (group->obstacle)
            return gate_stop(REASON_INVALID, "group %s: %s", group->name, group->obstacle);
    return gate_go();
}

/* Members that `excused` lists need not be Ready; without it, none need be. */
static Gate members_gate(const char *reason, const json_t *nodes, const CloudGroups *groups,
                         const Map *excused)
{
    AUTO_MAP Map by_machine = {0};
    index_by_machine(nodes, &by_machine);
    for (const CloudGroup *group = groups->items; group < groups->items + groups->count; group++) {
        for (size_t i = 0; i < group->count; i++) {
            const CloudInstance *member = &group->instances[i];
            const json_t *summary = map_get(&by_machine, member->provider_id);
            if (member->stage == MACHINE_ON_STANDBY ||
                (excused && map_get(excused, member->provider_id)))
                continue;
            if (!cloud_in_service(member))
                return gate_wait(reason, NEVER, "machine %s of group %s is %s", member->provider_id,
                                 group->name, member->state);
            if (!summary)
                return gate_wait(reason, NEVER,
                                 "machine %s of group %s has no node that the selector matches",
                                 member->provider_id, group->name);
            if (excused && !json_bool(summary, "ready", false))
                return gate_wait(reason, NEVER, "node %s is not Ready", json_text(summary, "name"));
        }
    }
    return gate_go();
}

Gate group_settled(const json_t *nodes, const CloudGroups *groups)
{
    return members_gate(REASON_WAITING_FOR_GROUP, nodes, groups, NULL);
}

Gate replacements_ready(const json_t *status, const json_t *nodes, const CloudGroups *groups,
                        size_t wanted)
{
    AUTO_JSON json_t *arrived = nodes_arrived(status, nodes);
    size_t i, ready = 0;
    const json_t *entry;
    json_array_foreach (arrived, i, entry)
        ready += json_bool(entry, "ready", false) &&
                 (!groups || cloud_find_instance(groups, json_text(entry, "providerId"), NULL));
    if (ready < wanted)
        return gate_wait(REASON_WAITING_FOR_REPLACEMENT, NEVER, "%zu of %zu new node%s Ready",
                         ready, wanted, wanted == 1 ? " is" : "s are");
    if (!groups)
        return gate_go();
    json_array_foreach (json_at(status, "currentNodes"), i, entry)
        if (cloud_find_instance(groups, json_text(entry, "providerId"), NULL))
            return gate_wait(REASON_WAITING_FOR_REPLACEMENT, NEVER,
                             "node %s has yet to leave group %s", json_text(entry, "name"),
                             json_text(entry, "nodeGroupName"));
    /* With no arrivals to count, only its size shows that a group has made up for the loss. */
    for (i = 0; wanted == 0 && i < groups->count; i++)
        if (groups->items[i].capacity < groups->items[i].desired)
            return gate_wait(REASON_WAITING_FOR_REPLACEMENT, NEVER,
                             "group %s has %lld of its %lld units of capacity",
                             groups->items[i].name, (long long)groups->items[i].capacity,
                             (long long)groups->items[i].desired);
    AUTO_MAP Map excused = {0};
    index_by_machine(json_at(status, "nodesAvailable"), &excused);
    return members_gate(REASON_WAITING_FOR_REPLACEMENT, nodes, groups, &excused);
}

Gate replacements_are_coming(const json_t *status, const json_t *nodes, const CloudGroups *groups)
{
    const json_t *batch = json_at(status, "currentNodes");
    AUTO_JSON json_t *arrived = nodes_arrived(status, nodes);
    AUTO_MAP Map earlier = {0};
    index_by_machine(nodes, &earlier);
    index_by_machine(json_at(status, "nodesToTerminate"), &earlier);
    size_t i;
    const json_t *entry;
    json_array_foreach (arrived, i, entry)
        map_remove(&earlier, json_text(entry, "providerId"));
    json_array_foreach (batch, i, entry)
        if (cloud_find_instance(groups, json_text(entry, "providerId"), NULL))
            return gate_go();
    int64_t coming = 0;
    for (const CloudGroup *group = groups->items; group < groups->items + groups->count; group++) {
        coming += MAX(group->desired - group->capacity, 0);
        for (i = 0; i < group->count; i++)
            coming += group->instances[i].stage <= MACHINE_IN_SERVICE &&
                      !map_get(&earlier, group->instances[i].provider_id);
    }
    if (coming >= (int64_t)json_array_size(batch))
        return gate_go();
    return gate_stop(REASON_CYCLE_FAILED,
                     "only %lld of %zu replacements can come: the group is at its desired size, "
                     "which an autoscaler may have lowered",
                     (long long)coming, json_array_size(batch));
}

Gate capacity_gate(const json_t *request, const json_t *leaving, const json_t *nodes,
                   const CloudGroup *group, int64_t size)
{
    const json_t *next = json_at(request, "status.currentNodes"), *entry;
    AUTO_MAP Map by_machine = {0}, excused = {0}, members = {0};
    index_by_machine(nodes, &by_machine);
    index_by_machine(json_at(request, "status.nodesAvailable"), &excused);
    index_by_machine(next, &excused);
    index_by_machine(leaving, &excused);
    int64_t serving = 0, needed = MIN(size, group->desired);
    for (CloudInstance *member = group->instances; member < group->instances + group->count;
         member++) {
        const json_t *summary = map_get(&by_machine, member->provider_id);
        map_put(&members, member->provider_id, member);
        if (map_get(&excused, member->provider_id) ||
            (cloud_in_service(member) && json_bool(summary, "ready", false) &&
             node_is_admitted(request, summary)))
            serving += member->weight;
    }
    /* The next batch has left the group, and serves until its own replacements are there. */
    size_t i;
    if (str_eq(json_str(request, "status.phase"), PHASE_SCALING_UP))
        json_array_foreach (next, i, entry)
            serving += str_eq(json_str(entry, "nodeGroupName"), group->name) &&
                       !map_get(&members, json_text(entry, "providerId"));
    return serving >= needed
               ? gate_go()
               : gate_wait(REASON_WAITING_FOR_REPLACEMENT, NEVER,
                           "group %s has %lld of its %lld units of capacity on Ready nodes",
                           group->name, (long long)serving, (long long)needed);
}

NodeFate node_fate(const CloudInstance *member, bool machine_exists, const json_t *summary)
{
    if (member)
        return cloud_in_service(member) ? FATE_REPLACE : FATE_UNCLEAR;
    if (!machine_exists)
        return summary ? FATE_RETIRE : FATE_DROP;
    return json_str(summary, "detachedFrom") ? FATE_RETIRE : FATE_UNCLEAR;
}

Remedy node_remedy(const CloudInstance *member, bool machine_exists, const json_t *summary)
{
    if (member)
        return cloud_in_service(member) ? REMEDY_RELEASE : REMEDY_WAIT;
    /* While a kubelet answers, the cloud's report that there is no machine is not enough. */
    if (!machine_exists && json_bool(summary, "ready", false))
        return REMEDY_WAIT;
    if (!machine_exists)
        return summary ? REMEDY_REMOVE : REMEDY_RELEASE;
    return summary && !json_bool(summary, "deleting", false) ? REMEDY_ATTACH : REMEDY_TERMINATE;
}

json_t *nodes_touched(const json_t *status)
{
    AUTO_MAP Map passed_over = {0};
    index_by_machine(json_at(status, "nodesAvailable"), &passed_over);
    index_by_machine(json_at(status, "currentNodes"), &passed_over);
    json_t *touched = json_array(), *entry;
    json_array_extend(touched, json_at(status, "currentNodes"));
    size_t i;
    json_array_foreach (json_at(status, "nodesToTerminate"), i, entry)
        if (!map_get(&passed_over, json_text(entry, "providerId")))
            json_array_append(touched, entry);
    return touched;
}

bool batch_is_due(int64_t concurrency, size_t running, size_t taken, size_t available)
{
    return running == 0 ||
           (available > 0 && (int64_t)taken > concurrency && (int64_t)running <= concurrency / 2);
}

const char *termination_next_phase(const char *phase, const CycleSettings *settings)
{
    static const char *const order[] = {"",
                                        PHASE_PENDING,
                                        PHASE_WAITING_PODS,
                                        PHASE_REMOVING_LABELS,
                                        PHASE_DRAINING_PODS,
                                        PHASE_DELETING_NODE,
                                        PHASE_TERMINATING_NODE,
                                        PHASE_SUCCESSFUL};
    if (str_eq(phase, PHASE_PENDING) && !settings->wait)
        return PHASE_REMOVING_LABELS;
    if (str_eq(phase, PHASE_DRAINING_PODS) && settings->in_place)
        return PHASE_TERMINATING_NODE;
    for (size_t i = 0; i + 1 < COUNT(order); i++)
        if (str_eq(phase, order[i]))
            return order[i + 1];
    return PHASE_FAILED;
}

bool termination_is_committed(const char *phase)
{
    return str_eq(phase, PHASE_DELETING_NODE) || str_eq(phase, PHASE_TERMINATING_NODE);
}

Millis deadline_after(const char *stamp, Millis period)
{
    Millis start;
    if (!stamp || !time_parse(stamp, &start) || period > NEVER / 2)
        return NEVER;
    return start + SECOND + period;
}

Millis poll_delay(Millis waited, Millis most)
{
    return MAX(SHORTEST_POLL, MIN(waited / 4, most));
}
