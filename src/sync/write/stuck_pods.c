#include "sync/write/apply.h"

#include "io/loop.h"
#include "kube/selector.h"

#define OBSERVED_WITHIN (10 * SECOND)
/* The kubelet stamps a Pod's start and its first conditions a moment apart. */
#define STAMPED_WITHIN (1 * SECOND)
enum { DELETE_TRIES = 4 };

static bool is_observed(const json_t *set)
{
    return json_int(set, "status.observedGeneration", 0) >= json_int(set, "metadata.generation", 0);
}

static bool rolls_by_itself(const json_t *set)
{
    return !str_eq(json_str(set, "spec.updateStrategy.type"), "OnDelete");
}

static bool is_held_back(const json_t *set, const json_t *pod)
{
    const char *dash = strrchr(json_text(pod, "metadata.name"), '-');
    int64_t ordinal;
    return !dash || !str_to_int(dash + 1, &ordinal) ||
           ordinal - json_int(set, "spec.ordinals.start", 0) <
               json_int(set, "spec.updateStrategy.rollingUpdate.partition", 0);
}

bool pod_holds_up_set(const json_t *set, const json_t *pod)
{
    const char *wanted = json_str(set, "status.updateRevision");
    const char *revision = json_label(pod, "controller-revision-hash");
    return wanted && revision && !str_eq(wanted, revision) && is_observed(set) &&
           rolls_by_itself(set) && !is_held_back(set, pod) && !json_is_being_deleted(pod) &&
           json_find(json_at(pod, "metadata.ownerReferences"), "uid",
                     json_text(set, "metadata.uid")) &&
           !str_eq(json_str(json_condition(pod, "Ready"), "status"), "True");
}

/* Between two crashes a container may be running or just ended, and not waiting. */
static bool keeps_crashing(const json_t *pod)
{
    size_t i;
    const json_t *container;
    json_array_foreach (json_at(pod, "status.containerStatuses"), i, container)
        if (str_eq(json_str(container, "state.waiting.reason"), "CrashLoopBackOff") ||
            (json_at(container, "state.terminated") && json_int(container, "restartCount", 0) > 0))
            return true;
    return false;
}

bool pod_is_stuck(const json_t *set, const json_t *pod)
{
    Millis unready_since = json_time(json_condition(pod, "Ready"), "lastTransitionTime");
    bool never_ready = str_eq(json_str(pod, "status.phase"), "Pending") ||
                       unready_since <= json_time(pod, "status.startTime") + STAMPED_WITHIN;
    return pod_holds_up_set(set, pod) && (never_ready || keeps_crashing(pod));
}

/* By its status from before the write. */
static bool may_be_stuck(const json_t *set)
{
    bool unready = json_int(set, "status.readyReplicas", 0) < json_int(set, "status.replicas", 0);
    return rolls_by_itself(set) && (unready || !str_eq(json_str(set, "status.currentRevision"),
                                                       json_str(set, "status.updateRevision")));
}

/* Only its controller can say which revision the new template is. */
static json_t *await_observed(Sync *sync, const Item *item, Err *err)
{
    AUTO_FREE char *path = resource_path(item->resource, item->id->namespace, item->id->name);
    Millis limit = clock_steady() + OBSERVED_WITHIN;
    for (unsigned tries = 1;; tries++) {
        json_t *set = kube_call(sync_kube(sync), &(KubeRequest){.path = path}, err);
        if (!set || is_observed(set) || clock_steady() > limit ||
            !task_sleep(backoff_delay(tries, 20, SECOND)))
            return set;
        json_decref(set);
    }
}

typedef struct {
    const json_t *set;
    json_t *stuck;
} Search;

static bool note_pod(void *context, json_t *pod)
{
    const Search *search = context;
    if (pod_is_stuck(search->set, pod))
        json_array_append(search->stuck, pod);
    return true;
}

/* At that version only: it may turn ready at any moment. */
static bool delete_pod(Sync *sync, const Item *item, const json_t *pod, Err *err)
{
    const char *name = json_text(pod, "metadata.name");
    AUTO_FREE char *path = resource_path(&resource_pods, item->id->namespace, name);
    AUTO_JSON json_t *options =
        json_pack("{s:{s:s,s:s}}", "preconditions", "uid", json_text(pod, "metadata.uid"),
                  "resourceVersion", json_text(pod, "metadata.resourceVersion"));
    KubeRequest request = {.method = "DELETE", .path = path, .body = options};
    if (!inventory_may_write(sync->inventory, err) || !kube_do(sync_kube(sync), &request, err))
        return err->status == HTTP_NOT_FOUND || err_wrap(err, "cannot delete Pod %s", name);
    AUTO_FREE char *note = xasprintf(
        "Pod %s is replaced: it does not become ready, and is of an earlier revision", name);
    sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number, note);
    return true;
}

static bool delete_stuck(Sync *sync, const Item *item, Err *err)
{
    AUTO_JSON json_t *set = await_observed(sync, item, err);
    if (!set)
        return false;
    AUTO_JSON json_t *stuck = json_array();
    AUTO_FREE char *labels = selector_to_text(json_at(set, "spec.selector"));
    bool ok = kube_list(sync_kube(sync),
                        &(Collection){&resource_pods, item->id->namespace, .labels = labels},
                        note_pod, &(Search){set, stuck}, NULL, err);
    for (size_t i = 0; i < json_array_size(stuck) && ok; i++)
        ok = delete_pod(sync, item, json_array_get(stuck, i), err);
    return ok;
}

void replace_stuck_pods(Sync *sync, const Item *item, const json_t *set, bool made_again)
{
    if (!made_again && !may_be_stuck(set))
        return;
    Err err;
    for (int tries = 1; !delete_stuck(sync, item, &err) && !task_cancelled(); tries++) {
        if (err.status == HTTP_CONFLICT && tries < DELETE_TRIES)
            continue;
        err_wrap(&err, "if it waits for a Pod of an earlier revision, delete that Pod");
        sync_tell(sync, CHANGE_WARNING, item->id, item->rule.number, err.text);
        return;
    }
}
