#include "nodes/provider/capi_objects.h"
#include "nodes/provider/provider.h"
#include "nodes/yaml.h"

#define SET(name, owner, image)                                                                    \
    "{metadata: {name: " name ", ownerReferences: [{kind: MachineDeployment, name: " owner "}]}, " \
    "spec: {template: {spec: {infrastructureRef: {name: " image "}}}}},"
#define MACHINE(set, metadata, rest)                                                               \
    "{metadata: {name: m, ownerReferences: [{kind: MachineSet, name: " set "}], " metadata         \
    "}, " rest "}"
#define RUNNING "spec: {providerID: id}, status: {phase: Running}"
#define DELETING "deletionTimestamp: t, "

/* The MachineDeployment has 2 replicas. */
static const struct Case {
    const char *name, *metadata, *machine, *want;
} cases[] = {
    {"a member", "", MACHINE("new", "", RUNNING), "2 id serves"},
    {"of an older set", "", MACHINE("old", "", RUNNING), "2 id serves stale"},
    {"of another deployment", "", MACHINE("foreign", "", RUNNING), "2"},
    {"one without a providerID", "", MACHINE("new", "", ""), "2 machine://m"},
    {"one that is being replaced", "annotations: {" ANNOTATION_REPLACED ": m}",
     MACHINE("old", "", RUNNING), "1"},
    {"which someone has deleted", "annotations: {" ANNOTATION_REPLACED ": m}", "", "2"},
    {"or which we are removing",
     "annotations: {" ANNOTATION_REPLACED ": m, " ANNOTATION_REMOVING ": m id}", "", "1"},
    {"another's deletion shows", "", MACHINE("new", DELETING, RUNNING), "2 id"},
    {"ours does not", "",
     MACHINE("new", DELETING "annotations: {" CAPI_DELETE_MACHINE ": convoy}", RUNNING), "2"},
    {"our own pause", "annotations: {" CAPI_PAUSED ": convoy}", "", "2"},
    {"another's", "annotations: {" CAPI_PAUSED ": 'true'}", "", "2 refused"},
    {"one without a value", "annotations: {" CAPI_PAUSED ": ''}", "", "2 refused"},
    {"a ClusterClass", "labels: {topology.cluster.x-k8s.io/owned: ''}", "", "2 refused"},
};

static void check(void **state)
{
    const struct Case *row = *state;
    AUTO_FREE char *machines = xasprintf("[%s]", row->machine);
    AUTO_FREE char *deployment = xasprintf(
        "{metadata: {%s}, spec: {replicas: 2, template: {spec: {infrastructureRef: {name: two}}}}}",
        row->metadata);
    AUTO_CAPI_GROUP CapiGroup from = {
        from_yaml(deployment),
        from_yaml("[" SET("old", "g", "one") SET("new", "g", "two") SET("foreign", "h", "two") "]"),
        from_yaml(machines)};
    AUTO_CLOUD_GROUPS CloudGroups groups = {0};
    CloudGroup *group = cloud_add_group(&groups, "g");
    capi_read_group(&from, group);
    AUTO_BUF Buf got = {0};
    buf_addf(&got, "%d%s", (int)group->desired, group->obstacle ? " refused" : "");
    for (size_t i = 0; i < group->count; i++)
        buf_addf(&got, " %s%s%s", group->instances[i].provider_id,
                 cloud_in_service(&group->instances[i]) ? " serves" : "",
                 group->instances[i].out_of_date ? " stale" : "");
    assert_string_equal(got.data, row->want);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
