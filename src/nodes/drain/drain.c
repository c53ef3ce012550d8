/* A drain's watches, and all its stages but the evictions. */
#include "nodes/drain/drainer.h"

#include "io/loop.h"
#include "nodes/drain/surge.h"
#include "nodes/spec.h"

#define RETRY_AFTER (5 * SECOND)
#define ASK_AGAIN_AFTER (10 * MINUTE)

const char *const drain_pod_fields[] = {"metadata.labels",
                                        "metadata.annotations",
                                        "metadata.ownerReferences",
                                        "metadata.deletionTimestamp",
                                        "spec.nodeName",
                                        "spec.restartPolicy",
                                        "spec.tolerations",
                                        "spec.volumes",
                                        "status.phase",
                                        "status.startTime",
                                        "status.conditions",
                                        NULL};

Drainer *drainer_new(Kube *kube)
{
    Drainer *drainer = NEW(Drainer);
    drainer->kube = kube;
    return drainer;
}

void drainer_free(Drainer *drainer)
{
    if (!drainer)
        return;
    informer_stop(drainer->budgets.informer);
    informer_stop(drainer->attachments.informer);
    free(drainer);
}

static void wake_drains(void *context)
{
    Drainer *drainer = context;
    Drain *drain;
    LIST_FOREACH (drain, &drainer->drains, link)
        if (drain->evicting)
            drain->wake(drain->context);
}

static void on_budget_change(void *context)
{
    ((Drainer *)context)->budget_changes++;
    wake_drains(context);
}

/* A new array, or NULL if they cannot be read. */
static json_t *read_optional(Drainer *drainer, OptionalWatch *watch, const Resource *resource,
                             const char *const *fields, void (*changed)(void *drainer))
{
    Err err;
    if (!mutex_lock(&watch->reading, &err))
        return NULL;
    if (!watch->informer && clock_steady() >= watch->forbidden_until)
        watch->informer = informer_start(drainer->kube, &(Collection){.resource = resource},
                                         &(InformerOptions){drainer, changed, .fields = fields});
    json_t *items = watch->informer ? informer_list(watch->informer, &err) : NULL;
    if (watch->informer && !items && err.status == HTTP_FORBIDDEN) {
        watch->forbidden_until = clock_steady() + ASK_AGAIN_AFTER;
        informer_stop(TAKE(watch->informer));
    }
    mutex_unlock(&watch->reading);
    return items;
}

static json_t *read_attachments(Drainer *drainer)
{
    static const Resource attachments = {"storage.k8s.io", "v1", "VolumeAttachment",
                                         "volumeattachments", false};
    static const char *const fields[] = {"metadata.deletionTimestamp", "spec.nodeName",
                                         "status.attached", NULL};
    return read_optional(drainer, &drainer->attachments, &attachments, fields, wake_drains);
}

json_t *drainer_budgets(Drainer *drainer)
{
    static const Resource budgets = {"policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets",
                                     true};
    static const char *const fields[] = {"metadata.generation",
                                         "spec.selector",
                                         "spec.unhealthyPodEvictionPolicy",
                                         "status.observedGeneration",
                                         "status.disruptionsAllowed",
                                         "status.currentHealthy",
                                         "status.desiredHealthy",
                                         NULL};
    return read_optional(drainer, &drainer->budgets, &budgets, fields, on_budget_change);
}

json_t *drainer_list_pods(Drainer *drainer, const char *node, Err *err)
{
    AUTO_FREE char *bound = xasprintf("spec.nodeName=%s", node);
    json_t *pods = kube_list_some(
        drainer->kube, &(Collection){.resource = &resource_pods, .fields = bound}, SIZE_MAX, err);
    if (!pods)
        err_wrap(err, "cannot list the Pods of node %s", node);
    return pods;
}

bool drain_is_needless(Drainer *drainer, const char *node)
{
    Err err;
    AUTO_JSON json_t *pods = drainer_list_pods(drainer, node, &err);
    size_t i;
    const json_t *pod;
    json_array_foreach (pods, i, pod)
        if (pod_fate(pod, NULL, clock_now(), &(Millis){NEVER}) != POD_STAYS)
            return false;
    return pods &&
           undisruptable_gate(NULL, pods, &(DrainRules){.waits = true}, clock_now()).answer ==
               GATE_GO;
}

bool drainer_patch_pod(Drainer *drainer, const json_t *pod, const json_t *patch, json_t **out,
                       Err *err)
{
    AUTO_FREE char *path = resource_path(&resource_pods, json_text(pod, "metadata.namespace"),
                                         json_text(pod, "metadata.name"));
    KubeRequest request = {
        .method = "PATCH", .path = path, .body = patch, .content_type = CONTENT_MERGE_PATCH};
    AUTO_JSON json_t *patched = kube_call(drainer->kube, &request, err);
    /* The patch names the UID, so another Pod of that name refuses it. */
    bool ok = patched || err->status == HTTP_NOT_FOUND ||
              (err->status == HTTP_UNPROCESSABLE && str_contains(err->text, "metadata.uid"));
    if (out)
        *out = TAKE(patched);
    return ok || err_wrap(err, "cannot change %s", pod_name(pod).text);
}

Drain *drain_start(Drainer *drainer, const char *node, void (*wake)(void *context), void *context)
{
    static const char *const node_fields[] = {"metadata.annotations", "status.conditions",
                                              "status.volumesAttached", "status.volumesInUse",
                                              NULL};
    Drain *drain = NEW(Drain);
    *drain = (Drain){.drainer = drainer, .wake = wake, .context = context};
    AUTO_FREE char *named = xasprintf("metadata.name=%s", node);
    AUTO_FREE char *bound = xasprintf("spec.nodeName=%s", node);
    drain->node =
        informer_start(drainer->kube, &(Collection){.resource = &resource_nodes, .fields = named},
                       &(InformerOptions){context, wake, .fields = node_fields});
    drain->pods =
        informer_start(drainer->kube, &(Collection){.resource = &resource_pods, .fields = bound},
                       &(InformerOptions){context, wake, .fields = drain_pod_fields});
    LIST_INSERT_HEAD(&drainer->drains, drain, link);
    return drain;
}

static void departure_free(Departure *departure)
{
    informer_stop(departure->replacements);
    free(departure);
}

void drain_free(Drain *drain)
{
    if (!drain)
        return;
    LIST_REMOVE(drain, link);
    MAP_FREE_VALUES(&drain->departures, departure_free);
    informer_stop(drain->node);
    informer_stop(drain->pods);
    free(drain);
}

Millis drain_retry_at(const DrainRules *rules)
{
    return clock_now() + (rules->retry_after > 0 ? rules->retry_after : RETRY_AFTER);
}

Gate drain_failure(const DrainRules *rules, const Err *err)
{
    if (eviction_result(err->status, NULL) == EVICTION_REFUSED)
        return gate_stop(REASON_DRAIN_FAILED, "%s", err->text);
    return gate_wait(REASON_CLUSTER_ERROR, drain_retry_at(rules), "%s", err->text);
}

Gate drain_observe(Drain *drain, const DrainRules *rules, json_t **node, json_t **pods)
{
    Err err;
    AUTO_JSON json_t *nodes = informer_list(drain->node, &err);
    if (!nodes || !(*pods = informer_list(drain->pods, &err)))
        return drain_failure(rules, &err);
    *node = json_incref(json_array_get(nodes, 0));
    drain->had_volumes |= json_array_size(json_at(*node, "status.volumesAttached")) > 0;
    return gate_go();
}

Gate drain_await_pods(Drain *drain, const DrainRules *rules)
{
    AUTO_JSON json_t *node = NULL, *pods = NULL;
    Gate seen = drain_observe(drain, rules, &node, &pods);
    return node ? undisruptable_gate(node, pods, rules, clock_now()) : seen;
}

typedef struct {
    Drain *drain;
    const DrainRules *rules;
    const json_t *pods;
} Unlabelling;

static bool unlabel(void *context, size_t index, Err *err)
{
    const Unlabelling *work = context;
    const json_t *pod = json_array_get(work->pods, index);
    AUTO_JSON json_t *patch = label_removal_patch(pod, work->rules), *patched = NULL;
    if (patch && !drainer_patch_pod(work->drain->drainer, pod, patch, &patched, err))
        return false;
    if (patched)
        informer_put(work->drain->pods, patched);
    return true;
}

Gate drain_remove_labels(Drain *drain, const DrainRules *rules)
{
    if (json_array_size(json_at(rules->settings, "labelsToRemove")) == 0)
        return gate_go();
    AUTO_JSON json_t *node = NULL, *pods = NULL;
    Gate seen = drain_observe(drain, rules, &node, &pods);
    Err err;
    if (node && !task_each(json_array_size(pods), PODS_AT_ONCE, unlabel,
                           &(Unlabelling){drain, rules, pods}, &err))
        return drain_failure(rules, &err);
    return seen;
}

Gate drain_await_volumes(Drain *drain, const DrainRules *rules, Millis until)
{
    if (clock_now() >= until)
        return gate_go();
    AUTO_JSON json_t *node = NULL, *pods = NULL;
    Gate seen = drain_observe(drain, rules, &node, &pods);
    if (!node)
        return seen;
    /* They cannot be watched by node, so drains without volumes are spared the whole cluster's. */
    AUTO_JSON json_t *attachments = drain->had_volumes ? read_attachments(drain->drainer) : NULL;
    return volumes_gate(node, pods, attachments, until, clock_now());
}

bool drain_undo(Drainer *drainer, const char *node, Err *err)
{
    AUTO_JSON json_t *pods = drainer_list_pods(drainer, node, err);
    bool ok = pods != NULL;
    size_t i;
    const json_t *pod;
    json_array_foreach (pods, i, pod) {
        AUTO_JSON json_t *patch = surge_undo_patch(pod);
        Err failure;
        if (patch && !drainer_patch_pod(drainer, pod, patch, NULL, &failure)) {
            *err = failure;
            ok = false;
        }
    }
    return ok;
}
