/* The checks of single rules and entries: those that do nothing, or not what they seem to. */
#include "graph/model/stream_parts.h"
#include "graph/model/wording.h"
#include "graph/review/lint.h"

static NoteSubject at_rule(const Stream *stream, const char *kind, const PolicyRule *rule)
{
    return (NoteSubject){NOTE_WARNING, kind, stream->paths[STREAM_POLICY], rule->line,
                         .to = rule->to};
}

/* from may be NULL, for any. */
static bool has_added_edge(const StreamRelease *target, const char *from)
{
    for (size_t i = 0; i < target->rule_count; i++)
        if (target->rules[i]->action == RULE_ADD_EDGE &&
            (!from || str_eq(target->rules[i]->from, from)))
            return true;
    return false;
}

/* Whether the rule's edge would exist if nothing removed it. barrier is the last before target. */
static bool names_an_edge(const Stream *stream, const StreamRelease *target,
                          const StreamRelease *barrier, const PolicyRule *rule)
{
    if (has_added_edge(target, rule->from))
        return true;
    const StreamRelease *from = rule->from ? map_get(&stream->by_version, rule->from) : NULL;
    return (target->rolled_out || target->barrier) &&
           (!from || (from < target && (!barrier || from >= barrier)));
}

static void check_added_edge(const Stream *stream, const StreamRelease *barrier,
                             const PolicyRule *rule, Notes *notes)
{
    const StreamRelease *from = map_get(&stream->by_version, rule->from);
    NoteSubject subject = at_rule(stream, "ignored-edge", rule);
    if (barrier && from < barrier)
        notes_add(notes, subject,
                  "the edge from %s to %s is left out, since it skips the barrier %s", rule->from,
                  rule->to, barrier->version);
    else if (from->deadend)
        notes_add(notes, subject, "the edge from %s to %s is left out, since it leaves a dead end",
                  rule->from, rule->to);
}

static bool alias_is_served(const Stream *stream, const StreamRelease *release,
                            const PolicyRule *rule)
{
    for (size_t i = 0; i < stream->graph_count; i++)
        if (alias_fits(rule, &stream->graphs[i]) && release_payload(release, &stream->graphs[i]))
            return true;
    return false;
}

static bool is_limit(const PolicyRule *rule)
{
    return rule->action == RULE_THROTTLE || rule->action == RULE_ROLLOUT;
}

static void check_rule(const Stream *stream, const StreamRelease *release,
                       const StreamRelease *barrier, const PolicyRule *rule, Notes *notes)
{
    bool on_edges =
        is_limit(rule) || rule->action == RULE_PAUSE || rule->action == RULE_REMOVE_EDGE;
    if (rule->action == RULE_ADD_EDGE)
        check_added_edge(stream, barrier, rule, notes);
    else if (rule->action == RULE_ALIAS && !alias_is_served(stream, release, rule))
        notes_add(notes, at_rule(stream, "matches-nothing", rule),
                  "%s is not built for this alias's architecture and scheme", rule->to);
    else if (on_edges && !names_an_edge(stream, release, barrier, rule))
        notes_add(notes, at_rule(stream, "matches-nothing", rule),
                  "%s has no effect: no edge leads%s%s to %s", rule_action_name(rule->action),
                  rule->from ? " from " : "", str_or(rule->from, ""), rule->to);
}

static void check_limited_in_part(const Stream *stream, const StreamRelease *release, Notes *notes)
{
    const GraphNode *node = map_get(&stream->graphs[0].by_version, release->version);
    const PolicyRule *partial = NULL;
    if (!node || release->rollout.given || release->barrier)
        return;
    for (size_t i = 0; i < release->rule_count; i++) {
        if (is_limit(release->rules[i]) && !release->rules[i]->from)
            return;
        partial = is_limit(release->rules[i]) ? release->rules[i] : partial;
    }
    for (size_t i = 0; partial && i < node->in_count; i++) {
        const GraphEdge *edge = &stream->graphs[0].edges[node->in[i]];
        if (edge->valve != 0)
            continue;
        notes_add(
            notes, at_rule(stream, "limited-in-part", partial),
            "this releases %s but limits only the edge from %s; clients of %s get it all at once",
            release->version, partial->from, stream->graphs[0].nodes[edge->from].version);
        return;
    }
}

/* older_start is the latest start of a rollout of an older release. */
static void check_end(const Stream *stream, const StreamRelease *release, const Limit *limit,
                      Epoch older_start, NoteSubject subject, Notes *notes)
{
    Epoch end = limit_end(limit);
    bool newest = release == &stream->releases[stream->release_count - 1];
    bool unlisted = newest && stream->index_modified != NEVER && end < stream->index_modified;
    if (unlisted || end < older_start)
        notes_add(notes, subject,
                  "the rollout of %s ends at %s, before %s; is its start a mistake?",
                  release->version, epoch_text(end).text,
                  unlisted ? "releases.json was last modified" : "that of an older release starts");
}

/* Gives the latest start so far. */
static Epoch check_ends(const Stream *stream, const StreamRelease *release, Epoch older_start,
                        Notes *notes)
{
    Epoch latest = older_start;
    if (release->rollout.has_start) {
        NoteSubject subject = {NOTE_WARNING, "ended-rollout", stream->paths[STREAM_UPDATES],
                               release->updates_line, .to = release->version};
        check_end(stream, release, &release->rollout.limit, older_start, subject, notes);
        subject.kind = "distant-start";
        if (release->rollout.limit.start > LAST_EPOCH)
            notes_add(notes, subject,
                      "the rollout of %s starts after the year 9999; start_epoch counts seconds",
                      release->version);
        else
            latest = MAX(latest, release->rollout.limit.start);
    }
    for (size_t i = 0; i < release->rule_count; i++) {
        const PolicyRule *rule = release->rules[i];
        if (rule->action != RULE_ROLLOUT)
            continue;
        check_end(stream, release, &rule->limit, older_start,
                  at_rule(stream, "ended-rollout", rule), notes);
        latest = MAX(latest, rule->limit.start);
    }
    return latest;
}

void lint_rules(const Stream *stream, Notes *notes)
{
    const StreamRelease *barrier = NULL;
    Epoch latest_start = INT64_MIN;
    for (size_t i = 0; i < stream->release_count; i++) {
        const StreamRelease *release = &stream->releases[i];
        for (size_t j = 0; j < release->rule_count; j++)
            check_rule(stream, release, barrier, release->rules[j], notes);
        check_limited_in_part(stream, release, notes);
        latest_start = check_ends(stream, release, latest_start, notes);
        barrier = release->barrier ? release : barrier;
    }
    for (size_t i = 0; i < stream->stray_count; i++) {
        const StrayUpdate *stray = &stream->strays[i];
        notes_add(notes,
                  (NoteSubject){NOTE_WARNING, "unknown-version", stream->paths[STREAM_UPDATES],
                                stray->line, .to = stray->version},
                  "%s is not in releases.json, so its entry has no effect", stray->version);
    }
    if (stream->release_count > 1 && stream->graphs[0].edge_count == 0)
        notes_add(
            notes,
            (NoteSubject){NOTE_WARNING, "no-edges", stream->paths[STREAM_RELEASES], .line = 1},
            "no client can update: no edge leads to any release");
}
