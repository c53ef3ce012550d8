/* Looks behind an unhealthy object: at its Pods, their logs, and events. This only adds to a
 * message, so a request that fails, or that the account may not make, is passed over. */

#include "health/cause.h"
#include "io/loop.h"
#include "kube/pod.h"
#include "kube/selector.h"
#include "sync/run.h"
#include "sync/write/apply.h"

#define LOOKUP_TIMEOUT (3 * SECOND)
enum { MOST_PODS = 300 };

static json_t *read_quietly(Kube *kube, const Resource *resource, const char *namespace,
                            const char *name)
{
    AUTO_FREE char *path = resource_path(resource, namespace, name);
    Err err;
    return kube_call(kube, &(KubeRequest){.path = path, .timeout = LOOKUP_TIMEOUT, .once = true},
                     &err);
}

static json_t *pods_of(Kube *kube, const ObjectId *id, json_t *object)
{
    if (object_id_is(id, "", "Pod"))
        return json_pack("[O]", object);
    AUTO_FREE char *labels = selector_to_text(json_at(object, "spec.selector"));
    if (!*labels || !json_at(object, "spec.template"))
        return NULL;
    Err err;
    return kube_list_some(kube, &(Collection){&resource_pods, id->namespace, .labels = labels},
                          MOST_PODS, &err);
}

static void add_log(Sync *sync, const char *namespace, const Redactor *given, Cause *cause)
{
    LogQuery query = {namespace, cause->log_pod, cause->log_container, cause->log_previous,
                      5,         16 * KIB,       LOOKUP_TIMEOUT};
    Err err;
    AUTO_FREE char *log = pod_read_log(sync_kube(sync), &query, &err);
    if (!log)
        return;
    /* Masked before the lines are shortened, which could cut a value in two. */
    AUTO_FREE char *half_masked = redactor_mask(given, log);
    AUTO_FREE char *masked = redactor_mask(&sync->redactor, half_masked);
    cause_add_log(cause, masked);
}

static void drop_termination_messages(json_t *status)
{
    const char *key;
    size_t i;
    json_t *member;
    json_object_del(json_at(status, "terminated"), "message");
    json_object_foreach (status, key, member)
        drop_termination_messages(member);
    json_array_foreach (status, i, member)
        drop_termination_messages(member);
}

static void add_way_on(const json_t *set, const json_t *pods, Cause *cause)
{
    size_t i;
    const json_t *pod;
    json_array_foreach (pods, i, pod) {
        if (!pod_holds_up_set(set, pod))
            continue;
        message_format(cause->text,
                       "delete Pod %s, of an earlier revision, if it cannot recover: %s",
                       json_text(pod, "metadata.name"), cause->text);
        return;
    }
}

static bool find_cause(Sync *sync, const ObjectId *id, json_t *object, Cause *cause)
{
    Kube *kube = sync_kube(sync);
    AUTO_JSON json_t *pods = pods_of(kube, id, object);
    if (pods && cause_from_pods(pods, cause)) {
        Redactor given = {0};
        const json_t *pod =
            cause->log_pod ? json_find(pods, "metadata.name", cause->log_pod) : NULL;
        if (pod && pod_learn_secrets(kube, pod, &given, &(Err){0})) {
            add_log(sync, id->namespace, &given, cause);
        } else if (pod) {
            drop_termination_messages(json_at(pod, "status"));
            cause_from_pods(pods, cause);
        }
        redactor_apply(&given, cause->text); /* a termination message is the Pod's own words too */
        redactor_free(&given);
        add_way_on(object, pods, cause);
        return true;
    }
    /* A Pod that cannot mount a volume says so only in an event. */
    AUTO_JSON json_t *events =
        kube_events_of(kube, json_find(pods, "status.phase", "Pending") ?: object, &(Err){0});
    return events && cause_from_events(events, cause);
}

static bool waits_for_consumer(Kube *kube, const json_t *claim)
{
    const char *name = json_str(claim, "spec.storageClassName");
    if (str_empty(name) || !str_eq(json_str(claim, "status.phase"), "Pending") ||
        json_annotation(claim, "volume.kubernetes.io/selected-node"))
        return false;
    AUTO_JSON json_t *class = read_quietly(kube, &resource_storage_classes, NULL, name);
    if (class)
        return str_eq(json_str(class, "volumeBindingMode"), "WaitForFirstConsumer");
    AUTO_JSON json_t *events = kube_events_of(kube, claim, &(Err){0});
    return json_find(events, "reason", "WaitForFirstConsumer") != NULL;
}

void explain_item(Sync *sync, Item *item)
{
    const ObjectId *id = item->id;
    const Resource *resource = item->resource ?: sync_resource(sync, id);
    AUTO_JSON json_t *object =
        resource ? read_quietly(sync_kube(sync), resource, id->namespace, id->name) : NULL;
    bool excused = object && object_id_is(id, "", "PersistentVolumeClaim") &&
                   waits_for_consumer(sync_kube(sync), object);
    Cause cause = {0};
    bool found = object && !excused && find_cause(sync, id, object, &cause);
    bool has_log = found && cause.log_pod;

    /* It is gone if the item turned healthy or was written meanwhile. */
    Explanation *explanation = item->explanation;
    if (!explanation)
        return;
    /* A Job that restarts its containers deletes their Pods when it gives up. */
    if (has_log || !explanation->has_log || !object_id_is(id, "batch", "Job")) {
        str_assign(&explanation->text, found ? cause.text : NULL);
        explanation->has_log = has_log;
    }
    explanation->of_final = explanation->began_final;
    explanation->excused_version = excused ? object_version(object) : 0;
    Millis longest = sync->policy.one_shot ? 2 * SECOND : 20 * SECOND;
    explanation->due =
        clock_now() + (excused ? 0 : backoff_delay(explanation->lookups + 1, 500, longest));
    explanation->lookups++;
}
