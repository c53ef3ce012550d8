/* tests/e2e/cli/test_check.py holds this table to the API server's discovery. */
#include "manifest/scope.h"

#include "base/str.h"

static const struct {
    const char *group, *kind; /* NULL for the whole group */
} cluster_scoped[] = {
    {"", "ComponentStatus"},
    {"", "Namespace"},
    {"", "Node"},
    {"", "PersistentVolume"},
    {"admissionregistration.k8s.io", NULL},
    {"apiextensions.k8s.io", NULL},
    {"apiregistration.k8s.io", NULL},
    {"atlassian.com", "NodeGroup"},
    {"certificates.k8s.io", "CertificateSigningRequest"},
    {"certificates.k8s.io", "ClusterTrustBundle"},
    {"extensions.convoy.kumodo.io", "GlobalHealthRuleSet"},
    {"flowcontrol.apiserver.k8s.io", NULL},
    {"networking.k8s.io", "IPAddress"},
    {"networking.k8s.io", "IngressClass"},
    {"networking.k8s.io", "ServiceCIDR"},
    {"node.k8s.io", NULL},
    {"rbac.authorization.k8s.io", "ClusterRole"},
    {"rbac.authorization.k8s.io", "ClusterRoleBinding"},
    {"resource.k8s.io", "DeviceClass"},
    {"resource.k8s.io", "ResourceSlice"},
    {"scheduling.k8s.io", "PriorityClass"},
    {"storage.k8s.io", "CSIDriver"},
    {"storage.k8s.io", "CSINode"},
    {"storage.k8s.io", "StorageClass"},
    {"storage.k8s.io", "VolumeAttachment"},
    {"storage.k8s.io", "VolumeAttributesClass"},
};

bool kind_is_cluster_scoped(const char *group, const char *kind)
{
    for (size_t i = 0; i < COUNT(cluster_scoped); i++)
        if (str_eq(group, cluster_scoped[i].group) &&
            (!cluster_scoped[i].kind || str_eq(kind, cluster_scoped[i].kind)))
            return true;
    return false;
}
