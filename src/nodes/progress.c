#include "nodes/progress.h"

#include "base/map.h"
#include "nodes/spec.h"

const char *cycle_detail(const json_t *object)
{
    const char *gate = cycle_is_finished(object) ? NULL : json_str(object, "status.gate.message");
    return str_or(gate, json_text(object, "status.message"));
}

static void index_nodes(Map *index, const json_t *nodes)
{
    size_t i;
    json_t *node;
    json_array_foreach (nodes, i, node)
        map_put(index, json_text(node, "name"), node);
}

/* An earlier request of the same name may have left some behind. */
static bool belongs_to(const json_t *status, const json_t *request)
{
    return json_find(json_at(status, "metadata.ownerReferences"), "uid",
                     json_text(request, "metadata.uid"));
}

static NodeProgress from_status(const char *name, const json_t *status)
{
    const char *phase = str_or(json_str(status, "status.phase"), PHASE_PENDING);
    if (str_eq(phase, PHASE_SUCCESSFUL))
        return (NodeProgress){name, NODE_STATE_DONE, "Replaced", "", status};
    return (NodeProgress){name,
                          str_eq(phase, PHASE_FAILED) ? NODE_STATE_FAILED : NODE_STATE_EMPTYING,
                          phase, cycle_detail(status), status};
}

NodeProgress *cycle_progress(const json_t *request, const json_t *statuses, size_t *count)
{
    AUTO_MAP Map queued = {0};
    AUTO_MAP Map current = {0};
    AUTO_MAP Map emptying = {0};
    index_nodes(&queued, json_at(request, "status.nodesAvailable"));
    index_nodes(&current, json_at(request, "status.currentNodes"));
    size_t i;
    json_t *each;
    json_array_foreach (statuses, i, each)
        if (belongs_to(each, request))
            map_put(&emptying, json_text(each, "spec.nodeName"), each);

    const char *phase = json_text(request, "status.phase");
    bool succeeded = str_eq(phase, PHASE_SUCCESSFUL);
    bool starting = str_eq(phase, PHASE_INITIALISED) || str_eq(phase, PHASE_SCALING_UP) ||
                    str_eq(phase, PHASE_CORDONING_NODE);
    const json_t *nodes = json_at(request, "status.nodesToTerminate");
    *count = json_array_size(nodes);
    NodeProgress *all = xcalloc(*count, sizeof *all);
    int64_t unplaced = 0;
    json_array_foreach (nodes, i, each) {
        const char *name = json_text(each, "name");
        if (map_get(&emptying, name) && !succeeded)
            all[i] = from_status(name, map_get(&emptying, name));
        else if (map_get(&current, name) && starting)
            all[i] = (NodeProgress){name, NODE_STATE_REPLACING, phase, .detail = ""};
        else if ((map_get(&queued, name) || map_get(&current, name)) && !succeeded)
            all[i] = (NodeProgress){name, NODE_STATE_QUEUED, "Queued", .detail = ""};
        else
            all[i] = (NodeProgress){name, NODE_STATE_UNKNOWN, "Unknown", .detail = ""};
        unplaced += all[i].state == NODE_STATE_UNKNOWN;
    }
    /* A node that is in no list is done only if the request's count bears that out. */
    if (succeeded || unplaced <= json_int(request, "status.numNodesCycled", 0))
        for (i = 0; i < *count; i++)
            if (all[i].state == NODE_STATE_UNKNOWN)
                all[i] = (NodeProgress){all[i].name, NODE_STATE_DONE, "Replaced", .detail = ""};
    return all;
}
