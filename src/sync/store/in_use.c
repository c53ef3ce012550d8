#include "sync/store/in_use.h"

#include "api/resource.h"
#include "sync/object/identity.h"

enum { PATCH_TRIES = 8 };

bool secret_is_in_use(const json_t *secret)
{
    return json_has_finalizer(secret, IN_USE) && json_label(secret, IN_USE);
}

void secret_mark_in_use(json_t *secret)
{
    json_set_text(json_ensure(secret, "metadata.labels"), IN_USE, "true");
    json_object_set_new(json_at(secret, "metadata"), "finalizers", json_pack("[s]", IN_USE));
}

static bool needs_patch(const json_t *secret, bool in_use)
{
    if (in_use)
        return secret && !secret_is_in_use(secret) && !json_is_being_deleted(secret);
    return json_has_finalizer(secret, IN_USE) || json_label(secret, IN_USE);
}

bool secret_set_in_use(Kube *kube, const json_t *secret, bool in_use, const char *release, Err *err)
{
    AUTO_FREE char *path = resource_path(&resource_secrets, json_text(secret, "metadata.namespace"),
                                         json_text(secret, "metadata.name"));
    AUTO_FREE char *patch_path = xstrdup(path);
    /* Not our own manager, as a Release may deploy that Secret. */
    path_add_query(&patch_path, "fieldManager", FIELD_MANAGER "-finalizer");
    AUTO_JSON json_t *known = json_incref((json_t *)secret);
    for (int tries = 1; needs_patch(known, in_use); tries++) {
        AUTO_JSON json_t *patch = json_pack(
            "{s:{s:s,s:o,s:{s:s?}}}", "metadata", "resourceVersion",
            json_text(known, "metadata.resourceVersion"), "finalizers",
            json_finalizers_with(known, IN_USE, in_use), "labels", IN_USE, in_use ? "true" : NULL);
        if (release)
            json_set_text(json_ensure(patch, "metadata.annotations"), ANNOTATION_RELEASE, release);
        KubeRequest request = {.method = "PATCH",
                               .path = patch_path,
                               .body = patch,
                               .content_type = CONTENT_MERGE_PATCH,
                               .accept = ACCEPT_METADATA};
        if (kube_do(kube, &request, err) || err->status == HTTP_NOT_FOUND)
            return true;
        json_decref(TAKE(known));
        if (err->status != HTTP_CONFLICT || tries == PATCH_TRIES ||
            !kube_get(kube, path, ACCEPT_METADATA, &known, err))
            return err_wrap(err, "cannot change the finalizers of Secret %s/%s",
                            json_text(secret, "metadata.namespace"),
                            json_text(secret, "metadata.name"));
    }
    return true;
}
