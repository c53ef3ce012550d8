#include "nodes/target/observe.h"

#include "kube/list.h"
#include "kube/selector.h"
#include "nodes/cycle/decide.h"
#include "nodes/cycle/probe.h"
#include "nodes/request.h"
#include "nodes/skew.h"

static bool is_own(const json_t *request, const json_t *group)
{
    return json_annotation(request, ANNOTATION_TARGET_IMAGE) &&
           json_find(json_at(request, "metadata.ownerReferences"), "uid",
                     json_text(group, "metadata.uid"));
}

json_t *target_requests(const CycleHost *host, const json_t *group)
{
    json_t *own = json_array();
    INFORMER_EACH (host->requests, request)
        if (is_own(request, group))
            json_array_append(own, request);
    return own;
}

static bool is_under_way(const json_t *group)
{
    const json_t *ready = json_condition(group, "Ready");
    return json_at(group, "spec.target") &&
           (!str_eq(json_str(ready, "status"), "True") ||
            json_int(ready, "observedGeneration", 0) < json_int(group, "metadata.generation", 0));
}

Gate target_allowed(const CycleHost *host, const json_t *group)
{
    AUTO_JSON json_t *example = target_request(group, NULL, NULL, host->namespace);
    Gate gate = cycle_time_gate(host, example);
    if (gate.answer != GATE_GO)
        return gate;
    INFORMER_EACH (host->requests, request)
        if (!cycle_is_finished(request) && cycle_groups_overlap(request, group))
            return gate_wait(REASON_WAITING_FOR_REQUEST, NEVER,
                             "request %s comes first in the same group",
                             json_text(request, "metadata.name"));
    INFORMER_EACH (host->groups, other) {
        const char *name = json_text(other, "metadata.name");
        if (json_int(other, "spec.priority", 0) < json_int(group, "spec.priority", 0) &&
            is_under_way(other))
            return gate_wait(REASON_WAITING_FOR_REQUEST, NEVER,
                             "NodeGroup %s comes first, and has not reached its target", name);
    }
    return gate_go();
}

static bool keep_summary(void *nodes, json_t *node)
{
    json_object_set_new(nodes, json_text(node, "spec.providerID"), node_summary(node));
    return true;
}

/* Two would undo each other for ever. */
static bool check_rivals(const CycleHost *host, const json_t *group, Err *err)
{
    INFORMER_EACH (host->groups, other)
        if (json_at(other, "spec.target") && cycle_groups_overlap(other, group) &&
            !str_eq(json_str(other, "metadata.name"), json_str(group, "metadata.name")))
            return err_input(err, "NodeGroup %s has a target for the same group",
                             json_text(other, "metadata.name"));
    return true;
}

static bool check_spec(const CycleHost *host, const json_t *group, Err *err)
{
    AUTO_JSON json_t *example = target_request(group, NULL, NULL, host->namespace);
    if (json_bool(group, "spec.cycleSettings.inPlace", false) && !cloud_can_reimage(host->cloud))
        return err_input(err, "spec.cycleSettings.inPlace needs the HTTP provider");
    return cycle_request_check_form(example, err) && checks_validate(json_at(group, "spec"), err) &&
           check_rivals(host, group, err);
}

static bool check_change(const CycleHost *host, const json_t *target, const StrList *names,
                         const TargetObservation *seen, Err *err)
{
    const char *id;
    const json_t *node;
    json_object_foreach (seen->nodes, id, node)
        if (json_str(node, "managedBy"))
            return err_input(err, "node %s: %s", json_text(node, "name"),
                             json_text(node, "managedBy"));
    Gate gate = groups_allow_cycle(&seen->cloud);
    if (gate.answer != GATE_GO)
        return err_input(err, "%s", gate.message);
    AUTO_FREE char *server = cycle_server_version(host, err);
    if (!server)
        return false;
    if (!kubelet_check_skew(json_str(target, "kubernetesVersion"), server, err))
        return err_wrap(err, "spec.target.kubernetesVersion");
    if (!cloud_check_version(host->cloud, names, target, err))
        return err_wrap(err, "spec.target");
    for (size_t i = 0; i < seen->cloud.count; i++)
        if (!seen->cloud.items[i].version)
            return err_input(err, "the provider does not say which image group %s launches",
                             seen->cloud.items[i].name);
    return true;
}

static bool check_target(const CycleHost *host, const json_t *group, const StrList *names,
                         const TargetObservation *seen, Err *err)
{
    const json_t *target = json_at(group, "spec.target");
    for (size_t i = 0; i < names->count; i++)
        if (!cloud_find_group(&seen->cloud, names->items[i]))
            return err_input(err, "the cloud has no group named %s", names->items[i]);
    return check_spec(host, group, err) && (target_is_reached(&seen->cloud, target) ||
                                            check_change(host, target, names, seen, err));
}

bool target_observe(const CycleHost *host, const json_t *group, TargetObservation *out, Err *err)
{
    target_observation_free(out);
    out->nodes = json_object();
    AUTO_STRLIST StrList names = {0};
    cycle_cloud_groups(group, &names);
    AUTO_FREE char *labels = selector_to_text(cycle_selector(group));
    if (!cycle_spec_check(group, err) ||
        !cloud_describe(host->cloud, &names, DESCRIBE_VERSIONS, &out->cloud, err) ||
        !kube_list(host->kube, &(Collection){&resource_nodes, .labels = labels}, keep_summary,
                   out->nodes, NULL, err))
        return false;
    bool matters = json_at(group, "spec.target") && !json_is_being_deleted(group) &&
                   !json_bool(group, "status.upgrade.goingBack", false);
    if (!matters || check_target(host, group, &names, out, err))
        out->valid = gate_go();
    else if (err->kind == ERR_INPUT)
        out->valid = gate_stop(REASON_INVALID, "%s", err->text);
    else
        return false;
    return true;
}

void target_observation_free(TargetObservation *observation)
{
    cloud_groups_free(&observation->cloud);
    json_decref(TAKE(observation->nodes));
}
