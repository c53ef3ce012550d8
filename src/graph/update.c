#include "graph/update.h"

#include "base/semver.h"

enum { LONGEST_VERSION = 256 };

/* How far a version has come through the checks, in their order. */
typedef enum {
    NO_CANDIDATE,
    AT_CAP,
    AT_OWN_FAILURE,
    AT_RISK,
    AT_PAUSE,
    AT_FAILURES,
    AT_ROLLOUT,
    AT_APPROVAL,
    AT_STAGE,
    AT_HEALTH,
    PASSED,
} Progress;

typedef struct {
    Progress progress;
    UpdateStep step;
} Candidate;

const char *update_version(const char *text)
{
    Version parsed;
    if (!text || strlen(text) > LONGEST_VERSION || !version_parse(text, &parsed))
        return NULL;
    const char *bare = text + (*text == 'v');
    size_t dots = 0;
    for (const char *at = bare; *at && *at != '-' && *at != '+'; at++)
        dots += *at == '.';
    return dots == 2 ? bare : NULL;
}

static bool is_above(const char *version, const char *other)
{
    return graph_version_compare(version, other) > 0;
}

static size_t find_node(const Graph *graph, const char *version)
{
    size_t node = graph_find(graph, version);
    if (node != NO_NODE)
        return node;
    AUTO_FREE char *tag = xasprintf("v%s", version);
    return graph_find(graph, tag);
}

static Candidate held(Progress progress, const char *version, Gate gate)
{
    Millis opens_at = progress == AT_PAUSE || progress == AT_ROLLOUT ? gate.look_again : NEVER;
    return (Candidate){progress, {gate, version, opens_at}};
}

static Gate edge_gate(const EdgeState *state, const char *version, double wariness)
{
    Millis opens = state->opens == NEVER ? NEVER : state->opens * SECOND;
    Gate gate;
    if (state->hold == EDGE_PAUSED)
        gate = gate_wait(REASON_UPDATE_PAUSED, opens, "the update to %s is paused", version);
    else if (opens != NEVER)
        gate = gate_wait(REASON_WAITING_FOR_ROLLOUT, opens,
                         "waits for the rollout of %s, which reaches its wariness of %.3g at %s",
                         version, wariness, time_text(opens).text);
    else
        gate = gate_wait(REASON_UPDATE_THROTTLED, NEVER,
                         "%s is open to a wariness of up to %.3g, and its own is %.3g", version,
                         state->level, wariness);
    if (!str_empty(state->reason) && !str_eq(gate.reason, REASON_WAITING_FOR_ROLLOUT))
        message_format(gate.message, "%s: %s", gate.message, state->reason);
    return gate;
}

/* declared: a person has written the version down, which stands for the rollout, the approval and
 * the health of what it replaces. edge may then be NULL. */
static Candidate judge(const UpdateFacts *facts, const char *version, const GraphEdge *edge,
                       bool declared, Millis now)
{
    if (facts->max_version && is_above(version, facts->max_version))
        return held(AT_CAP, version,
                    gate_stop(REASON_MAX_VERSION,
                              "%s is above spec.updates.maxVersion, which is %s", version,
                              facts->max_version));
    bool retried = str_eq(version, facts->retry);
    if (!retried && strlist_has(facts->failed, version))
        return held(AT_OWN_FAILURE, version,
                    gate_stop(REASON_FAILED_BEFORE,
                              "it has gone back from %s, and tries that again only on "
                              "`convoy release update`",
                              version));
    if (!declared && edge->conditional)
        return held(
            AT_RISK, version,
            gate_stop(REASON_KNOWN_RISK, "the graph lists risks for the update to %s", version));
    EdgeState state = edge ? graph_edge_state(facts->graph, edge, facts->wariness, now / SECOND)
                           : (EdgeState){.hold = EDGE_OPEN};
    if (state.hold == EDGE_PAUSED)
        return held(AT_PAUSE, version, edge_gate(&state, version, facts->wariness));
    Gate others = facts->others ? facts->others(facts->context, version) : gate_go();
    if (others.answer == GATE_STOP && !retried)
        return held(AT_FAILURES, version, others);
    if (!declared && state.hold != EDGE_OPEN)
        return held(AT_ROLLOUT, version, edge_gate(&state, version, facts->wariness));
    if (!declared && !retried && !facts->automatic &&
        (!facts->approved || is_above(version, facts->approved)))
        return held(AT_APPROVAL, version,
                    gate_wait(REASON_UPDATE_AVAILABLE, NEVER,
                              "waits for `convoy release update` to take %s, as its stream is not "
                              "automatic",
                              version));
    if (others.answer == GATE_WAIT)
        return held(AT_STAGE, version, others);
    if (!declared && facts->health.answer != GATE_GO)
        return held(AT_HEALTH, version, facts->health);
    Gate go = gate_go();
    go.reason = REASON_UPDATING;
    message_format(go.message, "it is moving from %s to %s", facts->at, version);
    return held(PASSED, version, go);
}

static bool is_better(const Candidate *candidate, const Candidate *than)
{
    if (candidate->progress != than->progress)
        return candidate->progress > than->progress;
    if (candidate->step.opens_at != than->step.opens_at)
        return candidate->step.opens_at < than->step.opens_at;
    return is_above(candidate->step.version, than->step.version);
}

/* The lowest one strictly between the two, or NULL. */
static const char *barrier_between(const Graph *graph, const char *low, const char *high)
{
    const char *found = NULL;
    for (size_t i = 0; i < graph->node_count; i++) {
        const char *version =
            graph->nodes[i].barrier ? update_version(graph->nodes[i].version) : NULL;
        if (version && is_above(version, low) && is_above(found ?: high, version))
            found = version;
    }
    return found;
}

static Gate nowhere_to_go(const UpdateFacts *facts, size_t from)
{
    if (from == NO_NODE)
        return gate_stop(REASON_UNKNOWN_VERSION,
                         "the graph has no version %s; declare a higher one to move on", facts->at);
    const char *deadend = facts->graph->nodes[from].deadend;
    if (deadend)
        return gate_stop(REASON_DEAD_END, "%s is a dead end: %s", facts->at, deadend);
    Gate gate = gate_go();
    gate.reason = REASON_UP_TO_DATE;
    message_format(gate.message, "the graph offers nothing after %s", facts->at);
    return gate;
}

UpdateStep update_decide(const UpdateFacts *facts, Millis now)
{
    const Graph *graph = facts->graph;
    size_t from = find_node(graph, facts->at);
    Candidate best = {NO_CANDIDATE, {nowhere_to_go(facts, from), NULL, NEVER}};
    bool raised = is_above(facts->declared, facts->at);
    const char *barrier = raised ? barrier_between(graph, facts->at, facts->declared) : NULL;
    Millis look_again = NEVER;
    if (raised && !barrier) {
        const GraphEdge *edge = graph_edge(graph, from, find_node(graph, facts->declared));
        best = judge(facts, facts->declared, edge, true, now);
        look_again = best.step.gate.look_again;
    }
    for (size_t i = 0; from != NO_NODE && i < graph->nodes[from].out_count; i++) {
        const GraphEdge *edge = &graph->edges[graph->nodes[from].out[i]];
        const char *version = update_version(graph->nodes[edge->to].version);
        if (!version || !is_above(version, facts->at))
            continue;
        Candidate candidate = judge(facts, version, edge, false, now);
        look_again = MIN(look_again, candidate.step.gate.look_again);
        if (is_better(&candidate, &best))
            best = candidate;
    }
    Gate *gate = &best.step.gate;
    gate->look_again = look_again;
    if (barrier && best.progress != PASSED)
        message_format(gate->message, "%s; the declared %s lies beyond the barrier %s",
                       gate->message, facts->declared, barrier);
    return best.step;
}
