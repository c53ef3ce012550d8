#include "nodes/drain/recovery.h"

#include "io/loop.h"
#include "io/task.h"
#include "kube/list.h"
#include "kube/selector.h"

enum { WORKLOADS_AT_ONCE = 8 };

typedef struct {
    Kube *kube;
    const json_t *workloads;
    const RecoveryTimes *times;
    Gate *gates;
} Round;

/* Cyclops's role may read only the first. */
static bool read_owner(Kube *kube, const json_t *workload, json_t **out, bool *readable, Err *err)
{
    static const Resource kinds[] = {{"apps", "v1", "Deployment", "deployments", true},
                                     {"apps", "v1", "StatefulSet", "statefulsets", true},
                                     {"apps", "v1", "ReplicaSet", "replicasets", true}};
    *readable = false;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        if (!str_eq(json_str(workload, "apiVersion"), "apps/v1") ||
            !str_eq(json_str(workload, "kind"), kinds[i].kind))
            continue;
        *readable = kube_read(kube, &kinds[i], json_text(workload, "namespace"),
                              json_text(workload, "name"), NULL, out, err);
        return *readable || err->status == HTTP_FORBIDDEN;
    }
    return true;
}

static json_t *list_pods(Kube *kube, const json_t *workload, Err *err)
{
    Collection selected = {&resource_pods, json_text(workload, "namespace"),
                           .labels = json_str(workload, "selector")};
    AUTO_JSON json_t *pods = kube_list_some(kube, &selected, SIZE_MAX, err);
    return pods ? workload_pods(workload, pods) : NULL;
}

static bool measure(void *context, size_t index, Err *err)
{
    const Round *round = context;
    json_t *workload = json_array_get(round->workloads, index);
    AUTO_JSON json_t *owner = NULL;
    bool readable;
    if (!read_owner(round->kube, workload, &owner, &readable, err))
        return false;
    AUTO_FREE char *selector = owner ? selector_to_text(json_at(owner, "spec.selector")) : NULL;
    json_set_text(workload, "selector", selector);
    AUTO_JSON json_t *pods = list_pods(round->kube, workload, err);
    json_object_set_new(workload, "ready", json_integer((json_int_t)pods_count_ready(pods)));
    return pods != NULL;
}

json_t *recovery_baseline(Kube *kube, const json_t *pods, Err *err)
{
    AUTO_JSON json_t *baseline = json_array();
    size_t i;
    const json_t *pod;
    json_array_foreach (pods, i, pod) {
        AUTO_JSON json_t *one = json_pack("[o*]", workload_of(pod));
        baseline_merge(baseline, one);
    }
    if (!task_each(json_array_size(baseline), WORKLOADS_AT_ONCE, measure,
                   &(Round){kube, .workloads = baseline}, err)) {
        err_wrap(err, "cannot count the ready Pods of its workloads");
        return NULL;
    }
    for (i = json_array_size(baseline); i-- > 0;)
        if (json_int(json_array_get(baseline, i), "ready", 0) == 0)
            json_array_remove(baseline, i);
    return TAKE(baseline);
}

static bool judge(void *context, size_t index, Err *err)
{
    const Round *round = context;
    const json_t *workload = json_array_get(round->workloads, index);
    AUTO_JSON json_t *owner = NULL;
    bool readable;
    if (!read_owner(round->kube, workload, &owner, &readable, err))
        return false;
    AUTO_JSON json_t *pods = list_pods(round->kube, workload, err);
    /* One that had no object before the drain either has not been deleted. */
    readable &= owner || json_str(workload, "selector");
    round->gates[index] =
        workload_gate(workload, &(WorkloadState){readable, owner, pods}, round->times, clock_now());
    return pods != NULL;
}

bool recovery_gate(Kube *kube, const json_t *baseline, const RecoveryTimes *times, Gate *out,
                   Err *err)
{
    size_t count = json_array_size(baseline);
    AUTO_FREE Gate *gates = xcalloc(count + 1, sizeof *gates);
    if (!task_each(count, WORKLOADS_AT_ONCE, judge, &(Round){kube, baseline, times, gates}, err))
        return err_wrap(err, "cannot tell whether workloads have recovered");
    *out = gate_go();
    for (size_t i = 0; i < count; i++)
        if (gates[i].answer > out->answer)
            *out = gates[i];
    return true;
}
