#include "nodes/provider/capi_objects.h"

#include "nodes/provider/provider.h"

#define UNBORN_PREFIX "machine://"

void capi_group_free(CapiGroup *group)
{
    json_decref(group->deployment);
    json_decref(group->sets);
    json_decref(group->machines);
    *group = (CapiGroup){0};
}

json_t *capi_find_machine(const json_t *machines, const char *id)
{
    return str_starts(id, UNBORN_PREFIX)
               ? json_find(machines, "metadata.name", id + strlen(UNBORN_PREFIX))
               : json_find(machines, "spec.providerID", id);
}

json_t *capi_find_remover(const json_t *deployments, const char *id)
{
    size_t i;
    json_t *each;
    json_array_foreach (deployments, i, each) {
        const char *space = strchr(str_or(json_annotation(each, ANNOTATION_REMOVING), ""), ' ');
        if (space && str_eq(space + 1, id))
            return each;
    }
    return NULL;
}

const char *capi_owner(const json_t *object, const char *kind)
{
    return json_text(json_find(json_at(object, "metadata.ownerReferences"), "kind", kind), "name");
}

StrList capi_replaced(const CapiGroup *group)
{
    StrList names = {0};
    AUTO_FREE char *list = xstrdup(json_annotation(group->deployment, ANNOTATION_REPLACED));
    const char *removing = str_or(json_annotation(group->deployment, ANNOTATION_REMOVING), "");
    for (char *rest = list, *name; (name = strsep(&rest, ","));)
        if (json_find(group->machines, "metadata.name", name) ||
            (*name && str_starts(removing, name) && removing[strlen(name)] == ' '))
            strlist_add(&names, name);
    return names;
}

json_t *capi_list_patch(const CapiGroup *group, const StrList *replaced, int64_t more)
{
    AUTO_BUF Buf list = {0};
    for (size_t i = 0; i < replaced->count; i++)
        buf_addf(&list, "%s%s", i ? "," : "", replaced->items[i]);
    json_t *patch = json_pack("{s{sss{ss?}}}", "metadata", "resourceVersion",
                              json_text(group->deployment, "metadata.resourceVersion"),
                              "annotations", ANNOTATION_REPLACED, list.data);
    if (more)
        json_object_set_new(
            json_ensure(patch, "spec"), "replicas",
            json_integer(MAX(json_int(group->deployment, "spec.replicas", 0) + more, 0)));
    return patch;
}

/* Of a MachineDeployment or a MachineSet. */
static json_t *version_of(const json_t *object)
{
    return cloud_version_new(json_str(object, "spec.template.spec.infrastructureRef.name"),
                             json_str(object, "spec.template.spec.version"));
}

static char *find_difference(const json_t *deployment, const json_t *set)
{
    static const char *const fields[] = {"infrastructureRef.name", "version",
                                         "bootstrap.configRef.name", "bootstrap.dataSecretName",
                                         "failureDomain"};
    for (size_t i = 0; i < COUNT(fields); i++) {
        const char *wants = json_text(json_at(deployment, "spec.template.spec"), fields[i]);
        const char *has = json_text(json_at(set, "spec.template.spec"), fields[i]);
        if (!str_eq(wants, has))
            return xasprintf("the MachineDeployment's %s is %s, and the Machine has %s", fields[i],
                             str_or(wants, "not set"), str_or(has, "none"));
    }
    return NULL;
}

static const char *find_obstacle(const json_t *deployment)
{
    if (json_label(deployment, "topology.cluster.x-k8s.io/owned"))
        return "a ClusterClass manages it; change the Cluster's topology instead";
    const char *paused = json_annotation(deployment, CAPI_PAUSED);
    bool by_others =
        json_bool(deployment, "spec.paused", false) || (paused && !str_eq(paused, CAPI_OURS));
    return by_others ? "it is paused in Cluster API" : NULL;
}

static void read_machine(const CapiGroup *from, const json_t *machine, const json_t *set,
                         CloudGroup *group)
{
    const char *phase = str_or(json_str(machine, "status.phase"), "Pending");
    const char *id = json_str(machine, "spec.providerID");
    AUTO_FREE char *unborn = xasprintf(UNBORN_PREFIX "%s", json_text(machine, "metadata.name"));
    MachineStage stage = json_is_being_deleted(machine)               ? MACHINE_LEAVING
                         : !str_empty(id) && str_eq(phase, "Running") ? MACHINE_IN_SERVICE
                                                                      : MACHINE_STARTING;
    CloudInstance *member = cloud_add_instance(group, str_or(id, unborn), phase, stage, 1);
    member->can_withdraw = stage != MACHINE_LEAVING;
    member->version = version_of(set);
    member->out_of_date = find_difference(from->deployment, set);
}

void capi_read_group(const CapiGroup *from, CloudGroup *group)
{
    AUTO_STRLIST StrList replaced = capi_replaced(from);
    group->desired =
        MAX(json_int(from->deployment, "spec.replicas", 0) - (int64_t)replaced.count, 0);
    group->max_size = INT32_MAX;
    group->version = version_of(from->deployment);
    group->obstacle = xstrdup(find_obstacle(from->deployment));
    size_t i;
    const json_t *machine;
    json_array_foreach (from->machines, i, machine) {
        const json_t *set =
            json_find(from->sets, "metadata.name", capi_owner(machine, "MachineSet"));
        bool retired = json_is_being_deleted(machine) &&
                       str_eq(json_annotation(machine, CAPI_DELETE_MACHINE), CAPI_OURS);
        if (str_eq(capi_owner(set, "MachineDeployment"), group->name) && !retired &&
            !strlist_has(&replaced, json_text(machine, "metadata.name")))
            read_machine(from, machine, set, group);
    }
}
