/* Removing one Machine without a replacement. A MachineDeployment that shrinks picks the MachineSet
 * by itself, and may pick another Machine's. So it is paused while we shrink the right set. */
#include "io/loop.h"
#include "kube/delete.h"
#include "nodes/provider/capi.h"

/* On a MachineSet: the Machine for which we last lowered its replicas. */
#define ANNOTATION_SHRUNK_FOR "convoy.kumodo.io/shrunk-for"
#define PATIENCE (30 * SECOND)

static bool is_seen_paused(const json_t *deployment)
{
    const json_t *paused = json_condition(deployment, "Paused");
    return str_eq(json_str(paused, "status"), "True") &&
           json_int(paused, "observedGeneration", 0) >=
               json_int(deployment, "metadata.generation", 0);
}

static bool is_going(const json_t *machine)
{
    return !machine || json_is_being_deleted(machine);
}

static bool await(Capi *capi, const Resource *resource, const char *name,
                  bool (*holds)(const json_t *object), Err *err)
{
    for (Millis began = clock_steady();;) {
        AUTO_JSON json_t *object = NULL;
        if (!capi_get(capi, resource, name, &object, err))
            return false;
        if (holds(object))
            return true;
        Millis waited = clock_steady() - began;
        if (waited > PATIENCE)
            return err_set(err, "Cluster API's controller has not acted on %s %s", resource->kind,
                           name);
        if (!task_sleep(MAX(waited / 4, 20)))
            return err_cancelled(err);
    }
}

static bool shrink_set(Capi *capi, const CapiGroup *group, const json_t *machine, Err *err)
{
    const char *name = json_text(machine, "metadata.name");
    const json_t *set = json_find(group->sets, "metadata.name", capi_owner(machine, "MachineSet"));
    if (!set || is_going(machine) || str_eq(json_annotation(set, ANNOTATION_SHRUNK_FOR), name))
        return true;
    json_t *patch = json_pack("{s{sss{ss}}s{sI}}", "metadata", "resourceVersion",
                              json_text(set, "metadata.resourceVersion"), "annotations",
                              ANNOTATION_SHRUNK_FOR, name, "spec", "replicas",
                              (json_int_t)MAX(json_int(set, "spec.replicas", 0) - 1, 0));
    return capi_patch(capi, &capi_sets, json_text(set, "metadata.name"), patch, err);
}

static bool end_removal(Capi *capi, const CapiGroup *group, const char *machine, Err *err)
{
    AUTO_STRLIST StrList before = capi_replaced(group), after = {0};
    for (size_t i = 0; i < before.count; i++)
        if (!str_eq(before.items[i], machine))
            strlist_add(&after, before.items[i]);
    json_t *patch = capi_list_patch(group, &after, -1);
    json_t *annotations = json_at(patch, "metadata.annotations");
    json_object_set_new(annotations, ANNOTATION_REMOVING, json_null());
    if (str_eq(json_annotation(group->deployment, CAPI_PAUSED), CAPI_OURS))
        json_object_set_new(annotations, CAPI_PAUSED, json_null());
    return capi_patch(capi, &capi_deployments, json_text(group->deployment, "metadata.name"), patch,
                      err);
}

static bool read_existing(Capi *capi, const char *name, CapiGroup *out, Err *err)
{
    return capi_read(capi, name, out, err) &&
           (out->deployment || err_input(err, "there is no MachineDeployment %s", name));
}

bool capi_read_settled(Capi *capi, const char *name, CapiGroup *out, Err *err)
{
    if (!read_existing(capi, name, out, err))
        return false;
    AUTO_FREE char *removing = xstrdup(json_annotation(out->deployment, ANNOTATION_REMOVING));
    if (!removing)
        return true;
    AUTO_FREE char *machine = xstrndup(removing, strcspn(removing, " "));
    return await(capi, &capi_deployments, name, is_seen_paused, err) &&
           read_existing(capi, name, out, err) &&
           shrink_set(capi, out, json_find(out->machines, "metadata.name", machine), err) &&
           await(capi, &capi_machines, machine, is_going, err) &&
           read_existing(capi, name, out, err) &&
           (!str_eq(json_annotation(out->deployment, ANNOTATION_REMOVING), removing) ||
            end_removal(capi, out, machine, err)) &&
           read_existing(capi, name, out, err);
}

static bool begin_removal(Capi *capi, const CapiGroup *group, const json_t *machine, const char *id,
                          Err *err)
{
    const char *name = json_text(group->deployment, "metadata.name");
    if (json_annotation(group->deployment, CAPI_PAUSED))
        return err_set(err, "MachineDeployment %s is paused", name);
    /* Before the pause, so that the set's controller has long seen the mark when it chooses. */
    return capi_annotate(capi, machine, CAPI_DELETE_MACHINE, CAPI_OURS, err) &&
           capi_patch(capi, &capi_deployments, name,
                      json_pack("{s{sss{ssso}}}", "metadata", "resourceVersion",
                                json_text(group->deployment, "metadata.resourceVersion"),
                                "annotations", CAPI_PAUSED, CAPI_OURS, ANNOTATION_REMOVING,
                                json_sprintf("%s %s", json_text(machine, "metadata.name"), id)),
                      err);
}

/* *out is NULL if there is none. The Machine itself may be gone before its removal has ended. */
static bool find_deployment(Capi *capi, const json_t *machine, const char *id, char **out, Err *err)
{
    const char *set_name = capi_owner(machine, "MachineSet");
    AUTO_JSON json_t *set = NULL;
    if (*set_name && !capi_get(capi, &capi_sets, set_name, &set, err))
        return false;
    *out = xstrdup(str_or(capi_owner(set, "MachineDeployment"), NULL));
    if (*out)
        return true;
    AUTO_JSON json_t *all = capi_list(capi, &capi_deployments, NULL, err);
    *out = xstrdup(json_str(capi_find_remover(all, id), "metadata.name"));
    return all != NULL;
}

typedef struct {
    Capi *capi;
    const char *id;
} Retirement;

static bool try_retirement(void *context, Millis *pause UNUSED, Err *err)
{
    Capi *capi = ((Retirement *)context)->capi;
    const char *id = ((Retirement *)context)->id;
    AUTO_JSON json_t *machines = capi_list(capi, &capi_machines, NULL, err);
    const json_t *machine = capi_find_machine(machines, id);
    AUTO_FREE char *name = NULL;
    AUTO_CAPI_GROUP CapiGroup group = {0};
    if (!machines || !find_deployment(capi, machine, id, &name, err) ||
        (name && !capi_read_settled(capi, name, &group, err)))
        return false;
    if (!name)
        return is_going(machine) || err_input(err, "Machine %s is in no MachineDeployment",
                                              json_text(machine, "metadata.name"));
    machine = capi_find_machine(group.machines, id);
    if (is_going(machine))
        return true;
    AUTO_STRLIST StrList replaced = capi_replaced(&group);
    if (strlist_has(&replaced, json_text(machine, "metadata.name")))
        return begin_removal(capi, &group, machine, id, err) &&
               capi_read_settled(capi, name, &group, err);
    AUTO_FREE char *path =
        resource_path(&capi_machines, capi->namespace, json_text(machine, "metadata.name"));
    return kube_delete_exactly(capi->kube, path, json_text(machine, "metadata.uid"), err);
}

bool capi_retire(Cloud *cloud, const StrList *ids, Err *err)
{
    for (size_t i = 0; i < ids->count; i++)
        if (!capi_change((Capi *)cloud, try_retirement, &(Retirement){(Capi *)cloud, ids->items[i]},
                         err))
            return false;
    return true;
}
