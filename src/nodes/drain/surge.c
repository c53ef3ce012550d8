#include "nodes/drain/surge.h"

#include "api/resource.h"
#include "nodes/drain/decide.h"

#define LABEL_HASH "pod-template-hash"
enum { SURGE_FORMAT = 1 };

static json_t *read_record(const json_t *pod)
{
    const char *text = json_annotation(pod, ANNOTATION_SURGE);
    Err ignored;
    AUTO_JSON json_t *record = text ? json_parse(text, strlen(text), &ignored) : NULL;
    bool valid = json_int(record, "format", 0) == SURGE_FORMAT && json_str(record, "deployment") &&
                 json_str(record, "hash") && json_str(record, "owner.uid");
    return valid ? TAKE(record) : NULL;
}

/* A Deployment's ReplicaSet is called DEPLOYMENT-HASH. */
char *pod_deployment_name(const json_t *pod)
{
    AUTO_JSON json_t *record = read_record(pod);
    if (record)
        return xstrdup(json_text(record, "deployment"));
    const char *set = json_text(pod_controller(pod, "ReplicaSet"), "name");
    const char *dash = strrchr(set, '-'), *hash = json_label(pod, LABEL_HASH);
    return dash && hash && str_eq(dash + 1, hash) ? xstrndup(set, (size_t)(dash - set)) : NULL;
}

bool surge_deployment(Kube *kube, const json_t *pod, json_t **out, Err *err)
{
    static const Resource deployments = {"apps", "v1", "Deployment", "deployments", true};
    *out = NULL;
    AUTO_FREE char *name = pod_deployment_name(pod);
    if (!name)
        return true;
    AUTO_FREE char *path = resource_path(&deployments, json_text(pod, "metadata.namespace"), name);
    return kube_get(kube, path, NULL, out, err);
}

static bool forbids_a_second_pod(const json_t *deployment)
{
    const json_t *strategy = json_at(deployment, "spec.strategy");
    return str_eq(json_str(strategy, "type"), "Recreate") ||
           json_int(strategy, "rollingUpdate.maxSurge", 1) == 0 ||
           str_eq(json_str(strategy, "rollingUpdate.maxSurge"), "0%");
}

bool surge_applies(const json_t *pod, const json_t *deployment)
{
    /* A claim may attach to one node only, and the last two would bring the second Pod here. */
    return json_int(deployment, "spec.replicas", 0) == 1 && !forbids_a_second_pod(deployment) &&
           pod_controller(pod, "ReplicaSet") && json_label(pod, LABEL_HASH) && pod_is_ready(pod) &&
           pod_claim_count(pod) == 0 && !pod_tolerates_cordon(pod) &&
           !json_str(deployment, "spec.template.spec.nodeName");
}

json_t *surge_patch(const json_t *pod, const json_t *deployment)
{
    AUTO_JSON json_t *record =
        json_pack("{s:i,s:s,s:s,s:O}", "format", SURGE_FORMAT, "deployment",
                  json_text(deployment, "metadata.name"), "hash", json_label(pod, LABEL_HASH),
                  "owner", pod_controller(pod, "ReplicaSet"));
    AUTO_FREE char *text = json_to_text(record);
    return json_pack("{s:{s:s,s:{s:n},s:{s:s}}}", "metadata", "uid", json_text(pod, "metadata.uid"),
                     "labels", LABEL_HASH, "annotations", ANNOTATION_SURGE, text);
}

json_t *surge_undo_patch(const json_t *pod)
{
    AUTO_JSON json_t *record = read_record(pod);
    if (!record || json_is_being_deleted(pod))
        return NULL;
    /* With its owner back, it is collected if that ReplicaSet has gone meanwhile. */
    json_t *owners = json_deep_copy(json_at(pod, "metadata.ownerReferences")) ?: json_array();
    if (!pod_controller(pod, "ReplicaSet"))
        json_array_append(owners, json_at(record, "owner"));
    return json_pack("{s:{s:s,s:{s:s},s:{s:n},s:o}}", "metadata", "uid",
                     json_text(pod, "metadata.uid"), "labels", LABEL_HASH,
                     json_text(record, "hash"), "annotations", ANNOTATION_SURGE, "ownerReferences",
                     owners);
}

Millis surge_relieved_at(const json_t *pod, const json_t *deployment, const json_t *candidates)
{
    if (!pod_is_ready(pod) || json_int(deployment, "spec.replicas", 0) == 0)
        return 0;
    Millis soonest = NEVER, settling = json_int(deployment, "spec.minReadySeconds", 0) * SECOND;
    size_t i;
    const json_t *other;
    json_array_foreach (candidates, i, other) {
        if (!pod_is_ready(other) || !pod_controller(other, "ReplicaSet") ||
            json_is_being_deleted(other) || json_annotation(other, ANNOTATION_SURGE) ||
            str_eq(json_str(other, "spec.nodeName"), json_str(pod, "spec.nodeName")))
            continue;
        Millis since = json_time(json_condition(other, "Ready"), "lastTransitionTime");
        soonest = MIN(soonest, settling ? since + settling : 0);
    }
    return soonest;
}
