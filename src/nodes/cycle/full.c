/* A group whose minimum is its maximum takes no machine back, not even in place of another. So the
 * old one ends after all, if it carries nothing and is not needed. */
#include "nodes/cordon.h"
#include "nodes/cycle/heal.h"

/* The label shows that its replacement passed the health checks, and it the pre-termination checks.
 */
static bool is_surplus(const CyclePass *pass, const json_t *node, const CloudGroup *group,
                       const json_t *nodes)
{
    return str_eq(json_label(node, LABEL_TERMINATE), pass->name) &&
           !json_at(pass->state, "unfit") &&
           json_array_size(json_at(node, "status.volumesAttached")) == 0 &&
           replacements_ready(NULL, nodes, &(CloudGroups){(CloudGroup *)group, 1}, 0).answer ==
               GATE_GO &&
           drain_is_needless(pass->host->drainer, json_text(node, "metadata.name"));
}

/* The next round terminates a machine whose Node is gone, and uncordons one that got a Pod. */
static Gate retire(const CyclePass *pass, const json_t *entry)
{
    const CycleHost *host = pass->host;
    const char *name = json_text(entry, "name");
    AUTO_FREE char *owner = cycle_cordon_owner(pass->stored);
    Err err;
    if (!node_cordon(host->kube, name, owner, &err) ||
        (drain_is_needless(host->drainer, name) && !node_remove(host->kube, entry, &err)))
        return gate_wait(REASON_RETRYING, NEVER, "%s", err.text);
    return gate_wait(REASON_HEALING, NEVER, "node %s is empty and replaced, so it is ended", name);
}

Gate heal_shut_out(Healing *healing, const json_t *entry, const json_t *node)
{
    const CyclePass *pass = healing->pass;
    const char *name = json_text(entry, "name"), *group_name = json_text(entry, "nodeGroupName");
    const CloudGroup *group = cloud_find_group(&healing->groups, group_name);
    if (group && spares_are_due(healing, group))
        return gate_wait(REASON_HEALING, NEVER, "node %s waits for room in group %s", name,
                         group_name);
    if (group && is_surplus(pass, node, group, healing->nodes))
        return retire(pass, entry);
    healing->shut_out++;
    return gate_wait(REASON_GROUP_FULL, NEVER,
                     "node %s runs outside group %s, which is at its maximum size; raise that, or "
                     "cycle the node again",
                     name, group_name);
}
