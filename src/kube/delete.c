#include "kube/delete.h"

/* The precondition is not the only cause of a conflict. */
static bool has_another_uid(Kube *kube, const char *path, const char *uid)
{
    AUTO_JSON json_t *present = NULL;
    Err err;
    return kube_get(kube, path, ACCEPT_METADATA, &present, &err) &&
           !str_eq(json_str(present, "metadata.uid"), uid);
}

bool kube_delete_exactly(Kube *kube, const char *path, const char *uid, Err *err)
{
    AUTO_JSON json_t *options = json_pack("{s:{s:s}}", "preconditions", "uid", uid);
    KubeRequest request = {.method = "DELETE", .path = path, .body = options};
    return kube_do(kube, &request, err) || err->status == HTTP_NOT_FOUND ||
           (err->status == HTTP_CONFLICT && has_another_uid(kube, path, uid));
}
