#include "nodes/drain/decide.h"

#include "base/str.h"
#include "kube/client.h"
#include "kube/selector.h"
#include "nodes/spec.h"

#define KARPENTER_DO_NOT_DISRUPT "karpenter.sh/do-not-disrupt"
#define SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"

PodName pod_name(const json_t *pod)
{
    PodName name;
    snprintf(name.text, sizeof name.text, "Pod %s/%s", json_text(pod, "metadata.namespace"),
             json_text(pod, "metadata.name"));
    return name;
}

static const char *readiness(const json_t *object)
{
    return json_text(json_condition(object, "Ready"), "status");
}

bool pod_is_ready(const json_t *pod)
{
    return str_eq(readiness(pod), "True");
}

static bool in_phase(const json_t *pod, const char *phase)
{
    return str_eq(json_str(pod, "status.phase"), phase);
}

static bool has_finished(const json_t *pod)
{
    return in_phase(pod, "Succeeded") || in_phase(pod, "Failed");
}

json_t *pod_controller(const json_t *pod, const char *kind)
{
    size_t i;
    json_t *owner;
    json_array_foreach (json_at(pod, "metadata.ownerReferences"), i, owner)
        if (json_bool(owner, "controller", false) && str_eq(json_str(owner, "kind"), kind))
            return owner;
    return NULL;
}

bool pod_tolerates_cordon(const json_t *pod)
{
    size_t i;
    const json_t *toleration;
    json_array_foreach (json_at(pod, "spec.tolerations"), i, toleration) {
        const char *key = json_text(toleration, "key"), *effect = json_text(toleration, "effect");
        if ((!*key || str_eq(key, "node.kubernetes.io/unschedulable")) &&
            (!*effect || str_eq(effect, "NoSchedule")) && !*json_text(toleration, "value"))
            return true;
    }
    return false;
}

size_t pod_claim_count(const json_t *pod)
{
    size_t i, count = 0;
    const json_t *volume;
    json_array_foreach (json_at(pod, "spec.volumes"), i, volume)
        count += json_at(volume, "persistentVolumeClaim") || json_at(volume, "ephemeral");
    return count;
}

static bool belongs_to_node(const json_t *pod)
{
    return pod_controller(pod, "DaemonSet") ||
           json_annotation(pod, "kubernetes.io/config.mirror") ||
           str_eq(json_annotation(pod, "kubernetes.io/config.source"), "file");
}

static bool is_unreachable(const json_t *node)
{
    return str_eq(readiness(node), "Unknown");
}

PodFate pod_fate(const json_t *pod, const json_t *node, Millis now, Millis *changes_at)
{
    if (belongs_to_node(pod) || has_finished(pod))
        return POD_STAYS;
    Millis grace_ends;
    if (!time_parse(json_text(pod, "metadata.deletionTimestamp"), &grace_ends))
        return POD_TO_EVICT;
    /* Only the kubelet reports that a Pod has ended, and this one is silent. */
    if (!is_unreachable(node))
        return POD_LEAVING;
    if (now >= grace_ends)
        return POD_STAYS;
    *changes_at = MIN(*changes_at, grace_ends);
    return POD_LEAVING;
}

Millis pod_forfeits_at(const json_t *pod, const DrainRules *rules)
{
    Millis since;
    if (rules->unhealthy_after <= 0 || !str_eq(readiness(pod), "False") ||
        !time_parse(json_text(json_condition(pod, "Ready"), "lastTransitionTime"), &since))
        return NEVER;
    return since + rules->unhealthy_after;
}

static bool budget_allows(const json_t *budget, const json_t *pod)
{
    if (!pod_is_ready(pod)) {
        int64_t desired = json_int(budget, "status.desiredHealthy", 0);
        if (str_eq(json_str(budget, "spec.unhealthyPodEvictionPolicy"), "AlwaysAllow") ||
            (desired > 0 && json_int(budget, "status.currentHealthy", 0) >= desired))
            return true;
    }
    return json_int(budget, "status.observedGeneration", 0) >=
               json_int(budget, "metadata.generation", 0) &&
           json_int(budget, "status.disruptionsAllowed", 0) > 0;
}

bool budget_covers(const json_t *budget, const json_t *pod)
{
    return str_eq(json_str(budget, "metadata.namespace"), json_str(pod, "metadata.namespace")) &&
           selector_matches(json_at(budget, "spec.selector"), json_at(pod, "metadata.labels"));
}

const char *budget_in_the_way(const json_t *pod, const json_t *budgets)
{
    if (in_phase(pod, "Pending"))
        return NULL;
    const json_t *budget;
    size_t i, covering = 0;
    json_array_foreach (budgets, i, budget)
        if (budget_covers(budget, pod) && (++covering > 1 || !budget_allows(budget, pod)))
            return json_text(budget, "metadata.name");
    return NULL;
}

static const json_t *cause_of(const json_t *status, const char *reason)
{
    return json_find(json_at(status, "details.causes"), "reason", reason);
}

const char *eviction_budget_cause(const json_t *status)
{
    return json_str(cause_of(status, "DisruptionBudget"), "message");
}

EvictionResult eviction_result(int code, const json_t *status)
{
    if (code / 100 == 2 || code == HTTP_NOT_FOUND)
        return EVICTION_DONE;
    if (code == HTTP_TOO_MANY_REQUESTS)
        return eviction_budget_cause(status) ? EVICTION_BUDGET : EVICTION_LATER;
    /* A conflict is another Pod of that name, or a contested budget. The watch tells which. */
    if (code == 0 || code >= 500 || code == HTTP_CONFLICT || code == HTTP_UNAUTHORIZED)
        return EVICTION_LATER;
    /* A budget answers 403 while its controller is behind with counting evictions. */
    bool passes = cause_of(status, "NamespaceTerminating") ||
                  str_eq(json_str(status, "details.kind"), "poddisruptionbudget");
    return code == HTTP_FORBIDDEN && passes ? EVICTION_LATER : EVICTION_REFUSED;
}

static bool is_ignored(const json_t *pod, const DrainRules *rules)
{
    const char *label;
    const json_t *values;
    json_object_foreach (json_at(rules->settings, "ignorePodsLabels"), label, values)
        if (json_has_text(values, json_label(pod, label)))
            return true;
    return json_has_text(json_at(rules->settings, "ignoreNamespaces"),
                         json_str(pod, "metadata.namespace"));
}

/* Karpenter also takes a duration, from the Pod's start. */
static Millis karpenter_protects_until(const json_t *pod)
{
    const char *value = json_annotation(pod, KARPENTER_DO_NOT_DISRUPT);
    Millis duration;
    if (str_eq(value, "true"))
        return NEVER;
    return value && duration_parse(value, &duration, &(Err){0}) && duration < NEVER / 2
               ? json_time(pod, "status.startTime") + duration
               : 0;
}

const char *pod_protection(const json_t *pod, const DrainRules *rules, Millis now, Millis *ends_at)
{
    if (!in_phase(pod, "Running") || is_ignored(pod, rules))
        return NULL;
    if (rules->waits && str_eq(json_annotation(pod, ANNOTATION_DO_NOT_DISRUPT), "true"))
        return ANNOTATION_DO_NOT_DISRUPT;
    /* It is never evicted, and never ends. */
    if (belongs_to_node(pod))
        return NULL;
    if (str_eq(json_annotation(pod, SAFE_TO_EVICT), "false"))
        return SAFE_TO_EVICT "=false";
    Millis until = karpenter_protects_until(pod);
    if (until <= now)
        return NULL;
    *ends_at = MIN(*ends_at, until);
    return KARPENTER_DO_NOT_DISRUPT;
}

Gate undisruptable_gate(const json_t *node, const json_t *pods, const DrainRules *rules, Millis now)
{
    if (str_eq(json_annotation(node, KARPENTER_DO_NOT_DISRUPT), "true"))
        return gate_wait(REASON_WAITING_FOR_PODS, NEVER,
                         "the Node is marked " KARPENTER_DO_NOT_DISRUPT);
    const json_t *pod, *first = NULL;
    const char *first_mark = NULL;
    size_t i, count = 0;
    Millis look_again = NEVER;
    json_array_foreach (pods, i, pod) {
        const char *mark = pod_protection(pod, rules, now, &look_again);
        if (mark && count++ == 0) {
            first = pod;
            first_mark = mark;
        }
    }
    if (!first)
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_PODS, look_again,
                     "waiting for %zu Pod%s marked do-not-disrupt to finish, first %s (%s)", count,
                     str_plural(count), pod_name(first).text, first_mark);
}

json_t *label_removal_patch(const json_t *pod, const DrainRules *rules)
{
    AUTO_JSON json_t *labels = json_object();
    size_t i;
    const json_t *label;
    json_array_foreach (json_at(rules->settings, "labelsToRemove"), i, label)
        if (json_is_string(label) && json_label(pod, json_string_value(label)))
            json_object_set_new(labels, json_string_value(label), json_null());
    if (json_object_size(labels) == 0)
        return NULL;
    return json_pack("{s:{s:s,s:O}}", "metadata", "uid", json_text(pod, "metadata.uid"), "labels",
                     labels);
}

/* A volume leaves the Node's status before its detachment begins; its VolumeAttachment lasts until
 * that has ended. Counts those, and names one in *example if there are any. */
static size_t count_detaching(const json_t *node, const json_t *attachments, const char **example)
{
    size_t i, attached = 0, listed = json_array_size(json_at(node, "status.volumesAttached"));
    const json_t *each, *likeliest = NULL;
    json_array_foreach (attachments, i, each) {
        if (!str_eq(json_str(each, "spec.nodeName"), json_str(node, "metadata.name")) ||
            !json_bool(each, "status.attached", false))
            continue;
        attached++;
        if (!likeliest || json_is_being_deleted(each))
            likeliest = each;
    }
    if (attached <= listed)
        return 0;
    *example = json_text(likeliest, "metadata.name");
    return attached - listed;
}

Gate volumes_gate(const json_t *node, const json_t *pods, const json_t *attachments, Millis until,
                  Millis now)
{
    /* Pods that stay keep their volumes. Which those are is written in claims, which a drain may
     * not read, so they are counted. */
    size_t i, kept = 0, in_use = 0, idle = 0;
    const json_t *pod, *volume;
    json_array_foreach (pods, i, pod)
        if (!has_finished(pod) && !json_is_being_deleted(pod))
            kept += pod_claim_count(pod);
    const char *example = NULL;
    json_array_foreach (json_at(node, "status.volumesAttached"), i, volume) {
        const char *name = json_text(volume, "name");
        bool used = json_has_text(json_at(node, "status.volumesInUse"), name);
        in_use += used;
        idle += !used;
        if (!example || !used)
            example = name;
    }
    size_t awaited = idle + (in_use > kept ? in_use - kept : 0);
    awaited += count_detaching(node, attachments, &example);
    if (awaited == 0 || now >= until || is_unreachable(node))
        return gate_go();
    return gate_wait(REASON_WAITING_FOR_VOLUMES, until,
                     "waiting for %zu volume%s to detach, such as %s", awaited, str_plural(awaited),
                     example);
}
