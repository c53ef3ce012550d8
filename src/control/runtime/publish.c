#include "control/runtime/publish.h"

#include "api/names.h"
#include "api/reason.h"
#include "base/log.h"
#include "base/metrics.h"
#include "io/loop.h"
#include "kube/delete.h"

static Metric events_recorded = {"convoy_events_total", "Events that the controller has recorded.",
                                 METRIC_COUNTER, .labels = {"kind", "type", "reason"}};

static bool patch_object(Managed *managed, json_t *object, const char *subresource,
                         KubeRequest request, Err *err)
{
    AUTO_FREE char *base =
        resource_path(managed->reconciler->ops->resource, json_str(object, "metadata.namespace"),
                      json_text(object, "metadata.name"));
    AUTO_FREE char *path = xasprintf("%s%s?fieldManager=convoy-controller", base, subresource);
    request.method = "PATCH";
    request.path = path;
    AUTO_JSON json_t *result = kube_call(managed->reconciler->kube, &request, err);
    if (result)
        json_set_text(json_at(object, "metadata"), "resourceVersion",
                      json_str(result, "metadata.resourceVersion"));
    if (result && !managed->gone && managed->reconciler->informer)
        informer_put(managed->reconciler->informer, result);
    return result || err->status == HTTP_NOT_FOUND;
}

/* condition is the patch's first operation, which it takes over. */
static bool write_status(Managed *managed, json_t *object, json_t *status, json_t *condition,
                         Err *err)
{
    AUTO_JSON json_t *patch =
        json_pack("[o,{s:s,s:s,s:O}]", condition, "op", "add", "path", "/status", "value", status);
    if (!patch_object(managed, object, "/status",
                      (KubeRequest){.body = patch, .content_type = CONTENT_JSON_PATCH}, err))
        return err_wrap(err, "cannot write the status of %s %s",
                        managed->reconciler->ops->resource->kind, managed->key);
    json_object_set(object, "status", status);
    return true;
}

bool managed_write_status(Managed *managed, json_t *object, json_t *status, Err *err)
{
    return json_equal(json_at(object, "status"), status) || managed->gone || managed->foreign ||
           write_status(managed, object, status,
                        json_pack("{s:s,s:s,s:s}", "op", "test", "path", "/metadata/uid", "value",
                                  managed->uid),
                        err);
}

bool managed_swap_status(Managed *managed, json_t *object, json_t *status, Err *err)
{
    return json_equal(json_at(object, "status"), status) ||
           write_status(managed, object, status,
                        json_pack("{s:s,s:s,s:s}", "op", "add", "path", "/metadata/resourceVersion",
                                  "value", json_text(object, "metadata.resourceVersion")),
                        err);
}

bool object_has_finalizer(const json_t *object)
{
    return json_has_finalizer(object, FINALIZER);
}

bool managed_set_finalizer(Managed *managed, json_t *object, bool wanted, Err *err)
{
    if (wanted == object_has_finalizer(object) || managed->foreign)
        return true;
    AUTO_JSON json_t *finalizers = json_finalizers_with(object, FINALIZER, wanted);
    const json_t *present = json_at(object, "metadata.finalizers");
    /* The list as we saw it is the condition: a version would also fail on our own status. */
    AUTO_JSON json_t *patch = json_pack(
        "[{s:s,s:s,s:s},{s:s,s:s,s:O?},{s:s,s:s,s:O}]", "op", "test", "path", "/metadata/uid",
        "value", managed->uid, "op", "test", "path", "/metadata/finalizers", "value", present, "op",
        "add", "path", "/metadata/finalizers", "value", finalizers);
    return patch_object(managed, object, "",
                        (KubeRequest){.body = patch, .content_type = CONTENT_JSON_PATCH}, err) ||
           err_wrap(err, "cannot change the finalizers of %s", managed->key);
}

void managed_event(const Managed *managed, const json_t *object, const char *reason,
                   const char *message)
{
    if (!managed->foreign)
        object_event(managed->reconciler->kube, object, reason_is_warning(reason), reason, message);
}

static ReportFn *hear_report;
static void *report_listener;

void reports_listen(ReportFn *hear, void *context)
{
    hear_report = hear;
    report_listener = context;
}

void managed_report(const Managed *managed, const json_t *object, const char *category,
                    const char *reason, const char *message)
{
    if (!managed->foreign && hear_report)
        hear_report(report_listener, object, category, reason, message);
}

static const char *category_of(const Reason *reason)
{
    if (reason->topic == TOPIC_ROLLBACK)
        return NOTIFY_ROLLBACK;
    bool guards = reason->topic == TOPIC_GUARD || reason->topic == TOPIC_STAGE;
    return guards ? NOTIFY_GUARD : NOTIFY_FAILURE;
}

void object_event(Kube *kube, const json_t *object, bool warning, const char *reason,
                  const char *message)
{
    const char *kind = json_text(object, "kind"),
               *namespace = json_text(object, "metadata.namespace"),
               *name = json_text(object, "metadata.name");
    log_write(warning ? LOG_WARN : LOG_INFO, "%s %s/%s: %s: %s", kind, namespace, name, reason,
              message);
    SERIES(events_recorded, kind, warning ? "Warning" : "Normal", reason)->value++;
    const Reason *row = reason_find(reason);
    if (warning && row->severity != SEVERITY_NOTICE && hear_report)
        hear_report(report_listener, object, category_of(row), reason, message);
    char suffix[17];
    random_hex(suffix, sizeof suffix - 1);
    AUTO_FREE char *event_name = xasprintf("%s.%s", strlen(name) <= 200 ? name : "convoy", suffix);
    TimeText now = time_text(clock_now());
    AUTO_JSON json_t *event = json_pack(
        "{s:{s:s},s:{s:s,s:s,s:s,s:s,s:s},s:s,s:s,s:s,s:s,s:s,s:i,s:{s:s}}", "metadata", "name",
        event_name, "involvedObject", "apiVersion", json_text(object, "apiVersion"), "kind", kind,
        "namespace", namespace, "name", name, "uid", json_text(object, "metadata.uid"), "type",
        warning ? "Warning" : "Normal", "reason", reason, "message", message, "firstTimestamp",
        now.text, "lastTimestamp", now.text, "count", 1, "source", "component", "convoy");
    AUTO_FREE char *path = resource_path(&resource_events, str_or(namespace, "default"), NULL);
    KubeRequest request = {
        .method = "POST", .path = path, .body = event, .accept = ACCEPT_METADATA, .once = true};
    Err err;
    if (!kube_do(kube, &request, &err))
        log_debug("cannot write an event for %s %s: %s", kind, name, err.text);
}

json_t *status_new(const json_t *object)
{
    return json_pack("{s:I,s:[]}", "observedGeneration",
                     (json_int_t)json_int(object, "metadata.generation", 0), "conditions");
}

void status_add_condition(json_t *status, const json_t *object, const char *type,
                          ConditionStatus value, const char *reason, const char *message)
{
    static const char *const names[] = {"False", "True", "Unknown"};
    const json_t *before = json_condition(object, type);
    TimeText now = time_text(clock_now());
    const char *since = str_eq(json_str(before, "status"), names[value])
                            ? json_str(before, "lastTransitionTime")
                            : NULL;
    json_array_append_new(json_at(status, "conditions"),
                          json_pack("{s:s,s:s,s:s,s:s,s:s,s:O}", "type", type, "status",
                                    names[value], "reason", reason, "message", message,
                                    "lastTransitionTime", str_or(since, now.text),
                                    "observedGeneration", json_at(status, "observedGeneration")));
}

void status_add_ready(json_t *status, const json_t *object, bool ready, const char *reason,
                      const char *message)
{
    status_add_condition(status, object, "Ready", ready ? CONDITION_TRUE : CONDITION_FALSE, reason,
                         message);
    if (!ready)
        status_add_condition(
            status, object, reason_find(reason)->state == STATE_STOPPED ? "Stalled" : "Reconciling",
            CONDITION_TRUE, reason, message);
}

void status_set_waiting(json_t *status, const char *kind, const char *key, Millis until)
{
    if (kind)
        json_object_set_new(status, "waitingFor",
                            json_pack("{s:s,s:s%,s:s}", "kind", kind, "namespace", key,
                                      strcspn(key, "/"), "name", strchr(key, '/') + 1));
    if (until != NEVER)
        json_set_text(status, "waitingUntil", time_text(until).text);
}

typedef struct {
    Kube *kube;
    StrList paths, uids;
} Deletions;

static bool delete_one(void *context, size_t index, Err *err)
{
    const Deletions *deletions = context;
    return kube_delete_exactly(deletions->kube, deletions->paths.items[index],
                               deletions->uids.items[index], err);
}

bool managed_delete_all(Managed **objects, size_t count, Err *err)
{
    Deletions deletions = {0};
    for (size_t i = 0; i < count; i++) {
        const Managed *managed = objects[i];
        AUTO_FREE char *namespace = xstrndup(managed->key, strcspn(managed->key, "/"));
        AUTO_FREE char *path = resource_path(managed->reconciler->ops->resource, namespace,
                                             strchr(managed->key, '/') + 1);
        deletions.kube = managed->reconciler->kube;
        strlist_add(&deletions.paths, path);
        strlist_add(&deletions.uids, managed->uid);
    }
    bool ok = task_each(deletions.paths.count, 16, delete_one, &deletions, err);
    strlist_free(&deletions.paths);
    strlist_free(&deletions.uids);
    return ok;
}
