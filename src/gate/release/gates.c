/* The gates of gate_rows.h. */
#include "gate/release/decide.h"

#include "base/str.h"

/* Enough for the step that takes up what is deployed, after a restart. */
#define DECIDE_AGAIN_AFTER ((Millis)250)

static bool closed_by(Decision *out, const char *kind, const char *key, Gate gate)
{
    if (gate.answer != GATE_GO)
        *out = (Decision){gate, {kind, key}};
    return gate.answer != GATE_GO;
}

static bool closed(Decision *out, Gate gate)
{
    return closed_by(out, NULL, NULL, gate);
}

static bool is_automatic(const ReleaseFacts *facts)
{
    return json_bool(facts->spec, "syncPolicy.automatic", true);
}

bool hold_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    const char *message = json_str(facts->spec, "hold.message");
    return message && closed(out, gate_stop(REASON_NOT_TRANSLATED, "%s", message));
}

bool references_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    return facts->denied_by.key &&
           closed(out, gate_stop(REASON_NOT_ALLOWED,
                                 "%s: %s %s does not list namespace %s in spec.allowedNamespaces",
                                 facts->denied_field, facts->denied_by.kind, facts->denied_by.key,
                                 facts->namespace));
}

bool cluster_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    if (facts->cluster_missing)
        return closed_by(out, "Cluster", facts->cluster,
                         gate_wait(REASON_WAITING_FOR_CLUSTER, NEVER,
                                   "spec.clusterRef: Cluster %s does not exist", facts->cluster));
    return facts->cluster_trouble &&
           closed_by(out, "Cluster", facts->cluster,
                     gate_wait(REASON_WAITING_FOR_CLUSTER, NEVER, "waits for Cluster %s: %s",
                               facts->cluster, facts->cluster_trouble));
}

bool spec_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    return facts->invalid && closed(out, gate_stop(REASON_INVALID, "%s", facts->invalid));
}

bool deleting_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    return facts->deleting && !facts->is_removal &&
           closed(out, gate_wait(REASON_DELETING, NEVER, "it is being deleted"));
}

bool superseded_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    const Gate *newest = facts->newest;
    if (!newest)
        return false;
    /* A sync that has begun is not left half done until the next window, stage or fetch. */
    bool newest_is_near = is_automatic(facts) && newest->answer == GATE_WAIT &&
                          !reason_is_about(newest->reason, TOPIC_TIME) &&
                          !reason_is_about(newest->reason, TOPIC_STAGE) &&
                          !reason_has(newest->reason, NO_CONTENT);
    /* What it would prune may be back in a revision that cannot be fetched or rendered. */
    bool blind = facts->move == MOVE_PRUNE && !facts->newest_is_rendered;
    return (facts->move & MOVES_THAT_BEGIN || (!facts->rolled_back && (newest_is_near || blind))) &&
           closed(out,
                  gate_wait(REASON_SUPERSEDED, NEVER, "a newer revision has replaced this sync"));
}

bool manual_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    if (is_automatic(facts))
        return false;
    if (facts->move == MOVE_REPAIR)
        return closed(out, gate_wait(REASON_DRIFTED, NEVER, "`convoy release sync` corrects that"));
    return !facts->approved &&
           closed(out, gate_wait(REASON_WAITING_FOR_SYNC, NEVER,
                                 "revision %s waits for `convoy release sync`, as "
                                 "syncPolicy.automatic is false",
                                 str_or(facts->revision, "")));
}

/* The lowest wave is named, as the others wait for it too. */
bool lower_waves_gate(const ReleaseFacts *facts, Millis now, Decision *out)
{
    const Predecessor *named = NULL;
    for (size_t i = 0; i < facts->predecessor_count; i++) {
        const Predecessor *before = &facts->predecessors[i];
        if ((!named || before->wave < named->wave) &&
            closed_by(out, "Release", before->name,
                      cluster_wave_gate(&facts->wave, before, facts->waiting_since ?: now, now)))
            named = before;
    }
    return named;
}

bool higher_waves_gate(const ReleaseFacts *facts, Millis now, Decision *out)
{
    if (facts->successor_deleting)
        return closed_by(out, "Release", facts->successor,
                         gate_wait(REASON_WAITING_FOR_CLUSTER_WAVE, NEVER,
                                   "deletion waits for Release %s (cluster wave %d) to be deleted",
                                   facts->successor, facts->successor_wave));
    Millis until = facts->deleted_at + DELETED_TOGETHER;
    return facts->successor && now < until &&
           closed(out, gate_wait(REASON_DELETING, until,
                                 "deletion waits a moment, in case higher cluster waves go too"));
}

bool stage_gate(const ReleaseFacts *facts, Millis now, Decision *out)
{
    const FleetView *fleet = &facts->fleet;
    /* A Fleet whose deletion is held makes no plan, and its pause says more. */
    if (!fleet->key || (fleet->planned ? !fleet->rollout.stages : facts->paused_by.key != NULL))
        return false;
    /* Another try does not wait for earlier stages, which its own failure may be holding. */
    size_t stage = facts->tries_again ? 0 : fleet->stage;
    return closed_by(
        out, "Fleet", fleet->key,
        fleet->gone ? gate_wait(REASON_WAITING_FOR_STAGE, NEVER, "its Fleet %s is gone", fleet->key)
        : !fleet->planned ? gate_wait(REASON_WAITING_FOR_STAGE, NEVER,
                                      "Fleet %s has yet to say what this Release should be%s",
                                      fleet->key, fleet->has_problem ? "; its status says why" : "")
                          : rollout_gate(&fleet->rollout, stage, now, NULL));
}

bool pause_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    const ObjectRef *by = &facts->paused_by;
    return by->key &&
           closed_by(out, by->kind, by->key,
                     gate_wait(REASON_PAUSED, NEVER, "%s %s is paused until `convoy resume`%s%s",
                               by->kind, by->key, facts->pause_reason ? ": " : "",
                               str_or(facts->pause_reason, "")));
}

bool schedule_gate(const ReleaseFacts *facts, Millis now, Decision *out)
{
    /* That edit has woken another reconcile, which knows the new schedule. */
    if (facts->spec_is_stale)
        return closed(out, gate_wait(REASON_APPLYING, now, "its spec has just changed"));
    bool whole_sync = facts->move & (MOVES_THAT_BEGIN | MOVE_RETRY);
    return closed(out, window_gate(&facts->schedules, whole_sync ? facts->timeout : 0,
                                   facts->ignores_window && facts->move & MOVES_THAT_BEGIN, now));
}

bool handover_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    return facts->unrendered &&
           closed_by(
               out, "Release", facts->unrendered,
               gate_wait(
                   REASON_WAITING_FOR_RELEASES, NEVER,
                   "pruning waits for Release %s to render, in case an object has moved there%s",
                   facts->unrendered,
                   facts->unrendered_is_broken ? "; a commit broke its render" : ""));
}

bool early_render_gate(const ReleaseFacts *facts, Millis now, Decision *out)
{
    return facts->rendered_early &&
           closed(out,
                  gate_wait(REASON_APPLYING, now, "it is rendered again, as its turn has come"));
}

bool update_offer_gate(const ReleaseFacts *facts, Millis now, Decision *out)
{
    if (facts->update == UPDATE_UNCONFIRMED)
        return closed_by(out, "UpdateStream", facts->stream,
                         gate_wait(REASON_WAITING_FOR_STREAM, NEVER,
                                   "waits for UpdateStream %s to say that %s is still on offer",
                                   facts->stream, facts->update_to));
    return facts->update == UPDATE_WITHDRAWN &&
           closed(out, gate_wait(REASON_APPLYING, now + DECIDE_AGAIN_AFTER,
                                 "the update to %s is decided again", facts->update_to));
}

bool slot_gate(const ReleaseFacts *facts, Millis now UNUSED, Decision *out)
{
    const FleetView *fleet = &facts->fleet;
    return fleet->rollout.stages &&
           closed_by(out, "Fleet", fleet->key, rollout_slot_gate(&fleet->rollout, fleet->stage));
}
