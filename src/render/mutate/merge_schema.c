/* The patch strategies in the OpenAPI of Kubernetes 1.34, outside status.
 * tests/e2e/render/test_mutations.py holds them to the API server's. */
#include "render/mutate/patch.h"

#include "base/str.h"
#include "manifest/object.h"

#define MEMBERS(...) ((const MergeField[]){__VA_ARGS__, {0}})
#define MAPPING(field, inner)                                                                      \
    {                                                                                              \
        .name = (field), .members = (inner)                                                        \
    }
#define LIST_OF(field, by, inner)                                                                  \
    {                                                                                              \
        (field), (inner), MERGE_ITEMS, (by)                                                        \
    }
#define LIST(field, by) LIST_OF(field, by, NULL)
#define SET(field) LIST(field, NULL)

static const MergeField metadata[] = {SET("finalizers"), LIST("ownerReferences", "uid"), {0}};
#define METADATA MAPPING("metadata", metadata)
static const MergeField only_metadata[] = {METADATA, {0}};
#define WITH_SPEC(...) MEMBERS(METADATA, MAPPING("spec", MEMBERS(__VA_ARGS__)))

static const MergeField container[] = {
    LIST("env", "name"),
    LIST("ports", "containerPort"),
    LIST("volumeDevices", "devicePath"),
    LIST("volumeMounts", "mountPath"),
    {0},
};

static const MergeField volume[] = {
    MAPPING("ephemeral", MEMBERS(MAPPING("volumeClaimTemplate", only_metadata))),
    {0},
};

static const MergeField pod_spec[] = {
    LIST_OF("containers", "name", container),
    LIST_OF("ephemeralContainers", "name", container),
    LIST("hostAliases", "ip"),
    LIST("imagePullSecrets", "name"),
    LIST_OF("initContainers", "name", container),
    LIST("resourceClaims", "name"),
    LIST("schedulingGates", "name"),
    LIST("topologySpreadConstraints", "topologyKey"),
    LIST_OF("volumes", "name", volume),
    {0},
};

static const MergeField pod[] = {METADATA, MAPPING("spec", pod_spec), {0}};
static const MergeField with_template[] = {METADATA, MAPPING("template", pod), {0}};
static const MergeField workload[] = {
    METADATA, MAPPING("spec", MEMBERS(MAPPING("template", pod))), {0}};
static const MergeField webhooks[] = {
    METADATA, LIST_OF("webhooks", "name", MEMBERS(LIST("matchConditions", "name"))), {0}};

#define ADMISSION "admissionregistration.k8s.io"

static const struct {
    const char *group;
    MergeField kind;
} kinds[] = {
    {"", MAPPING("Node", WITH_SPEC(SET("podCIDRs")))},
    {"", MAPPING("Pod", pod)},
    {"", MAPPING("PodTemplate", with_template)},
    {"", MAPPING("ReplicationController", workload)},
    {"", MAPPING("Service", WITH_SPEC(LIST("ports", "port")))},
    {"", MAPPING("ServiceAccount", MEMBERS(METADATA, LIST("secrets", "name")))},
    {ADMISSION, MAPPING("MutatingWebhookConfiguration", webhooks)},
    {ADMISSION, MAPPING("ValidatingWebhookConfiguration", webhooks)},
    {ADMISSION, MAPPING("ValidatingAdmissionPolicy",
                        WITH_SPEC(LIST("matchConditions", "name"), LIST("variables", "name")))},
    {"apps", MAPPING("DaemonSet", workload)},
    {"apps", MAPPING("Deployment", workload)},
    {"apps", MAPPING("ReplicaSet", workload)},
    {"apps", MAPPING("StatefulSet", workload)},
    {"batch", MAPPING("CronJob", WITH_SPEC(MAPPING("jobTemplate", workload)))},
    {"batch", MAPPING("Job", workload)},
    {"policy",
     MAPPING("PodDisruptionBudget", WITH_SPEC({.name = "selector", .mode = MERGE_NEVER}))},
    {"resource.k8s.io", MAPPING("ResourceClaimTemplate", WITH_SPEC(METADATA))},
    {"storage.k8s.io", MAPPING("CSINode", WITH_SPEC(LIST("drivers", "name")))},
};

static const MergeField plain = {0};

const MergeField *merge_schema_of(const json_t *object)
{
    static const MergeField other_built_in = {.members = only_metadata};
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (object_is(object, kinds[i].group, kinds[i].kind.name))
            return &kinds[i].kind;
    return object_is_built_in(object) ? &other_built_in : &plain;
}

const MergeField *merge_schema_member(const MergeField *parent, const char *name)
{
    for (const MergeField *member = parent->members; member && member->name; member++)
        if (str_eq(member->name, name))
            return member;
    return &plain;
}
