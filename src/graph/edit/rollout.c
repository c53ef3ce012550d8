/* The edits that depend on the time: rollouts, pauses and resuming. */
#include "graph/edit/parts.h"

static json_t *new_time(Epoch instant)
{
    return json_string(time_text(instant * SECOND).text);
}

/* The level that an edge has, or would have if its pauses ended now. */
static double level_reached(const Graph *graph, const GraphEdge *edge, Epoch now)
{
    Valve valve = graph->valves[edge->valve];
    AUTO_FREE GraphPause *ended = xcalloc(valve.pause_count + 1, sizeof *ended);
    AUTO_FREE const GraphPause **pauses = xcalloc(valve.pause_count + 1, sizeof(GraphPause *));
    for (size_t i = 0; i < valve.pause_count; i++) {
        ended[i] = (GraphPause){.since = MIN(valve.pauses[i]->since, now),
                                .until = MIN(valve.pauses[i]->until, now)};
        pauses[i] = &ended[i];
    }
    valve.pauses = pauses;
    return valve_level(&valve, now);
}

static bool governs(const json_t *rule, const Graph *graph, const GraphEdge *edge)
{
    const char *from = json_str(rule, "from");
    return str_eq(graph->nodes[edge->to].version, json_str(rule, "to")) &&
           (!from || str_eq(graph->nodes[edge->from].version, from));
}

/* The members of rule with a start after its versions, where people write it. */
static json_t *with_start(const StreamEdit *edit, const json_t *rule)
{
    const PolicyRule *earlier = edit_find_rule(edit->before, rule);
    json_t *full = edit_new_rule(RULE_ROLLOUT, json_str(rule, "from"), json_str(rule, "to"));
    json_object_set_new(full, "start",
                        new_time(earlier ? MAX(earlier->limit.start, edit->now) : edit->now));
    json_object_update(full, (json_t *)rule);
    if (json_at(rule, "start") || json_at(rule, "fraction") || json_at(rule, "steps"))
        return full;
    const Graph *graph = stream_graph(edit->before, NULL, false);
    double reached = 0;
    for (size_t i = 0; i < graph->edge_count; i++)
        if (governs(rule, graph, &graph->edges[i]))
            reached = MAX(reached, level_reached(graph, &graph->edges[i], edit->now));
    if (reached > 0 && reached < 1)
        json_object_set_new(full, "fraction", edit_new_fraction(reached));
    return full;
}

static bool guard_offers(StreamEdit *edit, const json_t *rule)
{
    const Graph *before = stream_graph(edit->before, NULL, false);
    const Graph *after = stream_graph(edit->after, NULL, false);
    for (size_t i = 0; i < before->edge_count; i++) {
        const GraphEdge *was = &before->edges[i];
        const GraphEdge *is =
            governs(rule, before, was) ? graph_edge(after, was->from, was->to) : NULL;
        if (!is)
            continue;
        double from = level_reached(before, was, edit->now),
               to = level_reached(after, is, edit->now);
        if (to < from - 1e-12)
            return edit_guard(edit,
                              "%s has reached %.4g%% of clients, and this rollout would take "
                              "it back to %.4g%%",
                              json_text(rule, "to"), from * 100, to * 100);
    }
    return true;
}

bool edit_rollout(StreamEdit *edit, const json_t *rule)
{
    AUTO_JSON json_t *full = with_start(edit, rule);
    if (!edit_put_rule(edit, full) || !edit_load(edit))
        return false;
    if (!edit_has_touched_files(edit))
        return true;
    Epoch end = limit_end(&edit_find_rule(edit->after, full)->limit);
    if (end <= edit->now)
        return edit_guard(edit, "this rollout ended at %s, so its clients would all update at once",
                          time_text(end * SECOND).text);
    return guard_offers(edit, full);
}

bool edit_open_to_all(StreamEdit *edit, const json_t *rollout)
{
    AUTO_JSON json_t *throttle =
        edit_new_rule(RULE_THROTTLE, json_str(rollout, "from"), json_str(rollout, "to"));
    json_object_set_new(throttle, "fraction", json_integer(1));
    json_set_text(throttle, "reason", json_str(rollout, "reason"));
    return edit_replace_rules(edit, throttle, rollout);
}

bool edit_pause(StreamEdit *edit, const json_t *rule)
{
    if (!edit_check_versions(edit, rule))
        return false;
    const GraphPolicy *known = &edit->before->policy;
    Splice policy = edit_splice(edit, STREAM_POLICY);
    const json_t *reason = json_at(rule, "reason");
    for (size_t i = 0; i < known->rule_count; i++)
        if (edit_is_same_rule(&known->rules[i], rule) && known->rules[i].pause.until == NEVER)
            return !reason || splice_set(&policy, (SplicePosition){"rules", i}, "reason", reason);
    AUTO_JSON json_t *full =
        edit_new_rule(RULE_PAUSE, json_str(rule, "from"), json_str(rule, "to"));
    json_object_set_new(full, "since", new_time(edit->now));
    json_object_update(full, (json_t *)rule);
    return splice_append(&policy, "rules", full);
}

static bool holds_a_rollout(const StreamEdit *edit, const json_t *pause)
{
    const Graph *graph = stream_graph(edit->before, NULL, false);
    for (size_t i = 0; i < graph->edge_count; i++) {
        const Valve *valve = &graph->valves[graph->edges[i].valve];
        for (size_t k = 0; k < valve->limit_count; k++)
            if (valve->limits[k]->curve != CURVE_FIXED && governs(pause, graph, &graph->edges[i]))
                return true;
    }
    return false;
}

static bool end_pause(StreamEdit *edit, const json_t *rule, size_t item, Epoch since)
{
    const PolicyRule *known = &edit->before->policy.rules[item];
    Splice policy = edit_splice(edit, STREAM_POLICY);
    SplicePosition position = {"rules", item};
    if (known->pause.since == NEVER && since == NEVER)
        return (!holds_a_rollout(edit, rule) ||
                edit_guard(edit,
                           "%s:%d: without --since, the start of this pause is unknown, and "
                           "the rollout would jump ahead",
                           policy.file, known->line)) &&
               splice_remove(&policy, "rules", item);
    /* A pause from a clock that is ahead ends as one of no length. */
    since = MIN(known->pause.since == NEVER ? since : known->pause.since, edit->now);
    AUTO_JSON json_t *begin = new_time(since), *end = new_time(edit->now);
    return (since == known->pause.since || splice_set(&policy, position, "since", begin)) &&
           splice_set(&policy, position, "until", end);
}

bool edit_resume(StreamEdit *edit, const json_t *rule, Epoch since)
{
    if (!edit_check_versions(edit, rule))
        return false;
    const GraphPolicy *known = &edit->before->policy;
    const PolicyRule *other = NULL;
    bool found = false;
    for (size_t i = known->rule_count; i-- > 0;) {
        const PolicyRule *pause = &known->rules[i];
        if (pause->action != RULE_PAUSE || !str_eq(pause->to, json_str(rule, "to")) ||
            (pause->pause.until != NEVER &&
             (edit->now < pause->pause.since || edit->now >= pause->pause.until)))
            continue;
        bool same = edit_is_same_rule(pause, rule);
        if (same && !end_pause(edit, rule, i, since))
            return false;
        found |= same;
        if (!same && (!pause->from || !json_at(rule, "from")))
            other = pause;
    }
    return found || !other ||
           err_input(edit->err, "%s:%d: this pause is of %s; resume it %s%s",
                     edit->before->paths[STREAM_POLICY], other->line,
                     other->from ? "one edge" : "the whole release",
                     other->from ? "with --from " : "without --from", str_or(other->from, ""));
}

/* The start of a rule's reason, as format 1 has no other place to say so. */
#define ALL_PAUSED "All updates are paused"

static bool is_open_pause(const PolicyRule *rule)
{
    return rule->action == RULE_PAUSE && !rule->from && rule->pause.until == NEVER;
}

static bool pause_one(StreamEdit *edit, const char *version, const void *reason)
{
    AUTO_JSON json_t *rule = edit_new_rule(RULE_PAUSE, NULL, version);
    json_set_text(rule, "reason", reason);
    return edit_pause(edit, rule);
}

bool edit_pause_all(StreamEdit *edit, const char *reason)
{
    const Graph *graph = stream_graph(edit->before, NULL, false);
    AUTO_STRLIST StrList offered = {0};
    for (const GraphNode *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        bool paused = false;
        for (size_t i = 0; i < node->release->rule_count; i++)
            paused |= is_open_pause(node->release->rules[i]);
        /* A barrier that an architecture lacks can give it edges that this graph has not. */
        if (!paused && (node->in_count > 0 || node->release->rolled_out || node->barrier))
            strlist_add(&offered, node->version);
    }
    AUTO_FREE char *text = xasprintf(ALL_PAUSED "%s%s", reason ? ": " : "", str_or(reason, ""));
    return edit_each(edit, &offered, pause_one, text);
}

static bool resume_one(StreamEdit *edit, const char *version, const void *context UNUSED)
{
    AUTO_JSON json_t *rule = edit_new_rule(RULE_PAUSE, NULL, version);
    return edit_resume(edit, rule, NEVER);
}

bool edit_resume_all(StreamEdit *edit)
{
    const GraphPolicy *known = &edit->before->policy;
    AUTO_STRLIST StrList paused = {0};
    for (const PolicyRule *rule = known->rules; rule < known->rules + known->rule_count; rule++)
        if (is_open_pause(rule) && str_starts(rule->reason, ALL_PAUSED))
            strlist_add(&paused, rule->to);
    return edit_each(edit, &paused, resume_one, NULL);
}
