#include "sync/object/uses.h"

#include "base/str.h"
#include "kube/selector.h"

#define RBAC "rbac.authorization.k8s.io"

static const struct {
    const char *group, *kind;
    bool namespaced;
    UsedBy by;
} kinds[] = {
    {"", "ConfigMap", true, USED_BY_PODS},
    {"", "Secret", true, USED_BY_PODS},
    {"", "ServiceAccount", true, USED_BY_PODS},
    {"", "PersistentVolumeClaim", true, USED_BY_PODS},
    {"resource.k8s.io", "ResourceClaim", true, USED_BY_PODS},
    {"resource.k8s.io", "ResourceClaimTemplate", true, USED_BY_PODS},
    {"scheduling.k8s.io", "PriorityClass", false, USED_BY_PODS},
    {"node.k8s.io", "RuntimeClass", false, USED_BY_PODS},
    {"", "PersistentVolume", false, USED_BY_CLAIMS},
    {"storage.k8s.io", "StorageClass", false, USED_BY_CLAIMS},
    {"storage.k8s.io", "VolumeAttributesClass", false, USED_BY_CLAIMS},
    {RBAC, "RoleBinding", true, USED_AS_BINDING},
    {RBAC, "ClusterRoleBinding", false, USED_AS_BINDING},
    {RBAC, "Role", true, USED_AS_ROLE},
    {RBAC, "ClusterRole", false, USED_AS_ROLE},
};

UsedBy kind_used_by(const ObjectId *id)
{
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (object_id_is(id, kinds[i].group, kinds[i].kind))
            return kinds[i].by;
    return USED_BY_NONE;
}

typedef struct {
    const char *namespace;
    UseFn *each;
    void *context;
} Visit;

/* holder has the name in that field, and may say that it is optional. */
static void use(const Visit *visit, const char *kind, const json_t *holder, const char *field)
{
    const char *name = json_str(holder, field);
    for (size_t i = 0; i < COUNT(kinds) && !str_empty(name); i++) {
        if (!str_eq(kinds[i].kind, kind))
            continue;
        AUTO_FREE ObjectId *id =
            object_id_new(kinds[i].group, kind, kinds[i].namespaced ? visit->namespace : "", name);
        visit->each(visit->context, id, json_bool(holder, "optional", false));
    }
}

static void volume_uses(const Visit *visit, json_t *volume)
{
    use(visit, "ConfigMap", json_at(volume, "configMap"), "name");
    use(visit, "PersistentVolumeClaim", volume, "persistentVolumeClaim.claimName");
    use(visit, "Secret", volume, "csi.nodePublishSecretRef.name");
    const char *type;
    json_t *source;
    /* Beside `secret`, many storage drivers name one. */
    json_object_foreach (volume, type, source) {
        use(visit, "Secret", source, "secretName");
        use(visit, "Secret", source, "secretRef.name");
    }
    size_t i;
    json_array_foreach (json_at(volume, "projected.sources"), i, source) {
        use(visit, "ConfigMap", json_at(source, "configMap"), "name");
        use(visit, "Secret", json_at(source, "secret"), "name");
    }
}

static void container_uses(const Visit *visit, const json_t *container)
{
    size_t i;
    const json_t *source;
    json_array_foreach (json_at(container, "env"), i, source) {
        use(visit, "ConfigMap", json_at(source, "valueFrom.configMapKeyRef"), "name");
        use(visit, "Secret", json_at(source, "valueFrom.secretKeyRef"), "name");
    }
    json_array_foreach (json_at(container, "envFrom"), i, source) {
        use(visit, "ConfigMap", json_at(source, "configMapRef"), "name");
        use(visit, "Secret", json_at(source, "secretRef"), "name");
    }
}

static void pod_spec_uses(const Visit *visit, const json_t *spec)
{
    static const char *const lists[] = {"containers", "initContainers", "ephemeralContainers"};
    size_t i;
    json_t *element;
    json_array_foreach (json_at(spec, "volumes"), i, element)
        volume_uses(visit, element);
    for (size_t list = 0; list < COUNT(lists); list++)
        json_array_foreach (json_at(spec, lists[list]), i, element)
            container_uses(visit, element);
    json_array_foreach (json_at(spec, "imagePullSecrets"), i, element)
        use(visit, "Secret", element, "name");
    json_array_foreach (json_at(spec, "resourceClaims"), i, element) {
        use(visit, "ResourceClaim", element, "resourceClaimName");
        use(visit, "ResourceClaimTemplate", element, "resourceClaimTemplateName");
    }
    use(visit, "ServiceAccount", spec, "serviceAccountName");
    use(visit, "PriorityClass", spec, "priorityClassName");
    use(visit, "RuntimeClass", spec, "runtimeClassName");
}

static bool condition_is_true(const json_t *object, const char *type)
{
    return str_eq(json_str(json_condition(object, type), "status"), "True");
}

static bool makes_pods(const char *kind, const json_t *object)
{
    if (json_is_being_deleted(object))
        return false;
    return str_eq(kind, "Job")
               ? !condition_is_true(object, "Complete") && !condition_is_true(object, "Failed")
               : json_int(object, "spec.replicas", 1) > 0;
}

void object_uses(const char *kind, const json_t *object, UseFn *each, void *context)
{
    const Visit visit = {json_text(object, "metadata.namespace"), each, context};
    const json_t *spec = json_at(object, "spec");
    const char *phase = json_str(object, "status.phase");
    if (str_eq(kind, "PersistentVolumeClaim")) {
        use(&visit, "PersistentVolume", spec, "volumeName");
        use(&visit, "StorageClass", spec, "storageClassName");
        use(&visit, "VolumeAttributesClass", spec, "volumeAttributesClassName");
    } else if (str_eq(kind, "Pod")) {
        if (!str_eq(phase, "Succeeded") && !str_eq(phase, "Failed"))
            pod_spec_uses(&visit, spec);
    } else if (makes_pods(kind, object)) {
        pod_spec_uses(&visit, json_at(spec, "template.spec"));
    }
}

void binding_accounts(const json_t *binding, UseFn *each, void *context)
{
    size_t i;
    const json_t *subject;
    json_array_foreach (json_at(binding, "subjects"), i, subject) {
        const Visit visit = {
            str_or(json_str(subject, "namespace"), json_text(binding, "metadata.namespace")), each,
            context};
        if (str_eq(json_str(subject, "kind"), "ServiceAccount"))
            use(&visit, "ServiceAccount", subject, "name");
    }
}

bool binding_grants(const json_t *binding, const ObjectId *role)
{
    return str_eq(json_str(binding, "roleRef.kind"), role->kind) &&
           str_eq(json_str(binding, "roleRef.name"), role->name) &&
           (!*role->namespace || str_eq(json_str(binding, "metadata.namespace"), role->namespace));
}

static void use_service(const json_t *ref, UseFn *each, void *context)
{
    if (!json_str(ref, "name"))
        return;
    AUTO_FREE ObjectId *id =
        object_id_new("", "Service", json_text(ref, "namespace"), json_text(ref, "name"));
    each(context, id, false);
}

void backend_services(const json_t *object, UseFn *each, void *context)
{
    use_service(json_at(object, "spec.service"), each, context);
    size_t i;
    const json_t *webhook;
    json_array_foreach (json_at(object, "webhooks"), i, webhook)
        use_service(json_at(webhook, "clientConfig.service"), each, context);
}

bool workload_is_rolling_out(const json_t *workload)
{
    const json_t *status = json_at(workload, "status");
    int64_t observed = json_int(status, "observedGeneration", 0);
    return (observed && observed < json_int(workload, "metadata.generation", 0)) ||
           json_int(status, "replicas", 0) > json_int(status, "updatedReplicas", 0) ||
           json_int(status, "currentNumberScheduled", 0) >
               json_int(status, "updatedNumberScheduled", 0);
}

bool stateful_set_adopts(const json_t *successor, const json_t *old)
{
    size_t i;
    const json_t *claim;
    /* The controller would try for ever to add the new volume to the running Pods. */
    json_array_foreach (json_at(successor, "spec.volumeClaimTemplates"), i, claim)
        if (!json_find(json_at(old, "spec.volumeClaimTemplates"), "metadata.name",
                       json_text(claim, "metadata.name")))
            return false;
    const json_t *selector = json_at(successor, "spec.selector");
    if (json_equal(selector, json_at(old, "spec.selector")))
        return true;
    /* During a rollout, some Pods may lack labels that the template has. */
    return selector_matches(selector, json_at(old, "spec.template.metadata.labels")) &&
           (!workload_is_rolling_out(old) ||
            selector_matches(selector, json_at(old, "spec.selector.matchLabels")));
}

bool volume_holds_data(const ObjectId *id, const json_t *object)
{
    if (object_id_is(id, "", "PersistentVolumeClaim"))
        return !str_empty(json_str(object, "spec.volumeName"));
    return object_id_is(id, "", "PersistentVolume") &&
           (str_eq(json_str(object, "status.phase"), "Bound") ||
            !str_eq(json_str(object, "spec.persistentVolumeReclaimPolicy"), "Retain"));
}
