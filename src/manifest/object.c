/* What an object's kind and annotations say about how to treat it. */
#include "manifest/object.h"

#include "manifest/annotation.h"

char *api_version_group(const char *api_version)
{
    const char *slash = strchr(api_version, '/');
    return xstrndup(api_version, slash ? (size_t)(slash - api_version) : 0);
}

const char *api_version_version(const char *api_version)
{
    const char *slash = strchr(api_version, '/');
    return slash ? slash + 1 : api_version;
}

static bool in_group(const json_t *object, const char *group)
{
    const char *api_version = json_text(object, "apiVersion");
    if (str_empty(group))
        return !strchr(api_version, '/');
    return str_starts(api_version, group) && api_version[strlen(group)] == '/';
}

bool object_is(const json_t *object, const char *group, const char *kind)
{
    return str_eq(json_str(object, "kind"), kind) && in_group(object, group);
}

HookKind object_hook(const json_t *object)
{
    const char *argo = json_annotation(object, "argocd.argoproj.io/hook");
    if (list_count(argo, NULL))
        return list_count(argo, "Skip") ? HOOK_SKIP : HOOK_LIFECYCLE;
    const char *helm = json_annotation(object, "helm.sh/hook");
    size_t all = list_count(helm, NULL);
    size_t tests = list_count(helm, "test") + list_count(helm, "test-success") +
                   list_count(helm, "test-failure");
    return all == 0 ? HOOK_NONE : all == tests ? HOOK_SKIP : HOOK_LIFECYCLE;
}

KeepRule object_keep(const json_t *object)
{
    if (object_has_mark(object, MARK_PROTECT))
        return KEEP_PROTECTED;
    if (object_has_mark(object, MARK_KEEP) || object_has_mark(object, MARK_IGNORE))
        return KEEP_QUIETLY;
    return object_has_mark(object, MARK_KEEP_ON_DELETE) ? KEEP_ON_DELETE : KEEP_NO;
}

bool object_may_replace(const json_t *object)
{
    return !object_has_mark(object, MARK_NO_REPLACE) &&
           (object_has_mark(object, MARK_REPLACE) || (object_has_mark(object, MARK_ARGO_REPLACE) &&
                                                      object_has_mark(object, MARK_ARGO_FORCE)));
}

Phase object_phase(const json_t *object)
{
    static const struct {
        const char *group, *kind;
        Phase phase;
    } phases[] = {
        {"", "Namespace", PHASE_FOUNDATION},
        {"apiextensions.k8s.io", "CustomResourceDefinition", PHASE_FOUNDATION},
        {"", "ConfigMap", PHASE_SUPPORT},
        {"", "LimitRange", PHASE_SUPPORT},
        {"", "PersistentVolume", PHASE_SUPPORT},
        {"", "PersistentVolumeClaim", PHASE_SUPPORT},
        {"", "ResourceQuota", PHASE_SUPPORT},
        {"", "Secret", PHASE_SUPPORT},
        {"", "Service", PHASE_SUPPORT},
        {"", "ServiceAccount", PHASE_SUPPORT},
        {"networking.k8s.io", "IngressClass", PHASE_SUPPORT},
        {"networking.k8s.io", "NetworkPolicy", PHASE_SUPPORT},
        {"node.k8s.io", "RuntimeClass", PHASE_SUPPORT},
        {"rbac.authorization.k8s.io", "ClusterRole", PHASE_SUPPORT},
        {"rbac.authorization.k8s.io", "Role", PHASE_SUPPORT},
        {"resource.k8s.io", "DeviceClass", PHASE_SUPPORT},
        {"resource.k8s.io", "ResourceClaim", PHASE_SUPPORT},
        {"resource.k8s.io", "ResourceClaimTemplate", PHASE_SUPPORT},
        {"scheduling.k8s.io", "PriorityClass", PHASE_SUPPORT},
        {"source.convoy.kumodo.io", "GitRepository", PHASE_SUPPORT},
        {"source.convoy.kumodo.io", "HelmRegistry", PHASE_SUPPORT},
        {"source.convoy.kumodo.io", "OCIRegistry", PHASE_SUPPORT},
        {"storage.k8s.io", "CSIDriver", PHASE_SUPPORT},
        {"storage.k8s.io", "StorageClass", PHASE_SUPPORT},
        {"storage.k8s.io", "VolumeAttributesClass", PHASE_SUPPORT},
        {"rbac.authorization.k8s.io", "ClusterRoleBinding", PHASE_BINDING},
        {"rbac.authorization.k8s.io", "RoleBinding", PHASE_BINDING},
        {"admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding", PHASE_INTERCEPT},
        {"admissionregistration.k8s.io", "MutatingWebhookConfiguration", PHASE_INTERCEPT},
        {"admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding", PHASE_INTERCEPT},
        {"admissionregistration.k8s.io", "ValidatingWebhookConfiguration", PHASE_INTERCEPT},
        {"apiregistration.k8s.io", "APIService", PHASE_INTERCEPT},
    };
    /* Kubernetes deletes a token whose account does not exist yet. */
    if (object_is(object, "", "Secret") &&
        str_eq(json_str(object, "type"), "kubernetes.io/service-account-token"))
        return PHASE_BINDING;
    const char *kind = json_text(object, "kind");
    for (size_t i = 0; i < COUNT(phases); i++)
        if (strcmp(kind, phases[i].kind) == 0 && in_group(object, phases[i].group))
            return phases[i].phase;
    return PHASE_WORKLOAD;
}

/* Not every *.k8s.io group: the Gateway API and volume snapshots are custom resources. */
bool group_is_built_in(const char *group)
{
    static const char *const groups[] = {
        "",
        "admissionregistration.k8s.io",
        "apiextensions.k8s.io",
        "apiregistration.k8s.io",
        "apps",
        "autoscaling",
        "batch",
        "certificates.k8s.io",
        "coordination.k8s.io",
        "discovery.k8s.io",
        "flowcontrol.apiserver.k8s.io",
        "networking.k8s.io",
        "node.k8s.io",
        "policy",
        "rbac.authorization.k8s.io",
        "resource.k8s.io",
        "scheduling.k8s.io",
        "storage.k8s.io",
    };
    return STR_IN(group, groups);
}

bool object_is_built_in(const json_t *object)
{
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    return group_is_built_in(group);
}
