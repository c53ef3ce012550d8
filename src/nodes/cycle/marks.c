#include "nodes/cycle/marks.h"

#include "kube/delete.h"
#include "nodes/spec.h"

enum { CONFLICT_TRIES = 8 };

json_t *mark_detached(const json_t *node, const char *group)
{
    if (json_has_finalizer(node, CYCLE_NODE_FINALIZER) &&
        str_eq(json_annotation(node, ANNOTATION_NODE_GROUP), group))
        return NULL;
    return json_pack("{s:{s:o,s:{s:s}}}", "metadata", "finalizers",
                     json_finalizers_with(node, CYCLE_NODE_FINALIZER, true), "annotations",
                     ANNOTATION_NODE_GROUP, group);
}

json_t *mark_terminating(const json_t *node, const char *request)
{
    if (str_eq(json_label(node, LABEL_TERMINATE), request))
        return NULL;
    return json_pack("{s:{s:{s:s}}}", "metadata", "labels", LABEL_TERMINATE, request);
}

json_t *mark_released(const json_t *node, const char *unused UNUSED)
{
    if (!json_has_finalizer(node, CYCLE_NODE_FINALIZER) && !json_label(node, LABEL_TERMINATE) &&
        !json_annotation(node, ANNOTATION_NODE_GROUP))
        return NULL;
    return json_pack("{s:{s:o,s:{s:n},s:{s:n}}}", "metadata", "finalizers",
                     json_finalizers_with(node, CYCLE_NODE_FINALIZER, false), "annotations",
                     ANNOTATION_NODE_GROUP, "labels", LABEL_TERMINATE);
}

static json_t *protection_patch(const char *value, const char *request)
{
    return json_pack("{s:{s:{s:s?,s:s?,s:s?}}}", "metadata", "annotations",
                     ANNOTATION_SCALE_DOWN_DISABLED, value, ANNOTATION_PROTECTION_MANAGED, value,
                     ANNOTATION_PROTECTED_BY, request);
}

json_t *mark_protected(const json_t *node, const char *request)
{
    return json_annotation(node, ANNOTATION_SCALE_DOWN_DISABLED)
               ? NULL
               : protection_patch("true", request);
}

json_t *mark_unprotected(const json_t *node, const char *request)
{
    const char *owner = json_annotation(node, ANNOTATION_PROTECTED_BY);
    if (!str_eq(json_annotation(node, ANNOTATION_PROTECTION_MANAGED), "true") ||
        (owner && request && !str_eq(owner, request)))
        return NULL;
    return protection_patch(NULL, NULL);
}

bool node_fetch(Kube *kube, const json_t *which, json_t **out, Err *err)
{
    const char *name = json_text(which, "name"), *machine = json_text(which, "providerId");
    *out = NULL;
    if (!*name)
        return true;
    AUTO_FREE char *path = resource_path(&resource_nodes, NULL, name);
    if (!kube_get(kube, path, NULL, out, err))
        return err_wrap(err, "cannot read node %s", name);
    if (*out && *machine && !str_eq(json_str(*out, "spec.providerID"), machine))
        json_decref(TAKE(*out));
    return true;
}

bool node_mark(Kube *kube, const json_t *which, NodePatchFn *patch, const char *argument,
               bool *changed, Err *err)
{
    const char *name = json_text(which, "name");
    AUTO_FREE char *path = resource_path(&resource_nodes, NULL, name);
    for (int tries = 0; tries < CONFLICT_TRIES; tries++) {
        AUTO_JSON json_t *node = NULL;
        if (!node_fetch(kube, which, &node, err))
            return false;
        AUTO_JSON json_t *body = node ? patch(node, argument) : NULL;
        if (!body)
            return true;
        json_set_text(json_at(body, "metadata"), "resourceVersion",
                      json_str(node, "metadata.resourceVersion"));
        KubeRequest request = {.method = "PATCH",
                               .path = path,
                               .body = body,
                               .content_type = CONTENT_MERGE_PATCH,
                               .accept = ACCEPT_METADATA};
        if (kube_do(kube, &request, err)) {
            if (changed)
                *changed = true;
            return true;
        }
        if (err->status != HTTP_CONFLICT && err->status != HTTP_NOT_FOUND)
            break;
    }
    return err_wrap(err, "cannot change node %s", name);
}

bool node_remove(Kube *kube, const json_t *which, Err *err)
{
    AUTO_JSON json_t *node = NULL;
    if (!node_fetch(kube, which, &node, err))
        return false;
    if (node && !json_is_being_deleted(node)) {
        AUTO_FREE char *path = resource_path(&resource_nodes, NULL, json_text(which, "name"));
        if (!kube_delete_exactly(kube, path, json_text(node, "metadata.uid"), err))
            return err_wrap(err, "cannot delete node %s", json_text(which, "name"));
    }
    return !node || node_mark(kube, which, mark_released, NULL, NULL, err);
}
