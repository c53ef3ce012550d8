#include "nodes/drain/predict.h"

#include "kube/informer.h"
#include "nodes/drain/decide.h"
#include "nodes/drain/drainer.h"
#include "nodes/drain/surge.h"
#include "nodes/drain/workload.h"
#include "nodes/spec.h"

typedef struct {
    const DrainFacts *facts;
    DrainRules rules;
    int64_t concurrency;
    Millis now;
    json_t *nodes;       /* by name */
    json_t *deployments; /* by their title as workloads */
    json_t *found;
} Prediction;

bool drain_facts_read(Kube *kube, DrainFacts *out, Err *err)
{
    static const char *const budget_paths[] = {"metadata.generation", "spec", "status", NULL};
    static const char *const deployment_paths[] = {"spec.replicas", "spec.strategy",
                                                   "spec.template.spec.nodeName", NULL};
    static const Resource budgets = {"policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets",
                                     true},
                          deployments = {"apps", "v1", "Deployment", "deployments", true};
    out->budgets =
        out->budgets
            ?: kube_list_cut_down(kube, &(Collection){.resource = &budgets}, budget_paths, err);
    if (out->budgets && !out->deployments)
        out->deployments = kube_list_cut_down(kube, &(Collection){.resource = &deployments},
                                              deployment_paths, err);
    if (out->deployments && !out->pods)
        out->pods = kube_list_cut_down(kube, &(Collection){.resource = &resource_pods},
                                       drain_pod_fields, err);
    return out->pods != NULL;
}

void drain_facts_free(DrainFacts *facts)
{
    json_decref(facts->pods);
    json_decref(facts->budgets);
    json_decref(facts->deployments);
    *facts = (DrainFacts){0};
}

PRINTF(4, 5)
static void note(const Prediction *prediction, const char *kind, const char *node,
                 const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(message, format, args);
    va_end(args);
    json_array_append_new(prediction->found,
                          json_pack("{ssssss}", "kind", kind, "node", node, "message", message));
}

static bool gets_a_second_pod(const Prediction *prediction, const json_t *pod, const char *title)
{
    const json_t *deployment = title ? json_object_get(prediction->deployments, title) : NULL;
    return prediction->rules.surge && deployment && surge_applies(pod, deployment);
}

/* Gives whether it would be evicted with nothing in its place. title is its workload's, or NULL. */
static bool judge_pod(const Prediction *prediction, const json_t *pod, const char *title)
{
    const char *node = json_text(pod, "spec.nodeName");
    const char *mark = pod_protection(pod, &prediction->rules, prediction->now, &(Millis){NEVER});
    if (mark) {
        note(prediction, PREDICTION_BLOCKED, node, "%s is marked %s", pod_name(pod).text, mark);
        return false;
    }
    if (pod_fate(pod, NULL, prediction->now, &(Millis){NEVER}) != POD_TO_EVICT ||
        gets_a_second_pod(prediction, pod, title))
        return false;
    const char *budget = budget_in_the_way(pod, prediction->facts->budgets);
    if (budget)
        note(prediction, PREDICTION_BLOCKED, node, "PodDisruptionBudget %s/%s does not let %s go",
             json_text(pod, "metadata.namespace"), budget, pod_name(pod).text);
    else if (json_array_size(json_at(pod, "metadata.ownerReferences")) == 0)
        note(prediction, PREDICTION_DOWNTIME, node, "%s has no controller to start it again",
             pod_name(pod).text);
    return !budget;
}

static bool budget_keeps_one(const json_t *budgets, const json_t *pod)
{
    size_t i;
    const json_t *budget;
    json_array_foreach (budgets, i, budget)
        if (budget_covers(budget, pod) && json_int(budget, "status.desiredHealthy", 0) > 0)
            return true;
    return false;
}

/* `exposed` has, for each workload, its ready Pods, or null once one is known to stay. */
static void judge_workloads(const Prediction *prediction, json_t *exposed)
{
    const char *title;
    const json_t *pods, *pod;
    json_object_foreach (exposed, title, pods) {
        AUTO_JSON json_t *nodes = json_object();
        size_t i;
        json_array_foreach (pods, i, pod)
            json_object_set_new(nodes, json_text(pod, "spec.nodeName"), json_true());
        size_t count = json_object_size(nodes);
        const json_t *first = json_array_get(pods, 0);
        if (!first || (prediction->concurrency > 0 && (int64_t)count > prediction->concurrency) ||
            budget_keeps_one(prediction->facts->budgets, first))
            continue;
        const char *node = json_text(first, "spec.nodeName");
        if (json_array_size(pods) == 1)
            note(prediction, PREDICTION_DOWNTIME, node, "%s has only one ready Pod", title);
        else
            note(prediction, PREDICTION_DOWNTIME, node,
                 "%s has no budget that keeps a Pod, and one batch can take all %zu, on %zu node%s",
                 title, json_array_size(pods), count, str_plural(count));
    }
}

static void judge_pods(const Prediction *prediction)
{
    AUTO_JSON json_t *exposed = json_object();
    size_t i;
    json_t *pod;
    json_array_foreach (prediction->facts->pods, i, pod) {
        AUTO_JSON json_t *workload = workload_of(pod);
        AUTO_FREE char *title = workload ? workload_title(workload) : NULL;
        bool goes = json_object_get(prediction->nodes, json_text(pod, "spec.nodeName")) &&
                    judge_pod(prediction, pod, title);
        if (!title || !pod_is_ready(pod))
            continue;
        if (!goes || !json_object_get(exposed, title))
            json_object_set_new(exposed, title, goes ? json_array() : json_null());
        json_array_append(json_object_get(exposed, title), pod);
    }
    judge_workloads(prediction, exposed);
}

json_t *drain_predict(const DrainFacts *facts, const json_t *object, const json_t *nodes,
                      Millis now)
{
    CycleSettings settings;
    cycle_settings_parse(object, &settings, &(Err){0});
    AUTO_JSON json_t *by_name = json_object(), *deployments = json_object();
    Prediction prediction = {
        facts,
        {json_at(object, "spec.cycleSettings"), .waits = settings.wait, .surge = settings.surge},
        settings.concurrency,
        now,
        by_name,
        deployments,
        json_array()};
    size_t i;
    json_t *each;
    json_array_foreach (facts->deployments, i, each) {
        AUTO_FREE char *title = xasprintf("Deployment %s/%s", json_text(each, "metadata.namespace"),
                                          json_text(each, "metadata.name"));
        json_object_set(deployments, title, each);
    }
    json_array_foreach (nodes, i, each) {
        const char *name = json_text(each, "metadata.name");
        Gate marked = undisruptable_gate(each, NULL, &prediction.rules, now);
        if (marked.answer != GATE_GO && !json_object_get(by_name, name))
            note(&prediction, PREDICTION_BLOCKED, name, "%s", marked.message);
        json_object_set(by_name, name, each);
    }
    judge_pods(&prediction);
    return prediction.found;
}
