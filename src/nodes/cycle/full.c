/* A group at its maximum size takes a machine back only in place of another, and not even so if
 * that is also its minimum. One of the two machines has to end: whichever carries nothing. */
#include "base/map.h"
#include "nodes/cordon.h"
#include "nodes/cycle/heal.h"

static bool note_node(void *context, json_t *node)
{
    json_object_set_new(context, json_text(node, "metadata.name"), node_summary(node));
    return true;
}

static bool is_listed(const CyclePass *pass, const char *machine)
{
    return json_find(json_at(pass->status, "nodesToTerminate"), "providerId", machine);
}

/* A member that has not joined the cluster, or came for this batch and is of no use. */
static json_t *find_spare(const Healing *healing, const CloudGroup *group, const json_t *nodes)
{
    const CyclePass *pass = healing->pass;
    AUTO_JSON json_t *arrived = nodes_arrived(pass->status, nodes);
    AUTO_MAP Map joined = {0};
    const char *name;
    json_t *each;
    json_object_foreach ((json_t *)nodes, name, each)
        map_put(&joined, json_text(each, "providerId"), each);
    for (size_t i = 0; i < group->count; i++) {
        const char *id = group->instances[i].provider_id;
        if (!group->instances[i].in_service || is_listed(pass, id) ||
            json_find(healing->left, "providerId", id))
            continue;
        const json_t *summary = map_get(&joined, id);
        if (!summary)
            return json_pack("{s:s,s:s,s:s}", "name", "", "providerId", id, "nodeGroupName",
                             group->name);
        if (!json_bool(summary, "ready", false) && json_find(arrived, "providerId", id) &&
            drain_is_needless(pass->host->drainer, json_text(summary, "name")))
            return entry_new(summary, group->name);
    }
    return NULL;
}

/* The spare is recorded as a current node that is not listed, which the next round ends. */
static bool make_room(Healing *healing, const CloudGroup *group, json_t *spare)
{
    CyclePass *pass = healing->pass;
    const char *id = json_text(spare, "providerId");
    if (!json_at(pass->status, "currentNodes"))
        json_object_set_new(pass->status, "currentNodes", json_array());
    if (!json_find(json_at(pass->status, "currentNodes"), "providerId", id))
        json_array_append(json_at(pass->status, "currentNodes"), spare);
    AUTO_STRLIST StrList machine = {0};
    strlist_add(&machine, id);
    Err err;
    bool shrunk =
        pass_save(pass, &err) && cloud_shrink(pass->host->cloud, group->name, &machine, &err);
    if (!shrunk && err.kind == ERR_INPUT)
        return false;
    json_array_append(healing->left, spare);
    return true;
}

/* The label shows that its replacement passed the health checks, and it the pre-termination checks.
 */
static bool is_surplus(const CyclePass *pass, const json_t *node, const CloudGroup *group,
                       const json_t *nodes)
{
    return str_eq(json_label(node, LABEL_TERMINATE), pass->name) &&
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
    AUTO_FREE char *owner = pass_cordon_owner(pass);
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
    AUTO_JSON json_t *nodes = json_object();
    Err err;
    if (!kube_list(pass->host->kube, &(Collection){.resource = &resource_nodes}, note_node, nodes,
                   NULL, &err))
        return gate_wait(REASON_RETRYING, NEVER, "cannot list nodes: %s", err.text);
    AUTO_JSON json_t *spare = group ? find_spare(healing, group, nodes) : NULL;
    if (spare && !cloud_group_is_fixed(group) && make_room(healing, group, spare))
        return gate_wait(REASON_HEALING, NEVER, "node %s is going back into group %s", name,
                         group_name);
    if (group && is_surplus(pass, node, group, nodes))
        return retire(pass, entry);
    healing->shut_out++;
    if (spare && cloud_group_is_fixed(group))
        return gate_wait(REASON_GROUP_FULL, NEVER,
                         "node %s runs outside group %s, whose size is fixed; lower its minimum, "
                         "and the node takes the place of %s, which has no Ready node",
                         name, group_name, json_text(spare, "providerId"));
    return gate_wait(REASON_GROUP_FULL, NEVER,
                     "node %s runs outside group %s, which is at its maximum size; raise that, or "
                     "cycle the node again",
                     name, group_name);
}
