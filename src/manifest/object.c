/* What an object's kind and annotations say about how to treat it. */
#include "manifest/object.h"

#include "base/str.h"

#include <ctype.h>
#include <strings.h>

#define ARGO_SYNC_OPTIONS "argocd.argoproj.io/sync-options"
#define FLUX_PREFIX "kustomize.toolkit.fluxcd.io/"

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

/* How many items of a comma-separated list equal word, in any case; NULL counts them all. */
static size_t count_items(const char *list, const char *word)
{
    size_t count = 0;
    while (list && *list) {
        list += strspn(list, ", \t\r\n");
        size_t span = strcspn(list, ","), len = span;
        while (len > 0 && isspace((unsigned char)list[len - 1]))
            len--;
        count += len > 0 && (!word || (strlen(word) == len && strncasecmp(list, word, len) == 0));
        list += span;
    }
    return count;
}

HookKind object_hook(const json_t *object)
{
    const char *argo = json_annotation(object, "argocd.argoproj.io/hook");
    if (count_items(argo, NULL))
        return count_items(argo, "Skip") ? HOOK_SKIP : HOOK_LIFECYCLE;
    const char *helm = json_annotation(object, "helm.sh/hook");
    size_t all = count_items(helm, NULL);
    size_t tests = count_items(helm, "test") + count_items(helm, "test-success") +
                   count_items(helm, "test-failure");
    return all == 0 ? HOOK_NONE : all == tests ? HOOK_SKIP : HOOK_LIFECYCLE;
}

/* Flux reads its switches from a label or an annotation. */
static bool flux_says(const json_t *object, const char *key, const char *value)
{
    return count_items(json_annotation(object, key), value) ||
           count_items(json_label(object, key), value);
}

KeepRule object_keep(const json_t *object)
{
    static const char *const protecting[] = {
        ANNOTATION_PREFIX "prune",
        "krane.shopify.io/prune",
        "kubernetes-deploy.shopify.io/prune",
    };
    /* "never" is the only value there is, so a misspelt one protects too. */
    for (size_t i = 0; i < COUNT(protecting); i++)
        if (json_object_get(json_at(object, "metadata.annotations"), protecting[i]))
            return KEEP_PROTECTED;
    const char *argo = json_annotation(object, ARGO_SYNC_OPTIONS);
    bool keep = count_items(json_annotation(object, "helm.sh/resource-policy"), "keep") ||
                count_items(argo, "Prune=false") || count_items(argo, "Prune=confirm") ||
                flux_says(object, FLUX_PREFIX "prune", "disabled");
    return keep ? KEEP_QUIETLY : KEEP_NO;
}

bool object_may_replace(const json_t *object)
{
    const char *own = json_annotation(object, ANNOTATION_REPLACE);
    if (own)
        return str_eq(own, "true");
    const char *argo = json_annotation(object, ARGO_SYNC_OPTIONS);
    return flux_says(object, FLUX_PREFIX "force", "enabled") ||
           (count_items(argo, "Replace=true") && count_items(argo, "Force=true"));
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
bool object_is_built_in(const json_t *object)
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
    AUTO_FREE char *group = api_version_group(json_text(object, "apiVersion"));
    for (size_t i = 0; i < COUNT(groups); i++)
        if (str_eq(group, groups[i]))
            return true;
    return false;
}
