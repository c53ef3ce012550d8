#include "kube/access.h"

#define REVIEW_TIMEOUT (5 * SECOND)

bool kube_may(Kube *kube, const Access *access, bool *allowed, Err *err)
{
    AUTO_JSON json_t *question = json_pack(
        "{sssss{s{ssssssss*ss*}}}", "apiVersion", "authorization.k8s.io/v1", "kind",
        "SelfSubjectAccessReview", "spec", "resourceAttributes", "verb", access->verb, "group",
        access->resource->group, "resource", access->resource->plural, "namespace",
        access->resource->namespaced ? access->namespace : NULL, "name", access->name);
    KubeRequest request = {.method = "POST",
                           .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                           .body = question,
                           .timeout = REVIEW_TIMEOUT,
                           .once = true};
    AUTO_JSON json_t *review = kube_call(kube, &request, err);
    *allowed = json_bool(review, "status.allowed", false);
    return review != NULL;
}
