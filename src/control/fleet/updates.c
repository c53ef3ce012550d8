/* Stages for Releases that walk an update graph. Each is offered a version at its own time, so a
 * healthy earlier stage is not enough: it has to have had that version. Nothing here waits. */
#include "control/fleet/fleet.h"
#include "graph/update.h"

typedef struct {
    Release *behind, *failed;
    size_t arrived;
} StageTally;

static Gate waits_for(Release *release, Release *other, const Release **awaited, Gate gate)
{
    summary_follow(other, release);
    *awaited = other;
    return gate;
}

Gate fleet_version_gate(Release *release, const char *version, bool has_failures,
                        const Release **awaited)
{
    *awaited = NULL;
    const Fleet *fleet = fleet_of(release);
    const Member *own = member_of(release);
    if (!own && release->spec.fleet_key)
        return gate_wait(REASON_WAITING_FOR_STAGE, NEVER, "waits for Fleet %s to give it a stage",
                         release->spec.fleet_key);
    if (!own || (own->stage == 0 && (!has_failures || fleet->plan.max_failures == SIZE_MAX)))
        return gate_go();
    const Lineup *lineup = own->lineup;
    AUTO_FREE StageTally *tallies = xcalloc(fleet->plan.stage_count, sizeof *tallies);
    size_t failures = 0;
    Release *failed = NULL;
    for (size_t i = 0; i < lineup->member_count; i++) {
        const Member *member = &lineup->members[i];
        if (member == own || (member->stage >= own->stage && !has_failures))
            continue;
        Release *other = member_release(fleet, member);
        if (!other)
            continue;
        const Walk *walk = &other->updates.stream.published;
        StageTally *tally = &tallies[member->stage];
        if (strlist_has(&walk->failed, version)) {
            failures++;
            failed = tally->failed = other;
        } else if (walk->version && graph_version_compare(walk->version, version) >= 0) {
            tally->arrived++;
        } else if (!tally->behind && member_state(fleet, member) != MEMBER_SKIPPED) {
            tally->behind = other;
        }
    }
    if (failures > fleet->plan.max_failures)
        return waits_for(release, failed, awaited,
                         gate_stop(REASON_ROLLOUT_HALTED,
                                   "%zu cluster%s failed on %s, and the maxFailures of Fleet %s "
                                   "allows %zu",
                                   failures, str_plural(failures), version, fleet->managed.key,
                                   fleet->plan.max_failures));
    for (size_t i = 0; i < own->stage; i++) {
        Release *other = tallies[i].behind ?: tallies[i].arrived ? NULL : tallies[i].failed;
        if (other)
            return waits_for(release, other, awaited,
                             gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                                       "waits for stage %s of Fleet %s to take %s",
                                       lineup->stages[i].name, fleet->managed.key, version));
    }
    return gate_go();
}
