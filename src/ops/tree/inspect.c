#include "kube/pod.h"
#include "manifest/object.h"
#include "manifest/yaml/yaml.h"
#include "ops/tree/deployed.h"

#define LOG_TIMEOUT (10 * SECOND)
#define MOST_LOG_BYTES MIB
enum { MOST_LOG_LINES = 500 };

static json_t *find_below(const json_t *owned, const char *key)
{
    size_t i;
    json_t *each, *found = NULL;
    json_array_foreach (owned, i, each) {
        AUTO_FREE char *own = deployed_key(each);
        found = found ?: str_eq(own, key) ? each : find_below(json_at(each, "owned"), key);
    }
    return found;
}

/* Only what is the Release's own: its masks must not be tried on other text. */
static json_t *find_object(Deployed *deployed, const Inspection *wanted, Err *err)
{
    const json_t *listed = json_find(deployed->objects, "key", wanted->object);
    err_input(err, "that is not, or no longer, among the Release's objects");
    AUTO_JSON json_t *root = listed ? deployed_read(deployed, listed, err) : NULL;
    if (!root || str_empty(wanted->child))
        return TAKE(root);
    AUTO_JSON json_t *owned = deployed_owned(deployed, root);
    err_input(err, "it is gone");
    return json_incref(find_below(owned, wanted->child));
}

static json_t *manifest_of(json_t *object, Redactor *secrets)
{
    json_object_del(object, "owned");
    json_object_del(object, "unread");
    json_object_del(json_at(object, "metadata"), "managedFields");
    json_object_del(json_at(object, "metadata.annotations"),
                    "kubectl.kubernetes.io/last-applied-configuration");
    if (object_is(object, "", "Secret"))
        redactor_empty_secret(secrets, object);
    AUTO_JSON json_t *masked = redactor_mask_tree(secrets, object);
    AUTO_BUF Buf text = {0};
    yaml_write(masked, &text);
    return json_pack("{ss}", "manifest", buf_text(&text));
}

static json_t *events_of(Kube *kube, const json_t *object, const Redactor *secrets, Err *err)
{
    AUTO_JSON json_t *found = kube_events_of(kube, object, err);
    if (!found)
        return NULL;
    json_t *events = json_array();
    size_t i;
    const json_t *event;
    json_array_foreach (found, i, event) {
        AUTO_FREE char *message = redactor_mask(secrets, json_text(event, "message"));
        const char *at = json_str(event, "series.lastObservedTime") ?: json_str(event, "lastTimestamp")
                         ?: json_str(event, "eventTime") ?: json_text(event, "metadata.creationTimestamp");
        json_array_append_new(
            events,
            json_pack("{sssssssIss}", "type", json_text(event, "type"), "reason",
                      json_text(event, "reason"), "message", message, "count",
                      (json_int_t)json_int(event, "series.count", json_int(event, "count", 1)),
                      "at", at));
    }
    return json_pack("{so}", "events", events);
}

static json_t *containers_of(const json_t *pod)
{
    static const char *const lists[] = {"spec.containers", "spec.initContainers"};
    json_t *names = json_array();
    size_t i;
    const json_t *container;
    for (size_t list = 0; list < COUNT(lists); list++)
        json_array_foreach (json_at(pod, lists[list]), i, container)
            json_array_append(names, json_at(container, "name"));
    return names;
}

static json_t *log_of(Kube *kube, const json_t *pod, const Inspection *wanted,
                      const Redactor *secrets)
{
    json_t *containers = containers_of(pod);
    const char *container =
        str_or(wanted->container, json_annotation(pod, "kubectl.kubernetes.io/default-container"));
    if (!json_has_text(containers, container))
        container = json_string_value(json_array_get(containers, 0));
    LogQuery query = {json_text(pod, "metadata.namespace"),
                      json_text(pod, "metadata.name"),
                      container,
                      wanted->previous,
                      MOST_LOG_LINES,
                      MOST_LOG_BYTES,
                      LOG_TIMEOUT};
    Err err;
    AUTO_FREE char *log = pod_read_log(kube, &query, &err);
    /* The limit may have cut a value in two, which no mask would fit. */
    if (log && strlen(log) >= MOST_LOG_BYTES)
        *(strrchr(log, '\n') ?: log) = '\0';
    AUTO_FREE char *masked = redactor_mask(secrets, log ?: err.text);
    str_make_printable(masked);
    return json_pack("{soss?ss}", "containers", containers, "container", container,
                     log ? "log" : "error", masked);
}

json_t *deployed_inspect(Deployed *deployed, const Inspection *wanted, Err *err)
{
    AUTO_JSON json_t *object = find_object(deployed, wanted, err);
    CLEANUP(redactor_free) Redactor secrets = {0};
    if (!object || !inventory_learn_secrets(deployed->inventory, &secrets, err))
        return NULL;
    const Target *target = deployed->target;
    bool is_pod = object_is(object, "", "Pod");
    /* Its last words are in its status too. */
    if (is_pod &&
        !pod_learn_secrets(target->remote ? target->kube : target->store, object, &secrets, err)) {
        err_wrap(err, "the Pod's Secrets cannot be read, and so not masked");
        return NULL;
    }
    if (str_eq(wanted->view, "events"))
        return events_of(target->kube, object, &secrets, err);
    if (is_pod && str_eq(wanted->view, "logs"))
        return log_of(target->kube, object, wanted, &secrets);
    return manifest_of(object, &secrets);
}
