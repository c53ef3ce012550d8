#include "nodes/target/decide.h"

#include "nodes/cordon.h"
#include "nodes/cycle/pass.h"
#include "nodes/progress.h"
#include "nodes/request.h"
#include "nodes/skew.h"
#include "nodes/spec.h"

#define EACH_MEMBER(cloud, group, member)                                                          \
    for (const CloudGroup *(group) = (cloud)->items; (group) < (cloud)->items + (cloud)->count;    \
         (group)++)                                                                                \
        for (const CloudInstance *(member) = (group)->instances;                                   \
             (member) < (group)->instances + (group)->count; (member)++)                           \
            if ((member)->stage <= MACHINE_IN_SERVICE)

/* The group's own requests, by what they mean now. Each may be NULL. */
typedef struct {
    const json_t *running;
    const json_t *failed, *succeeded;           /* toward the target */
    const json_t *failed_back, *succeeded_back; /* the latter two are the ones with fewest nodes */
    const json_t *outdated;                     /* for another target, and not deleted yet */
    bool found_unfit;                           /* one for the upgrade's target */
} Requests;

void target_step_free(TargetStep *step)
{
    json_decref(step->upgrade);
    strlist_free(&step->nodes);
}

static TargetStep report(Gate gate, const json_t *request)
{
    return (TargetStep){TARGET_REPORT, gate, .request = request};
}

static const char *name_of(const json_t *request)
{
    return json_text(request, "metadata.name");
}

static size_t nodes_named(const json_t *request)
{
    return json_array_size(json_at(request, "status.nodesToTerminate")
                               ?: json_at(request, "spec.nodeNames"));
}

static bool is_for(const json_t *request, const json_t *target)
{
    return str_eq(json_annotation(request, ANNOTATION_TARGET_IMAGE), json_str(target, "image")) &&
           str_eq(json_annotation(request, ANNOTATION_TARGET_KUBERNETES),
                  json_str(target, "kubernetesVersion"));
}

static void keep_smaller(const json_t **slot, const json_t *request)
{
    if (!*slot || nodes_named(request) < nodes_named(*slot))
        *slot = request;
}

static Requests sort_requests(const TargetFacts *facts)
{
    Requests found = {0};
    size_t i;
    const json_t *request;
    json_array_foreach (facts->requests, i, request) {
        const char *phase = json_str(request, "status.phase");
        bool failed = str_eq(phase, PHASE_FAILED) || str_eq(phase, PHASE_HEALING);
        bool back = cycle_is_rollback(request);
        AUTO_JSON json_t *state = cycle_state(request);
        if (!cycle_is_finished(request))
            found.running = request;
        if (json_is_being_deleted(request))
            continue;
        found.found_unfit |=
            !back && json_at(state, "unfit") && is_for(request, json_at(facts->upgrade, "target"));
        if (!back && !is_for(request, facts->target))
            found.outdated = facts->target ? request : NULL;
        else if (failed)
            *(back ? &found.failed_back : &found.failed) = request;
        else if (str_eq(phase, PHASE_SUCCESSFUL))
            keep_smaller(back ? &found.succeeded_back : &found.succeeded, request);
    }
    return found;
}

/* Whether every group launched that before the upgrade. */
static bool was_previous(const json_t *upgrade, const json_t *version)
{
    const char *group;
    const json_t *previous;
    json_object_foreach (json_at(upgrade, "previous"), group, previous)
        if (!cloud_version_fits(previous, version))
            return false;
    return true;
}

static Gate progress_of(const json_t *request, const char *doing, const json_t *target)
{
    static const char *const held[] = {REASON_PAUSED, REASON_WAITING_FOR_WINDOW};
    const char *reason = json_str(request, "status.gate.reason"), *detail = cycle_detail(request);
    Millis until = json_time(request, "status.gate.until");
    return gate_wait(STR_IN(reason, held) ? reason_find(reason)->name : REASON_CYCLING,
                     until ?: NEVER, "%s %s: request %s has replaced %lld of %zu nodes%s%s", doing,
                     json_text(target, "image"), name_of(request),
                     (long long)json_int(request, "status.numNodesCycled", 0), nodes_named(request),
                     *detail ? "; " : "", detail);
}

static Gate failure_of(const json_t *request, const char *doing)
{
    return gate_stop(REASON_CYCLE_FAILED, "%s %s: %s; to try again, delete request %s", doing,
                     json_annotation(request, ANNOTATION_TARGET_IMAGE),
                     json_text(request, "status.message"), name_of(request));
}

static const json_t *node_of(const TargetFacts *facts, const CloudInstance *member)
{
    return json_object_get(facts->nodes, member->provider_id);
}

/* It was reimaged, and has not come back well. Its provider's word for its image is not enough. */
static bool is_unproven(const TargetFacts *facts, const CloudInstance *member)
{
    return cordon_has_owner(json_str(node_of(facts, member), "cordonedBy"), CORDON_OF_REIMAGE);
}

static Gate await_node(const CloudInstance *member, bool has_node)
{
    return gate_wait(REASON_WAITING_FOR_GROUP, NEVER,
                     "machine %s is %s, and has %s node that the selector matches%s",
                     member->provider_id, member->state, has_node ? "a" : "no",
                     has_node ? "" : "; if it never joins, terminate it");
}

/* With a wrong selector, no cycle could follow a change at the provider. */
static Gate selector_gate(const TargetFacts *facts)
{
    EACH_MEMBER (facts->cloud, group, member)
        if (cloud_in_service(member) && !node_of(facts, member))
            return await_node(member, false);
    const char *id;
    const json_t *node;
    json_object_foreach ((json_t *)facts->nodes, id, node)
        if (json_bool(node, "ready", false) && !json_at(node, "detachedFrom") &&
            !cloud_find_instance(facts->cloud, id, NULL))
            return gate_wait(REASON_WAITING_FOR_GROUP, NEVER,
                             "the selector matches node %s, which is not in the group",
                             json_text(node, "name"));
    return gate_go();
}

/* Asks for the members that `is_due` picks, unless the last such request left as many. */
static TargetStep cycle_members(const TargetFacts *facts, const json_t *last,
                                bool (*is_due)(const TargetFacts *, const CloudGroup *,
                                               const CloudInstance *))
{
    AUTO_STRLIST StrList names = {0};
    EACH_MEMBER (facts->cloud, group, member) {
        if (!is_due(facts, group, member))
            continue;
        const char *name = json_str(node_of(facts, member), "name");
        if (!name || !cloud_in_service(member))
            return report(await_node(member, name), NULL);
        strlist_add(&names, name);
    }
    if (names.count == 0)
        return (TargetStep){.action = TARGET_STORE};
    if (last && names.count >= nodes_named(last))
        return report(gate_stop(REASON_CYCLE_FAILED,
                                "request %s did not help: node %s has the wrong image; fix the "
                                "provider, and delete that request",
                                name_of(last), names.items[0]),
                      last);
    TargetStep step = {TARGET_REQUEST, .nodes = names};
    names = (StrList){0};
    return step;
}

static const json_t *previous_of(const TargetFacts *facts, const CloudGroup *group)
{
    return json_object_get(json_at(facts->upgrade, "previous"), group->name);
}

static bool came_with_upgrade(const TargetFacts *facts, const CloudGroup *group,
                              const json_t *version)
{
    return previous_of(facts, group) && !cloud_version_fits(version, previous_of(facts, group)) &&
           cloud_version_fits(version, json_at(facts->upgrade, "target"));
}

static bool runs_upgrade(const TargetFacts *facts, const CloudGroup *group,
                         const CloudInstance *member)
{
    return came_with_upgrade(facts, group, member->version);
}

/* TARGET_REPORT once no group launches the upgrade's image. */
static TargetStep restore_provider(const TargetFacts *facts)
{
    if (!facts->cloud)
        return (TargetStep){.action = TARGET_OBSERVE};
    for (size_t i = 0; i < facts->cloud->count; i++) {
        const CloudGroup *group = &facts->cloud->items[i];
        if (came_with_upgrade(facts, group, group->version))
            return (TargetStep){TARGET_SET, .group = group->name,
                                .version = previous_of(facts, group)};
    }
    return report(gate_go(), NULL);
}

static TargetStep go_back(const TargetFacts *facts, const Requests *own)
{
    const json_t *left = json_at(facts->upgrade, "target");
    if (!cycle_is_rollback(own->running) && restore_provider(facts).action != TARGET_REPORT)
        return restore_provider(facts);
    if (own->outdated)
        return (TargetStep){TARGET_DELETE, .request = own->outdated};
    if (own->running == own->failed && own->failed)
        return report(gate_wait(REASON_HEALING, NEVER, "it is being undone"), own->running);
    if (own->running)
        return report(progress_of(own->running, "going back from", left), own->running);
    /* An autoscaler has started it on that image, and no request can name it. */
    EACH_MEMBER (facts->cloud, group, member)
        if (!facts->in_place && runs_upgrade(facts, group, member) && !node_of(facts, member))
            return (TargetStep){TARGET_RETIRE, await_node(member, false),
                                .machine = member->provider_id};
    TargetStep step = cycle_members(facts, own->succeeded_back, runs_upgrade);
    if (step.action == TARGET_REQUEST && own->failed_back) {
        target_step_free(&step);
        step = report(failure_of(own->failed_back, "cannot go back from"), own->failed_back);
    }
    /* A fix does not wait for a way back that is stuck. */
    bool has_fix = facts->target && !cloud_version_fits(facts->target, left) &&
                   !was_previous(facts->upgrade, facts->target);
    return step.action == TARGET_REPORT && has_fix ? (TargetStep){.action = TARGET_STORE} : step;
}

static bool lacks_target(const TargetFacts *facts, const CloudGroup *group UNUSED,
                         const CloudInstance *member)
{
    return !cloud_version_fits(member->version, facts->target) || is_unproven(facts, member);
}

void target_count(const CloudGroups *cloud, const json_t *target, int64_t *nodes, int64_t *updated)
{
    *nodes = *updated = 0;
    EACH_MEMBER (cloud, group, member) {
        ++*nodes;
        *updated += cloud_version_fits(member->version, target);
    }
}

static const CloudGroup *find_behind(const CloudGroups *cloud, const json_t *target)
{
    for (size_t i = 0; i < cloud->count; i++)
        if (!cloud_version_fits(cloud->items[i].version, target))
            return &cloud->items[i];
    return NULL;
}

bool target_is_reached(const CloudGroups *cloud, const json_t *target)
{
    int64_t nodes, updated;
    target_count(cloud, target, &nodes, &updated);
    return nodes == updated && !find_behind(cloud, target);
}

/* Most providers know only the image. */
static Gate check_kubelets(const TargetFacts *facts)
{
    const char *wanted = json_str(facts->target, "kubernetesVersion");
    EACH_MEMBER (facts->cloud, group, member) {
        const json_t *node = json_object_get(facts->nodes, member->provider_id);
        if (!kubelet_is_version(json_str(node, "kubelet"), wanted))
            return gate_stop(REASON_INVALID,
                             "spec.target.kubernetesVersion: node %s runs that image, and has "
                             "kubelet %s",
                             json_text(node, "name"), json_text(node, "kubelet"));
    }
    return gate_go();
}

/* Until an upgrade has ended well, what came before it is the last that is known to work. */
static TargetStep begin_upgrade(const TargetFacts *facts)
{
    size_t i;
    const json_t *request;
    json_array_foreach (facts->requests, i, request)
        if (!json_is_being_deleted(request))
            return (TargetStep){TARGET_DELETE, .request = request};
    json_t *previous = json_object();
    for (const CloudGroup *group = facts->cloud->items;
         group < facts->cloud->items + facts->cloud->count; group++)
        json_object_set(previous, group->name,
                        (json_t *)previous_of(facts, group) ?: group->version);
    return (TargetStep){TARGET_STORE, .upgrade = json_pack("{sOso}", "target", facts->target,
                                                           "previous", previous)};
}

static TargetStep turn_round(const json_t *upgrade)
{
    json_t *undone = json_copy((json_t *)upgrade);
    json_object_set_new(undone, "goingBack", json_true());
    return (TargetStep){TARGET_STORE, .upgrade = undone};
}

static TargetStep go_forward(const TargetFacts *facts, const Requests *own)
{
    /* A typing error must not end the request that watches over the image before it. */
    if (own->outdated && !facts->cloud)
        return (TargetStep){.action = TARGET_OBSERVE};
    if (own->outdated)
        return facts->valid.answer == GATE_GO
                   ? (TargetStep){TARGET_DELETE, .request = own->outdated}
                   : report(facts->valid, own->outdated);
    if (own->running)
        return report(progress_of(own->running, "moving to",
                                  facts->target ?: json_at(facts->upgrade, "target")),
                      own->running);
    if (!facts->target)
        return facts->upgrade ? (TargetStep){.action = TARGET_STORE} : report(gate_go(), NULL);
    if (own->failed)
        return report(gate_go(), own->failed);
    if (!facts->cloud)
        return (TargetStep){.action = TARGET_OBSERVE};
    if (facts->valid.answer != GATE_GO)
        return report(facts->valid, NULL);
    bool are_proven = true;
    EACH_MEMBER (facts->cloud, group, member) {
        if (is_unproven(facts, member) && runs_upgrade(facts, group, member))
            return turn_round(facts->upgrade);
        are_proven &= !is_unproven(facts, member);
    }
    if (are_proven && target_is_reached(facts->cloud, facts->target))
        return facts->upgrade ? (TargetStep){.action = TARGET_STORE}
                              : report(check_kubelets(facts), NULL);
    if (facts->allowed.answer != GATE_GO)
        return report(facts->allowed, NULL);
    if (!facts->upgrade && selector_gate(facts).answer != GATE_GO)
        return report(selector_gate(facts), NULL);
    if (!json_equal(json_at(facts->upgrade, "target"), facts->target))
        return begin_upgrade(facts);
    const CloudGroup *behind = find_behind(facts->cloud, facts->target);
    if (behind)
        return (TargetStep){TARGET_SET, .group = behind->name, .version = facts->target};
    return cycle_members(facts, own->succeeded, lacks_target);
}

TargetStep target_decide(const TargetFacts *facts)
{
    Requests own = sort_requests(facts);
    const json_t *upgrade = facts->upgrade;
    /* Nothing would be left to say that the image was never proved, or what came before it. */
    if (facts->deleting)
        return upgrade ? restore_provider(facts) : report(gate_go(), NULL);
    bool going_back = json_bool(upgrade, "goingBack", false);
    if (upgrade && !going_back && !was_previous(upgrade, json_at(upgrade, "target")) &&
        (own.found_unfit || (facts->target && was_previous(upgrade, facts->target))))
        return turn_round(upgrade);
    TargetStep step = going_back ? go_back(facts, &own) : go_forward(facts, &own);
    if (step.action != TARGET_REPORT || !own.failed)
        return step;
    Gate failure = failure_of(own.failed, "cannot move to");
    Gate back = going_back        ? step.gate
                : own.failed_back ? failure_of(own.failed_back, "cannot go back from")
                                  : gate_go();
    return report(back.answer == GATE_GO
                      ? failure
                      : gate_stop(failure.reason, "%s; %s", failure.message, back.message),
                  own.failed);
}

json_t *target_request(const json_t *group, const json_t *upgrade, const StrList *nodes,
                       const char *namespace)
{
    bool back = json_bool(upgrade, "goingBack", false);
    json_t *request = cycle_request_from_group(
        group, &(RequestOrigin){namespace, back ? "revert" : "target", true,
                                back ? "going back from a target" : "a new target", nodes});
    json_t *metadata = json_at(request, "metadata"), *spec = json_at(request, "spec");
    json_t *annotations = json_at(metadata, "annotations");
    json_set_text(annotations, ANNOTATION_TARGET_IMAGE, json_str(upgrade, "target.image"));
    json_set_text(annotations, ANNOTATION_TARGET_KUBERNETES,
                  json_str(upgrade, "target.kubernetesVersion"));
    json_set_text(annotations, ANNOTATION_ROLLBACK, back ? "true" : NULL);
    json_object_set_new(metadata, "ownerReferences",
                        json_pack("[{ssssssss}]", "apiVersion", CYCLE_API_VERSION, "kind",
                                  resource_node_groups.kind, "name",
                                  json_text(group, "metadata.name"), "uid",
                                  json_text(group, "metadata.uid")));
    json_object_set_new(json_ensure(spec, "validationOptions"), "skipMissingNamedNodes",
                        json_true());
    if (back)
        json_object_set_new(spec, "skipInitialHealthChecks", json_true());
    return request;
}
