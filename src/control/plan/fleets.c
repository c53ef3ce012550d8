/* The Releases that a Fleet would make, edit and delete. */
#include "control/plan/proposal.h"

#include "api/names.h"
#include "control/fleet/fleet.h"

enum { DRY_RUNS_AT_ONCE = 16 };

/* Wherever a generator names one. */
static void reach_named(Proposal *proposal, const json_t *fleet, json_t *value)
{
    const json_t *ref = json_at(value, "source.gitRepository");
    AUTO_FREE char *key = ref ? reference_key(fleet, ref) : NULL;
    if (key)
        reach_source(proposal, source_find(proposal->controller, &git_source, key));
    const char *name;
    size_t i;
    json_t *member;
    json_object_foreach (value, name, member)
        reach_named(proposal, fleet, member);
    json_array_foreach (value, i, member)
        reach_named(proposal, fleet, member);
}

typedef struct {
    Proposal *proposal;
    Fleet *fleet;
    const json_t *object;
    const char *maker;
    Member **members;
} Expansion;

static bool try_member(void *context, size_t index, Err *err)
{
    const Expansion *expansion = context;
    const Member *member = expansion->members[index];
    Controller *controller = expansion->proposal->controller;
    const Release *existing = map_get(&controller->releases->objects, member->key);
    if (existing && fleet_of(existing) != expansion->fleet)
        return err_input(err, "Release %s exists, and is not this Fleet's", member->key);
    AUTO_JSON json_t *wanted = fleet_release_object(controller, expansion->object, member, err);
    if (!wanted)
        return false;
    AUTO_JSON json_t *stored =
        fleet_apply_release(controller->kube, expansion->object, wanted, true, err);
    /* Its namespace comes with the same commit. */
    if (!stored && (err->status == HTTP_NOT_FOUND || !*expansion->fleet->managed.uid)) {
        stored = json_incref(wanted);
        json_set_text(json_at(stored, "metadata"), "namespace",
                      json_text(expansion->object, "metadata.namespace"));
    }
    if (stored)
        proposal_put(expansion->proposal, controller->releases, stored, expansion->maker);
    return stored || err_wrap(err, "Release %s", member->key);
}

static Gate write_members(Expansion expansion)
{
    const FleetPlan *plan = &expansion.fleet->plan;
    AUTO_FREE Member **members = NULL;
    size_t count = 0;
    const char *invalid = NULL;
    for (size_t i = 0; i < plan->lineup_count; i++) {
        for (size_t k = 0; k < plan->lineups[i].member_count; k++) {
            Member *member = &plan->lineups[i].members[k];
            const Release *release = member_release(expansion.fleet, member);
            const Cluster *cluster =
                cluster_find(expansion.proposal->controller, member->cluster_key);
            invalid = invalid ?: member->error;
            if (!member->error && !cluster->managed.deleting &&
                !(release && digest_eq(&release->spec.fleet_spec, &member->spec)))
                *ARRAY_PUSH(members, count) = member;
        }
    }
    expansion.members = members;
    Err err;
    if (!task_each(count, DRY_RUNS_AT_ONCE, try_member, &expansion, &err))
        return gate_stop(err.status == HTTP_FORBIDDEN ? REASON_CLUSTER_ERROR : REASON_INVALID, "%s",
                         err.text);
    const Gate *fault = expansion.fleet->generated.fault;
    return fault ? *fault : invalid ? gate_stop(REASON_INVALID, "%s", invalid) : gate_go();
}

static Gate converge(Expansion expansion)
{
    Fleet *fleet = expansion.fleet;
    reach_named(expansion.proposal, expansion.object, json_at(expansion.object, "spec.generators"));
    Gate gate = fleet_replan(fleet, expansion.object);
    if (gate.answer == GATE_GO)
        gate = write_members(expansion);
    if (gate.answer != GATE_GO || fleet->paused)
        return gate;
    AUTO_FREE Managed **unwanted = NULL;
    size_t count;
    Digest removal;
    gate = fleet_find_unwanted(fleet, expansion.object, &unwanted, &count, &removal);
    for (size_t i = 0; gate.answer == GATE_GO && i < count; i++)
        proposal_delete(expansion.proposal, unwanted[i], expansion.maker);
    return gate;
}

void proposal_expand_fleet(Proposal *proposal, const char *key, const char *maker)
{
    Fleet *fleet = map_get(&proposal->controller->fleets->objects, key);
    if (fleet->managed.deleting)
        return;
    AUTO_JSON json_t *object = managed_object(&fleet->managed);
    Gate gate = converge((Expansion){proposal, fleet, object, .maker = maker});
    /* What it says already is not the commit's doing. */
    if (gate.answer != GATE_GO &&
        !str_eq(json_str(json_condition(object, "Ready"), "message"), gate.message))
        proposal_note_problem(proposal, &fleet->managed, &gate);
}
