/* A repository often installs the tool that deploys it. Only the workloads are told apart: the
 * accounts and role bindings beside them are what its apps act as. */
#include "manifest/object.h"
#include "render/nested/nested.h"

static const struct {
    const char *image;
    const char *owner; /* for a name that others use too: part of the path, or the label part-of */
    bool in_jobs;      /* which wait for the controllers */
} programs[] = {
    {"source-controller", "flux", false},
    {"source-watcher", "flux", false},
    {"kustomize-controller", "flux", false},
    {"helm-controller", "flux", false},
    {"notification-controller", "flux", false},
    {"image-reflector-controller", "flux", false},
    {"image-automation-controller", "flux", false},
    {"flux-operator", "", true},
    {"argocd", "", false},
    {"argo-cd", "", false},
    {"fleet", "rancher", false},
    {"fleet-agent", "rancher", false},
};

static bool is_old_tool(const json_t *object, const char *image, bool in_job)
{
    const char *slash = strrchr(image, '/'), *start = slash ? slash + 1 : image;
    start += str_starts(start, "fluxcd-") ? strlen("fluxcd-") : 0;
    AUTO_FREE char *name = xstrndup(start, strcspn(start, ":@"));
    for (size_t i = 0; i < COUNT(programs); i++)
        if (str_eq(name, programs[i].image))
            return (!in_job || programs[i].in_jobs) &&
                   (str_contains(image, programs[i].owner) ||
                    str_eq(json_label(object, "app.kubernetes.io/part-of"), programs[i].owner));
    return false;
}

bool runs_old_tool(const json_t *object)
{
    bool is_job = object_is(object, "batch", "Job");
    if (!is_job && !object_is(object, "apps", "Deployment") &&
        !object_is(object, "apps", "StatefulSet"))
        return false;
    size_t i;
    const json_t *container;
    json_array_foreach (json_at(object, "spec.template.spec.containers"), i, container)
        if (is_old_tool(object, json_text(container, "image"), is_job))
            return true;
    /* Argo CD's Dex runs a program that an init container copies. */
    return !is_job && str_ends(json_label(object, "app.kubernetes.io/name"), "argocd-dex-server");
}
