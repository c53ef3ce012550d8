/* For each old node that healing puts back, a new machine goes: the one of least use. */
#include "nodes/cordon.h"
#include "nodes/cycle/heal.h"
#include "nodes/cycle/surplus.h"

/* From the last to go to the first. */
typedef enum { SPARE_EARLIER, SPARE_OF_THE_BATCH, SPARE_HURTS_PODS, SPARE_UNFIT } Rank;

static json_t *list_in_state(const Healing *healing, const char *key)
{
    json_t *state = healing->pass->state;
    if (!json_at(state, key))
        json_object_set_new(state, key, json_array());
    return json_at(state, key);
}

void spares_note_return(Healing *healing, const json_t *entry)
{
    json_t *returned = list_in_state(healing, "returned");
    if (!json_find(returned, "providerId", json_text(entry, "providerId")))
        json_array_append_new(returned, json_pack("{ssss}", "name", json_text(entry, "name"),
                                                  "providerId", json_text(entry, "providerId")));
}

static SurplusFacts facts_of(const Healing *healing, const CloudGroup *group)
{
    const CyclePass *pass = healing->pass;
    return (SurplusFacts){pass->status,
                          pass->state,
                          str_or(json_str(pass->state, "began"),
                                 json_text(pass->stored, "metadata.creationTimestamp")),
                          healing->nodes,
                          group,
                          &healing->existing};
}

static const CloudInstance *member_of(const Healing *healing, const json_t *entry)
{
    return cloud_find_instance(&healing->groups, json_text(entry, "providerId"), NULL);
}

static bool has_unready_pod(const Healing *healing, const char *node)
{
    Err err;
    AUTO_JSON json_t *pods = drainer_list_pods(healing->pass->host->drainer, node, &err);
    size_t i;
    const json_t *pod;
    json_array_foreach (pods, i, pod)
        if (pod_fate(pod, NULL, 0, &(Millis){NEVER}) == POD_TO_EVICT && !pod_is_ready(pod))
            return true;
    return false;
}

static Rank rank_of(const Healing *healing, const json_t *entry)
{
    const CyclePass *pass = healing->pass;
    const json_t *summary = summary_of(healing->nodes, entry);
    AUTO_FREE char *owner = cycle_cordon_owner(pass->stored), *key = entry_key(entry);
    if (!json_bool(summary, "ready", false) ||
        cordon_has_owner(json_str(summary, "cordonedBy"), owner))
        return SPARE_UNFIT;
    if (json_at(pass->state, "unfit") && has_unready_pod(healing, json_text(entry, "name")))
        return SPARE_HURTS_PODS;
    return json_bool(json_object_get(json_at(pass->status, "healthChecks"), key), "skip", false)
               ? SPARE_EARLIER
               : SPARE_OF_THE_BATCH;
}

static bool release(const Healing *healing, const json_t *spare)
{
    const CycleHost *host = healing->pass->host;
    const char *name = json_text(spare, "name");
    AUTO_FREE char *owner = cycle_cordon_owner(healing->pass->stored);
    Err err;
    return !*name ||
           (drain_undo(host->drainer, name, &err) && node_uncordon(host->kube, name, owner, &err));
}

/* Forgets those that are no longer too many, or that ended by themselves. Gives how many are not
 * chosen yet. */
static int64_t review(Healing *healing, const CloudGroup *group)
{
    SurplusFacts facts = facts_of(healing, group);
    int64_t wanted = surplus_count(&facts);
    json_t *spares = json_at(healing->pass->state, "spares");
    for (size_t i = 0; i < json_array_size(spares); i++) {
        const json_t *spare = json_array_get(spares, i);
        if (!str_eq(json_str(spare, "nodeGroupName"), group->name))
            continue;
        bool forgotten = member_of(healing, spare) ? wanted-- <= 0 && release(healing, spare)
                                                   : !json_bool(spare, "withdrawn", false);
        if (forgotten)
            json_array_remove(spares, i--);
    }
    return wanted;
}

static void choose_in(Healing *healing, const CloudGroup *group)
{
    int64_t wanted = review(healing, group);
    if (wanted <= 0)
        return;
    SurplusFacts facts = facts_of(healing, group);
    AUTO_JSON json_t *candidates = surplus_candidates(&facts);
    size_t count = json_array_size(candidates), starting = 0;
    AUTO_FREE Rank *ranks = xcalloc(count + 1, sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_of(healing, json_array_get(candidates, i));
    /* What has yet to boot is of less use than any node that works. */
    starting = (size_t)MAX(group->desired - group->capacity, 0);
    /* A group of fixed size lets no machine go, so only one that does harm is taken off work. */
    int last = cloud_group_is_fixed(group) ? SPARE_HURTS_PODS : SPARE_EARLIER;
    for (int rank = SPARE_UNFIT; rank >= last; rank--) {
        for (size_t i = 0; i < count && wanted > (rank == SPARE_UNFIT ? 0 : (int64_t)starting);
             i++) {
            json_t *entry = json_array_get(candidates, i);
            if ((int)ranks[i] != rank || json_find(json_at(healing->pass->state, "spares"),
                                                   "providerId", json_text(entry, "providerId")))
                continue;
            if (!member_of(healing, entry)->can_withdraw) {
                starting++;
                continue;
            }
            json_array_append(list_in_state(healing, "spares"), entry);
            wanted--;
        }
    }
    if (wanted > 0 && starting > 0)
        healing_note(healing, NULL,
                     gate_wait(REASON_HEALING, NEVER,
                               "group %s is %lld too large, until its new machines have started "
                               "and can be removed",
                               group->name, (long long)wanted));
}

void spares_choose(Healing *healing)
{
    for (size_t i = 0; i < healing->groups.count; i++)
        choose_in(healing, &healing->groups.items[i]);
}

bool spares_are_due(const Healing *healing, const CloudGroup *group)
{
    SurplusFacts facts = facts_of(healing, group);
    return !cloud_group_is_fixed(group) && surplus_count(&facts) > 0;
}

/* Its Pods need somewhere to go. */
static Gate await_returned(const Healing *healing, const char *spare)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(healing->pass->state, "returned"), i, entry) {
        const json_t *summary = summary_of(healing->nodes, entry);
        if (summary && !json_bool(summary, "ready", false) &&
            !drain_is_needless(healing->pass->host->drainer, spare))
            return gate_wait(REASON_HEALING, NEVER,
                             "node %s is not Ready, so node %s stays for now",
                             json_text(entry, "name"), spare);
    }
    return gate_go();
}

static Gate empty_spare(Healing *healing, json_t *spare)
{
    /* It may have joined since it was chosen. */
    const char *name;
    const json_t *summary;
    json_object_foreach (healing->nodes, name, summary)
        if (str_eq(json_str(summary, "providerId"), json_str(spare, "providerId")))
            json_set_text(spare, "name", name);
    name = json_text(spare, "name");
    if (!summary_of(healing->nodes, spare))
        return gate_go();
    Gate gate = await_returned(healing, name);
    AUTO_FREE char *owner = cycle_cordon_owner(healing->pass->stored);
    Err err;
    if (gate.answer == GATE_GO && !node_cordon(healing->pass->host->kube, name, owner, &err))
        return gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
    return gate.answer == GATE_GO ? healing_drain(healing, name) : gate;
}

static Gate remove_spare(Healing *healing, json_t *spare)
{
    CyclePass *pass = healing->pass;
    const char *id = json_text(spare, "providerId"), *name = json_text(spare, "nodeGroupName");
    bool member = member_of(healing, spare), exists = member || strlist_has(&healing->existing, id);
    Gate gate = exists ? empty_spare(healing, spare) : gate_go();
    if (gate.answer != GATE_GO)
        return gate;
    const CloudGroup *group = cloud_find_group(&healing->groups, name);
    if (member && group && cloud_group_is_fixed(group)) {
        healing->shut_out++;
        return gate_wait(
            REASON_GROUP_FULL, NEVER,
            "an old node runs outside group %s, whose size is fixed; lower its minimum, "
            "and the node takes the place of %s, which is kept from work",
            name, id);
    }
    StrList machine = {(char *[]){(char *)id}, 1};
    json_object_set_new(spare, "withdrawn", json_true());
    Err err;
    if ((exists &&
         !(pass_save(pass, &err) && cloud_withdraw(pass->host->cloud, name, &machine, &err) &&
           cloud_retire(pass->host->cloud, &machine, &err))) ||
        !node_remove(pass->host->kube, spare, &err))
        return gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
    return gate_go();
}

void spares_remove(Healing *healing)
{
    size_t i;
    json_t *spare;
    json_array_foreach (json_at(healing->pass->state, "spares"), i, spare) {
        Gate gate = remove_spare(healing, spare);
        AUTO_JSON json_t *entry = entry_new(spare, json_str(spare, "nodeGroupName"));
        healing_note(healing, entry, gate);
    }
}
