#include "nodes/cordon.h"

#include "nodes/spec.h"

/* Also what the server makes of our User-Agent, so any writer of these patches counts. */
#define CORDON_MANAGER "convoy"
enum { CORDON_TRIES = 8 };

/* Whoever lifts our cordon and sets their own leaves the annotation behind, but takes the field. */
static bool is_cordoned_by_hand(const json_t *node)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (json_at(node, "metadata.managedFields"), i, entry)
        if (json_at(entry, "fieldsV1.f:spec.f:unschedulable") &&
            !str_eq(json_str(entry, "manager"), CORDON_MANAGER))
            return true;
    return false;
}

static bool is_cordoned(const json_t *node)
{
    return json_bool(node, "spec.unschedulable", false);
}

/* Gives whether owner is among the node's owners, and adds the rest to others. */
static bool find_owner(const json_t *node, const char *owner, Buf *others)
{
    AUTO_FREE char *owners = xstrdup(json_annotation(node, ANNOTATION_CORDONED_BY));
    bool found = false;
    for (char *rest = owners, *name; (name = strsep(&rest, ","));) {
        if (str_eq(name, owner))
            found = true;
        else if (*name)
            buf_addf(others, "%s%s", others->len ? "," : "", name);
    }
    return found;
}

bool cordon_has_owner(const char *owners, const char *owner)
{
    AUTO_FREE char *all = xasprintf(",%s,", str_or(owners, "")), *one = xasprintf(",%s,", owner);
    return str_contains(all, one);
}

static json_t *owners_patch(const json_t *node, const Buf *owners)
{
    return json_pack("{s:{s:s,s:{s:s?}}}", "metadata", "resourceVersion",
                     json_text(node, "metadata.resourceVersion"), "annotations",
                     ANNOTATION_CORDONED_BY, owners->len ? buf_text(owners) : NULL);
}

json_t *cordon_patch(const json_t *node, const char *owner)
{
    AUTO_BUF Buf owners = {0};
    if (is_cordoned(node) &&
        (find_owner(node, owner, &owners) || owners.len == 0 || is_cordoned_by_hand(node)))
        return NULL;
    buf_addf(&owners, "%s%s", owners.len ? "," : "", owner);
    json_t *patch = owners_patch(node, &owners);
    json_object_set_new(json_ensure(patch, "spec"), "unschedulable", json_true());
    return patch;
}

json_t *uncordon_patch(const json_t *node, const char *owner)
{
    AUTO_BUF Buf others = {0};
    if (!find_owner(node, owner, &others))
        return NULL;
    json_t *patch = owners_patch(node, &others);
    if (others.len == 0 && !is_cordoned_by_hand(node))
        json_object_set_new(json_ensure(patch, "spec"), "unschedulable", json_null());
    return patch;
}

static bool change(Kube *kube, const char *name, const char *owner,
                   json_t *(*patch_for)(const json_t *, const char *), Err *err)
{
    AUTO_FREE char *path = resource_path(&resource_nodes, NULL, name);
    AUTO_FREE char *write_path = xasprintf("%s?fieldManager=" CORDON_MANAGER, path);
    for (int tries = 1;; tries++) {
        AUTO_JSON json_t *node = NULL;
        if (!kube_get(kube, path, NULL, &node, err))
            return false;
        AUTO_JSON json_t *patch = node ? patch_for(node, owner) : NULL;
        KubeRequest request = {.method = "PATCH",
                               .path = write_path,
                               .body = patch,
                               .content_type = CONTENT_MERGE_PATCH};
        if (!patch || kube_do(kube, &request, err) || err->status == HTTP_NOT_FOUND)
            return true;
        if (err->status != HTTP_CONFLICT || tries == CORDON_TRIES)
            return false;
    }
}

bool node_cordon(Kube *kube, const char *node, const char *owner, Err *err)
{
    return change(kube, node, owner, cordon_patch, err) ||
           err_wrap(err, "cannot cordon node %s", node);
}

bool node_uncordon(Kube *kube, const char *node, const char *owner, Err *err)
{
    return change(kube, node, owner, uncordon_patch, err) ||
           err_wrap(err, "cannot uncordon node %s", node);
}
