/* The progress of each node of each cycle, for the dashboard. */
#include "web/dashboard/answers.h"

#include "nodes/progress.h"
#include "nodes/spec.h"

static const char *state_of(const NodeProgress *node)
{
    static const char *const states[] = {
        [NODE_STATE_QUEUED] = "idle",     [NODE_STATE_REPLACING] = "moving",
        [NODE_STATE_EMPTYING] = "moving", [NODE_STATE_FAILED] = "failed",
        [NODE_STATE_DONE] = "ready",      [NODE_STATE_UNKNOWN] = "idle"};
    const char *gate = json_str(node->status, "status.gate.reason");
    bool held =
        node->state == NODE_STATE_EMPTYING && gate && reason_find(gate)->state != STATE_MOVING;
    return held ? "waiting" : states[node->state];
}

static json_t *list_nodes(const json_t *request, const json_t *statuses)
{
    size_t count;
    AUTO_FREE NodeProgress *nodes = cycle_progress(request, statuses, &count);
    json_t *list = json_array();
    for (const NodeProgress *node = nodes; node < nodes + count; node++)
        json_array_append_new(list,
                              json_pack("{ssssssss}", "name", node->name, "state", state_of(node),
                                        "step", node->step, "detail", node->detail));
    return list;
}

static json_t *list_groups(const json_t *request, const json_t *groups)
{
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (cycle_same_group(request, json_array_get(groups, i)))
            json_array_append(names, json_at(json_array_get(groups, i), "metadata.name"));
    return names;
}

json_t *answer_cycles(Question *question, Err *err UNUSED)
{
    AUTO_JSON json_t *groups = sight_list(question->sight, &resource_node_groups);
    AUTO_JSON json_t *requests = sight_list(question->sight, &resource_cycle_requests);
    AUTO_JSON json_t *statuses = sight_list(question->sight, &resource_cycle_statuses);
    json_t *cycles = json_object();
    size_t i;
    const json_t *request;
    json_array_foreach (requests, i, request) {
        AUTO_FREE char *title = subject_title(json_text(request, "metadata.namespace"),
                                              json_text(request, "metadata.name"));
        json_object_set_new(cycles, title,
                            json_pack("{soso}", "groups", list_groups(request, groups), "nodes",
                                      list_nodes(request, statuses)));
    }
    return cycles;
}
