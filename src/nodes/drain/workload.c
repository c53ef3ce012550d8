#include "nodes/drain/workload.h"

#include "base/str.h"
#include "health/cause.h"
#include "nodes/drain/decide.h"
#include "nodes/drain/surge.h"

/* By then any controller has made the Pods that it means to. */
#define TIME_TO_REPLACE (10 * SECOND)

static bool is_staying(const json_t *pod)
{
    return pod_fate(pod, NULL, 0, &(Millis){NEVER}) == POD_TO_EVICT;
}

json_t *workload_of(const json_t *pod)
{
    if (!is_staying(pod) ||
        !str_eq(str_or(json_str(pod, "spec.restartPolicy"), "Always"), "Always"))
        return NULL;
    const char *namespace = json_text(pod, "metadata.namespace");
    /* Not its ReplicaSet, which a rollout would empty. */
    AUTO_FREE char *deployment = pod_deployment_name(pod);
    if (deployment)
        return json_pack("{ssssssss}", "apiVersion", "apps/v1", "kind", "Deployment", "namespace",
                         namespace, "name", deployment);
    size_t i;
    const json_t *owner;
    json_array_foreach (json_at(pod, "metadata.ownerReferences"), i, owner)
        if (json_bool(owner, "controller", false))
            return json_pack("{ssssssss}", "apiVersion", json_text(owner, "apiVersion"), "kind",
                             json_text(owner, "kind"), "namespace", namespace, "name",
                             json_text(owner, "name"));
    return NULL;
}

char *workload_title(const json_t *workload)
{
    return xasprintf("%s %s/%s", json_text(workload, "kind"), json_text(workload, "namespace"),
                     json_text(workload, "name"));
}

static bool is_same(const json_t *a, const json_t *b)
{
    return a && b && str_eq(json_str(a, "name"), json_str(b, "name")) &&
           str_eq(json_str(a, "namespace"), json_str(b, "namespace")) &&
           str_eq(json_str(a, "kind"), json_str(b, "kind"));
}

json_t *workload_pods(const json_t *workload, const json_t *pods)
{
    json_t *own = json_array(), *pod;
    size_t i;
    json_array_foreach (pods, i, pod) {
        AUTO_JSON json_t *its = workload_of(pod);
        if (is_same(its, workload))
            json_array_append(own, pod);
    }
    return own;
}

size_t pods_count_ready(const json_t *pods)
{
    size_t i, ready = 0;
    const json_t *pod;
    json_array_foreach (pods, i, pod)
        ready += pod_is_ready(pod);
    return ready;
}

void baseline_merge(json_t *baseline, const json_t *other)
{
    size_t i;
    json_t *workload;
    json_array_foreach (other, i, workload) {
        size_t at = 0;
        while (at < json_array_size(baseline) && !is_same(json_array_get(baseline, at), workload))
            at++;
        if (at == json_array_size(baseline))
            json_array_append(baseline, workload);
        else if (json_int(workload, "ready", 0) >
                 json_int(json_array_get(baseline, at), "ready", 0))
            json_array_set(baseline, at, workload);
    }
}

Gate workload_gate(const json_t *before, const WorkloadState *state, const RecoveryTimes *times,
                   Millis now)
{
    int64_t wanted = json_int(before, "ready", 0), ready = 0;
    if (state->readable)
        wanted = state->owner ? MIN(wanted, json_int(state->owner, "spec.replicas", wanted)) : 0;
    Millis settling = json_int(state->owner, "spec.minReadySeconds", 0) * SECOND;
    Millis since = times->drained == NEVER ? 0 : times->drained;
    size_t i;
    const json_t *pod;
    json_array_foreach (state->pods, i, pod) {
        Millis ready_at = json_time(json_condition(pod, "Ready"), "lastTransitionTime");
        Millis created = json_time(pod, "metadata.creationTimestamp");
        if (pod_is_ready(pod))
            ready += !settling || ready_at + settling <= now;
        else if (created >= times->began)
            since = MAX(since, created + SECOND);
    }
    /* Whether it was scaled down shows only in that no Pod is on its way. */
    bool shrank = !state->readable && ready == (int64_t)json_array_size(state->pods) &&
                  now - TIME_TO_REPLACE >= times->drained;
    if (ready >= wanted || shrank)
        return gate_go();
    AUTO_FREE char *title = workload_title(before);
    Cause cause;
    bool known = cause_from_pods(state->pods, &cause);
    Gate gate =
        gate_wait(REASON_WAITING_FOR_WORKLOADS, since ? since + times->timeout : NEVER,
                  "%s has %lld of the %lld ready Pods that it had%s%s", title, (long long)ready,
                  (long long)wanted, known ? ": " : "", known ? cause.text : "");
    return now < gate.look_again ? gate
                                 : gate_stop(REASON_NODES_UNFIT, "not recovered in %s: %s",
                                             duration_text(times->timeout).text, gate.message);
}
