#include "gate/release/state.h"

#include "base/str.h"

static MemberState member_state_named(const char *name)
{
    for (MemberState state = 0; state < MEMBER_STATES; state++)
        if (str_eq(name, member_state_name(state)))
            return state;
    return MEMBER_UNKNOWN;
}

static Millis time_at(const json_t *object, const char *path)
{
    Millis time;
    return time_parse(json_text(object, path), &time) ? time : 0;
}

/* For a status that has no `rollout`, as none had in the first release. */
static void read_conditions(ReleaseState *state, const json_t *release)
{
    const json_t *healthy = json_condition(release, "Healthy");
    if (str_eq(json_str(healthy, "status"), "True"))
        state->membership =
            (Membership){MEMBER_HEALTHY, time_at(healthy, "lastTransitionTime") + SECOND, 0, 0};
    else if (reason_find(json_str(healthy, "reason"))->severity == SEVERITY_FAILURE)
        state->candidate.verdict = MEMBER_FAILED;
}

/* The first release showed the approval of a manual sync only by the gate that it then waited at.
 */
static char *read_approval(const json_t *release)
{
    const char *reason = json_str(json_condition(release, "Applied"), "reason");
    bool waited = reason_is_about(reason, TOPIC_STAGE) || reason_is_about(reason, TOPIC_TIME) ||
                  str_eq(reason, REASON_WAITING_FOR_CLUSTER_WAVE) ||
                  str_eq(reason, REASON_WAITING_FOR_STREAM);
    bool approved = waited && !json_condition(release, "Reconciling") &&
                    !json_condition(release, "Stalled") &&
                    !json_bool(release, "spec.syncPolicy.automatic", true) &&
                    !json_at(release, "status.heldRollbackAt") &&
                    json_equal(json_at(release, "status.observedGeneration"),
                               json_at(release, "metadata.generation"));
    return approved ? xstrdup(json_str(release, "status.revision")) : NULL;
}

void release_state_read(ReleaseState *state, const json_t *release)
{
    const json_t *status = json_at(release, "status");
    const json_t *candidate = json_at(status, "candidate"), *rollout = json_at(status, "rollout");
    release_state_clear(state);
    *state = (ReleaseState){
        .sync_request = xstrdup(json_str(status, "lastHandledSyncAt")),
        .rollback_request = xstrdup(json_str(status, "lastHandledRollbackAt")),
        .sync_pending = json_bool(status, "syncPending", false),
        .approved_revision = read_approval(release),
        .broken_by = xstrdup(json_str(status, "brokenBy")),
        .candidate = {.inputs = digest_parse(json_str(candidate, "inputs")),
                      .render = digest_parse(json_str(candidate, "render")),
                      .chart = digest_parse(json_str(candidate, "chart")),
                      .approved = json_bool(candidate, "approved", false),
                      .waiting_since = json_int(candidate, "waitingSince", 0),
                      .admitted = json_bool(candidate, "admitted", false),
                      .verdict = member_state_named(json_str(candidate, "verdict")),
                      .content = {json_at(candidate, "content") != NULL,
                                  digest_parse(json_str(candidate, "content.objects")),
                                  digest_parse(json_str(candidate, "content.chart"))}},
        .membership = {member_state_named(json_str(rollout, "state")),
                       json_int(rollout, "healthySince", 0), json_int(rollout, "soakedAt", 0),
                       (uint32_t)json_int(rollout, "sync", 0)}};
    if (!rollout && json_at(release, "metadata.ownerReferences"))
        read_conditions(state, release);
}

static json_t *flag(bool value)
{
    return value ? json_true() : NULL;
}

static json_t *number(int64_t value)
{
    return value ? json_integer(value) : NULL;
}

void release_state_write(const ReleaseState *state, json_t *status)
{
    const Candidate *candidate = &state->candidate;
    const Membership *membership = &state->membership;
    json_set_text(status, "lastHandledSyncAt", state->sync_request);
    json_set_text(status, "lastHandledRollbackAt", state->rollback_request);
    json_set_text(status, "brokenBy", state->broken_by);
    if (state->sync_pending)
        json_object_set_new(status, "syncPending", json_true());
    if (membership->state)
        json_object_set_new(
            status, "rollout",
            json_pack("{s:s,s:o*,s:o*,s:o*}", "state", member_state_name(membership->state),
                      "healthySince", number(membership->healthy_since), "soakedAt",
                      number(membership->soaked_at), "sync", number(membership->sync)));
    if (!candidate->approved && !candidate->waiting_since && !candidate->verdict)
        return;
    const Fingerprint *content = &candidate->content;
    json_object_set_new(
        status, "candidate",
        json_pack("{s:s,s:s,s:s*,s:o*,s:o*,s:s*,s:o*,s:o*}", "inputs", candidate->inputs.hex,
                  "render", candidate->render.hex, "chart", str_or(candidate->chart.hex, NULL),
                  "approved", flag(candidate->approved), "waitingSince",
                  number(candidate->waiting_since), "verdict",
                  candidate->verdict ? member_state_name(candidate->verdict) : NULL, "content",
                  content->known ? json_pack("{s:s,s:s}", "objects", content->objects.hex, "chart",
                                             content->chart.hex)
                                 : NULL,
                  "admitted", flag(candidate->admitted)));
}

void release_state_clear(ReleaseState *state)
{
    free(state->sync_request);
    free(state->rollback_request);
    free(state->approved_revision);
    free(state->broken_by);
    *state = (ReleaseState){0};
}

void candidate_offer(Candidate *candidate, const Digest *inputs, const Digest *render)
{
    if (!digest_eq(inputs, &candidate->inputs) &&
        !(*render->hex && digest_eq(render, &candidate->render)))
        *candidate = (Candidate){0};
    candidate->inputs = *inputs;
    if (!*render->hex)
        return;
    candidate->render = *render;
    /* A failure from before its turn was one to render, and is over. */
    if (!candidate->admitted && candidate->verdict == MEMBER_FAILED) {
        candidate->verdict = MEMBER_UNKNOWN;
        candidate->content = (Fingerprint){0};
    }
}

void candidate_offer_chart(Candidate *candidate, const Digest *inputs, const Digest *render,
                           const Digest *chart)
{
    if (*chart->hex && digest_eq(chart, &candidate->chart))
        candidate->inputs = *inputs;
    candidate_offer(candidate, inputs, render);
    if (*chart->hex)
        candidate->chart = *chart;
}

void candidate_note_wait(Candidate *candidate, const ReleaseFacts *facts, const Gate *gate,
                         Millis now)
{
    /* Paused time counts toward no limit, so a limit that has not passed starts again. */
    bool runs = reason_is_about(gate->reason, TOPIC_ORDER) &&
                (gate->answer == GATE_STOP || !facts->paused_by.key) &&
                facts->wave.strategy == WAIT_FOR_HEALTHY_WITH_TIMEOUT;
    candidate->waiting_since = runs ? candidate->waiting_since ?: now : 0;
}
