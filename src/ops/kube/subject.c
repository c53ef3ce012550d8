#include "ops/kube/subject.h"

#include "kube/reply.h"

char *subject_title(const char *namespace, const char *name)
{
    return xasprintf("%s%s%s", namespace, *namespace ? "/" : "", name);
}

static void explain_unserved(const Resource *resource, Err *err)
{
    err_set(err, "this cluster has no %s CRD; 'convoy install --crds-only' adds it",
            resource->kind);
}

json_t *subject_list(Kube *kube, const Collection *collection, Err *err)
{
    json_t *items = kube_list_some(kube, collection, SIZE_MAX, err);
    if (!items && status_is_unserved(err))
        explain_unserved(collection->resource, err);
    return items;
}

static void explain(const Subject *subject, Err *err)
{
    int status = err->status;
    const char *kind = subject->resource->kind;
    AUTO_FREE char *title = subject_title(subject->namespace, subject->name);
    if (status_is_unserved(err))
        explain_unserved(subject->resource, err);
    else if (err->status == HTTP_NOT_FOUND)
        err_set(err, "there is no %s %s%s%s", kind, subject->name,
                *subject->namespace ? " in namespace " : "", subject->namespace);
    else if (err->status)
        err_wrap(err, "%s %s", kind, title);
    err->status = status;
}

static json_t *call(Kube *kube, const Subject *subject, KubeRequest request, Err *err)
{
    AUTO_FREE char *path = resource_path(subject->resource, subject->namespace, subject->name);
    if (request.body) {
        path_add_query(&path, "fieldManager", "convoy-cli");
        /* An older CRD would drop a field that it lacks, and report success. */
        path_add_query(&path, "fieldValidation", "Strict");
    }
    request.path = path;
    json_t *object = kube_call(kube, &request, err);
    if (!object)
        explain(subject, err);
    return object;
}

json_t *subject_get(Kube *kube, const Subject *subject, Err *err)
{
    return call(kube, subject, (KubeRequest){0}, err);
}

json_t *subject_patch(Kube *kube, const Subject *subject, const json_t *patch, Err *err)
{
    const char *type = json_is_array(patch) ? CONTENT_JSON_PATCH : CONTENT_MERGE_PATCH;
    KubeRequest request = {"PATCH", .body = patch, .content_type = type};
    return call(kube, subject, request, err);
}
