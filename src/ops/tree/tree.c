#include "manifest/object.h"
#include "ops/status/summary.h"
#include "ops/tree/deployed.h"

enum { MOST_OPENED = 30, OPENED_AT_ONCE = 8 };

static json_t *health_of(const json_t *whole)
{
    AUTO_FREE char *group = api_version_group(json_text(whole, "apiVersion"));
    Verdict verdict = health_assess(group, json_text(whole, "kind"), whole);
    return health_summary(health_name(verdict.health), verdict.message);
}

static json_t *pod_detail(const json_t *pod)
{
    int64_t restarts = 0;
    size_t i;
    const json_t *container;
    json_array_foreach (json_at(pod, "status.containerStatuses"), i, container)
        restarts += json_int(container, "restartCount", 0);
    AUTO_BUF Buf words = {0};
    buf_adds(&words, json_is_being_deleted(pod) ? "Terminating" : json_text(pod, "status.phase"));
    if (json_str(pod, "spec.nodeName"))
        buf_addf(&words, " on %s", json_text(pod, "spec.nodeName"));
    if (restarts > 0)
        buf_addf(&words, ", %d restart%s", (int)restarts, str_plural((size_t)restarts));
    return json_string(buf_text(&words));
}

static void add_below(json_t *node, const json_t *whole, const json_t *owned)
{
    if (object_is(whole, "", "Pod"))
        json_object_set_new(node, "detail", pod_detail(whole));
    json_set_text(node, "unread", json_str(whole, "unread"));
    json_t *children = json_array();
    size_t i;
    const json_t *each;
    json_array_foreach (owned, i, each) {
        AUTO_FREE char *key = deployed_key(each);
        json_t *child = json_pack("{ssssssso}", "key", key, "kind", json_text(each, "kind"), "name",
                                  json_text(each, "metadata.name"), "health", health_of(each));
        add_below(child, each, json_at(each, "owned"));
        json_array_append_new(children, child);
    }
    json_object_set_new(node, "children", children);
}

typedef struct {
    Deployed *deployed;
    const json_t *nodes;
} Opening;

static bool open_node(void *context, size_t index, Err *err)
{
    const Opening *opening = context;
    json_t *node = json_array_get(opening->nodes, index);
    AUTO_JSON json_t *whole = deployed_read(opening->deployed, node, err);
    if (!whole) {
        /* A hook's object is often deleted when it has run. */
        if (err->status != HTTP_NOT_FOUND)
            json_set_text(node, "unread", err->text);
        return !task_cancelled();
    }
    if (!json_at(node, "health"))
        json_object_set_new(node, "health", health_of(whole));
    AUTO_JSON json_t *owned = deployed_owned(opening->deployed, whole);
    add_below(node, whole, owned);
    return true;
}

/* The chosen one first, and then those in trouble. */
static json_t *nodes_to_open(const json_t *nodes, const char *chosen)
{
    json_t *wanted = json_array(), *node;
    size_t i;
    for (int turn = 0; turn < 3; turn++) {
        json_array_foreach (nodes, i, node) {
            bool is_well = str_eq(json_str(node, "health.state"), "ready");
            if ((str_eq(json_str(node, "key"), chosen) ? 0 : 1 + is_well) != turn ||
                !(kind_may_own(json_text(node, "group"), json_text(node, "kind")) ||
                  str_eq(json_str(node, "kind"), "Pod")))
                continue;
            if (json_array_size(wanted) < MOST_OPENED)
                json_array_append(wanted, node);
            else
                json_object_set_new(node, "unopened", json_true());
        }
    }
    return wanted;
}

static json_t *nodes_of(const Deployed *deployed, Sync *sync)
{
    json_t *nodes = sync_objects(sync), *node;
    size_t i;
    json_array_foreach (nodes, i, node) {
        AUTO_FREE ObjectId *id = object_id_of_json(node);
        json_set_text(node, "key", id->key);
        if (json_at(node, "health"))
            json_object_set_new(
                node, "health",
                health_summary(json_text(node, "health"), json_text(node, "message")));
        json_object_del(node, "message");
    }
    json_array_foreach (deployed->objects, i, node)
        if (json_at(node, "hook") && !json_find(nodes, "key", json_text(node, "key")))
            json_array_append(nodes, node);
    return nodes;
}

static void find_troubles(const json_t *nodes, json_t *found)
{
    size_t i;
    json_t *node;
    json_array_foreach (nodes, i, node) {
        if (str_eq(json_str(node, "health.state"), "ready"))
            json_object_del(json_at(node, "health"), "message");
        else if (json_at(node, "health"))
            json_array_append(found, json_at(node, "health"));
        find_troubles(json_at(node, "children"), found);
    }
}

/* A status may quote a secret value. The stored render is read only where there are messages. */
static bool mask_troubles(const Deployed *deployed, const json_t *nodes, Err *err)
{
    AUTO_JSON json_t *troubles = json_array();
    CLEANUP(redactor_free) Redactor secrets = {0};
    find_troubles(nodes, troubles);
    if (json_array_size(troubles) > 0 &&
        !inventory_learn_secrets(deployed->inventory, &secrets, err))
        return false;
    size_t i;
    json_t *health;
    json_array_foreach (troubles, i, health)
        json_object_set_new(health, "message",
                            redactor_mask_tree(&secrets, json_at(health, "message")));
    return true;
}

json_t *deployed_tree(Deployed *deployed, const char *chosen, Err *err)
{
    if (!inventory_exists(deployed->inventory))
        return json_pack("{s[]s[]}", "objects", "hidden");
    Sync *sync = sync_new_observer(deployed->inventory, NULL);
    bool seen = sync_observe(sync, err);
    AUTO_JSON json_t *nodes = seen ? nodes_of(deployed, sync) : NULL;
    Verdict worst = seen ? sync_health(sync).worst : (Verdict){0};
    sync_free(sync);
    AUTO_JSON json_t *wanted = nodes_to_open(nodes, chosen);
    Opening opening = {deployed, wanted};
    if (!seen || !task_each(json_array_size(wanted), OPENED_AT_ONCE, open_node, &opening, err) ||
        !mask_troubles(deployed, nodes, err))
        return NULL;
    /* That all which can be seen is well says nothing of the rest. */
    bool is_known = worst.health != HEALTH_HEALTHY || json_array_size(deployed->hidden) == 0;
    return json_pack("{sOsOso*}", "objects", nodes, "hidden", deployed->hidden, "health",
                     is_known ? health_summary(health_name(worst.health), worst.message) : NULL);
}
