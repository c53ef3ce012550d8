/* Initialised and ScalingUp: a request chooses a batch, and has it replaced. */
#include "nodes/cycle/pass.h"

enum { LOOK_AHEAD = 32 };
/* While only the watch of Nodes can end the wait. */
#define SHORTEST_CLOUD_POLL SECOND

typedef struct {
    json_t *replace, *retire, *drop, *unclear; /* entries, by their fate */
} Candidates;

static void candidates_free(Candidates *candidates)
{
    json_decref(candidates->replace);
    json_decref(candidates->retire);
    json_decref(candidates->drop);
    json_decref(candidates->unclear);
}

static bool sort_candidates(CyclePass *pass, const json_t *nodes, const CloudGroups *groups,
                            Candidates *out, Err *err)
{
    *out = (Candidates){json_array(), json_array(), json_array(), json_array()};
    json_t *by_fate[] = {[FATE_REPLACE] = out->replace,
                         [FATE_RETIRE] = out->retire,
                         [FATE_DROP] = out->drop,
                         [FATE_UNCLEAR] = out->unclear};
    const json_t *available = json_at(pass->status, "nodesAvailable");
    AUTO_STRLIST StrList existing = {0};
    if (!request_find_strays(pass, available, groups, &existing, err))
        return false;
    size_t i;
    json_t *entry;
    json_array_foreach (available, i, entry) {
        const char *machine = json_text(entry, "providerId");
        NodeFate fate = node_fate(cloud_find_instance(groups, machine, NULL),
                                  strlist_has(&existing, machine), summary_of(nodes, entry));
        json_array_append(by_fate[fate], entry);
    }
    return true;
}

static void remove_entries(json_t *list, const json_t *entries)
{
    for (size_t i = json_array_size(list); i-- > 0;)
        if (json_find(entries, "name", json_text(json_array_get(list, i), "name")))
            json_array_remove(list, i);
}

static bool is_first_batch(const CyclePass *pass)
{
    return json_array_size(json_at(pass->status, "nodesAvailable")) ==
           json_array_size(json_at(pass->status, "nodesToTerminate"));
}

typedef struct {
    const CyclePass *pass;
    const json_t *candidates;
    size_t first;
    Gate *gates;
} Forecasts;

static bool forecast_one(void *context, size_t index, Err *err UNUSED)
{
    const Forecasts *work = context;
    DrainRules rules = pass_drain_rules(work->pass);
    const json_t *entry = json_array_get(work->candidates, work->first + index);
    work->gates[index] =
        drain_forecast(work->pass->host->drainer, json_text(entry, "name"), &rules);
    return true;
}

/* A node that a budget or a Pod holds is taken only when no other is in sight. Those that are held
 * from the start move to the end of the list; later on, a budget may only be recovering from our
 * drains. */
static json_t *choose(CyclePass *pass, const json_t *candidates, size_t slots)
{
    size_t count = json_array_size(candidates);
    if (count <= slots)
        return json_copy((json_t *)candidates);
    bool ranks_all = is_first_batch(pass);
    size_t end = ranks_all ? count : MIN(count, slots + LOOK_AHEAD);
    AUTO_JSON json_t *held = json_array();
    AUTO_FREE Gate *gates = xcalloc(NODES_AT_ONCE, sizeof *gates);
    json_t *batch = json_array();
    Gate first_held = gate_go();
    for (size_t at = 0; at < end && (ranks_all || json_array_size(batch) < slots);) {
        size_t wanted = ranks_all ? count : slots - json_array_size(batch);
        size_t now = MIN(MIN(wanted, end - at), (size_t)NODES_AT_ONCE);
        Err err;
        task_each(now, now, forecast_one, &(Forecasts){pass, candidates, at, gates}, &err);
        for (size_t i = 0; i < now; i++, at++) {
            bool blocked = str_eq(gates[i].reason, REASON_BLOCKED_BY_BUDGET) ||
                           str_eq(gates[i].reason, REASON_WAITING_FOR_PODS);
            if (blocked && json_array_size(held) == 0)
                first_held = gates[i];
            if (blocked || json_array_size(batch) < slots)
                json_array_append(blocked ? held : batch, json_array_get(candidates, at));
        }
    }
    if (json_array_size(batch) == 0) {
        for (size_t i = 0; i < slots; i++)
            json_array_append(batch, json_array_get(held, i));
    } else if (ranks_all && json_array_size(held) > 0) {
        remove_entries(json_at(pass->status, "nodesAvailable"), held);
        json_array_extend(json_at(pass->status, "nodesAvailable"), held);
        AUTO_FREE char *names = entries_text(held);
        pass_event(pass, false, "Postponed", "%s will go last: %s", names, first_held.message);
    }
    return batch;
}

static Gate take_batch(CyclePass *pass, json_t *batch, const char *phase)
{
    remove_entries(json_at(pass->status, "nodesAvailable"), batch);
    json_object_set(pass->status, "currentNodes", batch);
    pass_stamp(pass, "scaleUpStarted");
    pass->memory->detached = false;
    return pass_enter(pass, phase);
}

/* Nothing is detached for such a wait, so a restart may begin it anew. */
static Gate bounded(const CyclePass *pass, Gate gate, Millis limit, const char *what)
{
    return gate_by_deadline(pass_poll(pass, gate),
                            clock_now() - pass_waited(pass, gate.reason) + limit, what);
}

static Gate start_batch(CyclePass *pass, size_t slots)
{
    const CycleLimits *limits = &pass->host->limits;
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    CLEANUP(candidates_free) Candidates candidates = {0};
    Err err;
    AUTO_JSON json_t *nodes =
        request_describe(pass, &groups, &err) ? request_nodes(pass, &err) : NULL;
    if (!nodes || !sort_candidates(pass, nodes, &groups, &candidates, &err))
        return pass_error(pass, &err);
    if (json_array_size(candidates.drop) > 0) {
        remove_entries(json_at(pass->status, "nodesAvailable"), candidates.drop);
        return gate_go();
    }
    Gate gate = groups_allow_cycle(&groups);
    if (gate.answer == GATE_GO)
        gate = replacements_ready(pass->status, nodes, &groups, 0);
    if (gate.answer != GATE_GO)
        return bounded(pass, gate, limits->scale_up_limit,
                       "the group did not become whole in time");
    if (json_array_size(candidates.retire) > 0) {
        AUTO_JSON json_t *batch = choose(pass, candidates.retire, slots);
        return take_batch(pass, batch, PHASE_CORDONING_NODE);
    }
    if (json_array_size(candidates.replace) == 0) {
        AUTO_FREE char *names = entries_text(candidates.unclear);
        return bounded(pass,
                       gate_wait(REASON_WAITING_FOR_GROUP, NEVER,
                                 "not in service in its group, and not by our doing: %s", names),
                       limits->settle_limit, "cannot cycle every node");
    }
    AUTO_JSON json_t *batch = choose(pass, candidates.replace, slots);
    AUTO_JSON json_t *present = request_nodes(pass, &err);
    nodes_note_present(pass->status, present ?: nodes);
    return take_batch(pass, batch,
                      pass->settings.in_place ? PHASE_CORDONING_NODE : PHASE_SCALING_UP);
}

Gate request_choose_batch(CyclePass *pass)
{
    /* Cyclops stores a batch in this phase, and may have detached some of it. */
    AUTO_JSON json_t *begun = json_incref(json_at(pass->status, "currentNodes"));
    if (json_array_size(begun) > 0)
        return take_batch(pass, begun, PHASE_SCALING_UP);
    size_t available = json_array_size(json_at(pass->status, "nodesAvailable"));
    int64_t running = json_int(pass->status, "activeChildren", 0);
    int64_t slots = MAX(pass->settings.concurrency, 1) - running;
    if (available == 0 && running == 0)
        return request_finish(pass);
    if (available == 0 || slots <= 0)
        return pass_enter(pass, PHASE_WAITING_TERMINATION);
    Gate gate = request_time_gate(pass);
    if (gate.answer == GATE_GO)
        gate = request_all_workloads_gate(pass);
    if (gate.answer == GATE_GO && !is_first_batch(pass))
        gate = request_query_gate(pass);
    return gate.answer == GATE_GO ? start_batch(pass, (size_t)slots) : gate;
}

static bool mark_one(void *context, size_t index, Err *err)
{
    const PassItems *work = context;
    const json_t *entry = json_array_get(work->items, index);
    return node_mark(work->pass->host->kube, entry, mark_detached,
                     json_text(entry, "nodeGroupName"), NULL, err);
}

static bool detach_batch(CyclePass *pass, Err *err)
{
    const json_t *batch = json_at(pass->status, "currentNodes");
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    if (!pass_each(pass, batch, mark_one, err) || !request_describe(pass, &groups, err))
        return false;
    for (const CloudGroup *group = groups.items; group < groups.items + groups.count; group++) {
        AUTO_STRLIST StrList machines = {0};
        for (size_t i = 0; i < group->count; i++)
            if (cloud_in_service(&group->instances[i]) &&
                json_find(batch, "providerId", group->instances[i].provider_id))
                strlist_add(&machines, group->instances[i].provider_id);
        if (machines.count > 0 &&
            !cloud_add_capacity(pass->host->cloud, group->name, &machines, err))
            return false;
    }
    AUTO_FREE char *names = entries_text(batch);
    pass_event(pass, false, "DetachingNodes", "detached %s", names);
    return true;
}

static bool any_in_service(const json_t *entries, const CloudGroups *groups)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (entries, i, entry)
        if (cloud_in_service(cloud_find_instance(groups, json_text(entry, "providerId"), NULL)))
            return true;
    return false;
}

static Gate await_replacements(CyclePass *pass)
{
    CycleMemory *memory = pass->memory;
    const json_t *batch = json_at(pass->status, "currentNodes");
    Err err;
    memory->detached = memory->detached || detach_batch(pass, &err);
    AUTO_JSON json_t *nodes = memory->detached ? request_nodes(pass, &err) : NULL;
    AUTO_JSON json_t *arrived = nodes_arrived(pass->status, nodes);
    if (!nodes || !request_protect(pass, arrived, &err))
        return pass_error(pass, &err);
    Gate admission = request_admit(pass);
    if (admission.answer == GATE_STOP)
        return admission;
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    if (!request_describe(pass, &groups, &err))
        return pass_error(pass, &err);
    memory->detached = !any_in_service(batch, &groups);
    Gate gate = replacements_are_coming(pass->status, nodes, &groups);
    if (gate.answer == GATE_GO)
        gate = replacements_ready(pass->status, nodes, &groups, json_array_size(batch));
    if (gate.answer == GATE_GO)
        return admission.answer == GATE_GO ? pass_enter(pass, PHASE_CORDONING_NODE) : admission;
    gate = pass_poll(pass, gate);
    if (replacements_ready(pass->status, nodes, NULL, json_array_size(batch)).answer != GATE_GO)
        gate.look_again = MAX(gate.look_again, clock_now() + SHORTEST_CLOUD_POLL);
    gate.look_again = MIN(gate.look_again, admission.look_again);
    return gate;
}

Gate request_scale_up(CyclePass *pass)
{
    Millis deadline =
        deadline_after(json_str(pass->status, "scaleUpStarted"), pass->host->limits.scale_up_limit);
    return unfit_by_deadline(await_replacements(pass), deadline, "nodes failed to come up in time");
}
