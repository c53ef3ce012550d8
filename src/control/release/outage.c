/* What a Release still learns from its source while its cluster cannot be rendered for. */
#include "control/release/attempt.h"

#include "io/loop.h"

/* For a Release that may be blocked, and so is not woken by its source. */
static Gate read_inputs_anyway(Attempt *attempt, Millis *due)
{
    Pass *pass = attempt->pass;
    Release *release = pass->release;
    UpdatesPhase phase = release->updates.phase;
    Gate gate = phase == UPDATES_UNREAD ? release_updates_place(release, pass->object) : gate_go();
    release->updates.phase = phase;
    if (gate.answer == GATE_GO)
        gate = release_source_gate(pass);
    *due = clock_now() + (gate.answer == GATE_WAIT ? SECOND : pass->interval);
    return gate.answer == GATE_GO ? attempt_read_inputs(attempt) : gate;
}

Millis release_bind_request(Pass *pass)
{
    ReleaseState *state = &pass->release->state;
    const char *request = sync_request_open(state, pass->object);
    if (!request || json_at(pass->object, "pin"))
        return NEVER;
    Millis due;
    CLEANUP(attempt_clear) Attempt attempt = {.pass = pass};
    Gate gate = read_inputs_anyway(&attempt, &due);
    if (gate.answer == GATE_GO)
        sync_request_take(state, request, &attempt.inputs);
    else if (gate.answer == GATE_STOP)
        sync_request_end(state, request);
    return gate.answer == GATE_WAIT ? due : NEVER;
}

bool release_fingerprint(Pass *pass, Fingerprint *out, Millis *due)
{
    Release *release = pass->release;
    *out = (Fingerprint){.known = true};
    CLEANUP(attempt_clear) Attempt attempt = {.pass = pass, .fingerprint = out};
    if (read_inputs_anyway(&attempt, due).answer != GATE_GO ||
        (release->state.candidate.content.known &&
         digest_eq(&attempt.inputs, &release->render.fingerprinted)) ||
        reason_has(attempt_produce(&attempt).reason, NO_CONTENT) || task_cancelled())
        return false;
    if (*out->objects.hex || *out->chart.hex)
        release->render.fingerprinted = attempt.inputs;
    AUTO_JSON json_t *rest = json_pack("[O?,O?]", attempt.mutations, attempt.lifecycle);
    AUTO_FREE char *text = json_to_text(rest);
    if (*out->objects.hex)
        digest_add_text(&out->objects, text);
    if (*out->chart.hex)
        digest_add_text(&out->chart, text);
    return true;
}
