/* What does not load, what lint finds, and what a comparison says. */
#include "graph/streams.h"

#include "graph/review/compare.h"
#include "graph/review/lint.h"

#define OPEN(to) RULE("throttle", "to: " to ", fraction: 1")
#define ROLLOUT(to, year, fields)                                                                  \
    RULE("rollout", "to: " to ", start: " year "-01-01T00:00:00Z, " fields)
#define TIMED(fields)                                                                              \
    {                                                                                              \
        .updates = UPDATE("B", "rollout: {" fields "}")                                            \
    }

static const struct Refusal {
    const char *name;
    Sketch sketch;
    const char *error;
} refusals[] = {
    {"a percentage for a fraction", TIMED("start_percentage: 100"),
     "updates.json:1: start_percentage: 100 is not from 0 to 1"},
    {"no duration", TIMED("duration_minutes: 0"),
     "updates.json:1: duration_minutes: 0 is less than 1"},
    {"an end that overflows", TIMED("start_epoch: 9223372036854775800, duration_minutes: 1"),
     "overflows"},
    {"a duration that overflows", TIMED("duration_minutes: 18446744073709551615"),
     "duration_minutes: not a whole"},
    {"a bad entry outside the index",
     {.updates = UPDATE("Z", "barrier: true")},
     "barrier: a boolean, not a mapping"},
    {"a version twice in the index",
     {.index = "ABA"},
     "releases.json:4: version: A is listed twice, first on line 2"},
    {"a version twice in the updates",
     {.updates = UPDATE("A", "") UPDATE("A", "")},
     "A is listed twice"},
    {"an unknown action",
     {.rules = OPEN("B") RULE("halt", "to: B")},
     "policy.yaml:4: action: \"halt\" is unknown"},
    {"an unknown version",
     {.rules = "- action: pause\n\n  to: Z\n"},
     "policy.yaml:5: to: Z is not in releases.json"},
    {"an unknown source",
     {.rules = RULE("pause", "from: Z, to: B")},
     "policy.yaml:3: from: Z is not in"},
    {"an unknown architecture",
     {.rules = RULE("alias", "version: A, payload: p, basearch: z")},
     "basearch: z is not in"},
    {"a misspelt field",
     {.rules = RULE("pause", "form: A, to: B")},
     "policy.yaml:3: form: unknown field"},
    {"a version that YAML reads as a number",
     {.rules = RULE("barrier", "version: 1.10")},
     "put it in quotes"},
    {"a rule that is no mapping",
     {.rules = OPEN("B") "- pause\n"},
     "policy.yaml:4: rules[1]: a string"},
    {"a fault behind an alias",
     {.rules = "- &r {action: pause, to: B}\n- {<<: *r, until: soon}\n"},
     "policy.yaml:4: until: not a time"},
    {"an edge to itself", {.rules = RULE("addEdge", "from: B, to: B")}, "is a cycle"},
    {"a cycle",
     {.rules = OPEN("C") RULE("addEdge", "from: C, to: D") RULE("addEdge", "from: D, to: B")},
     "policy.yaml:5: addEdge makes a cycle: C -> D -> B -> C"},
    {"steps out of order",
     {.rules = ROLLOUT("B", "2030", "steps: [{after: 1h, fraction: 0}, {after: 1h, fraction: 1}]")},
     "after: not later"},
    {"a step down",
     {.rules = ROLLOUT("B", "2030", "steps: [{after: 1h, fraction: 1}, {after: 2h, fraction: 0}]")},
     "fraction: lower"},
    {"a duration within the steps",
     {.rules = ROLLOUT("B", "2030", "duration: 1m, steps: [{after: 1h, fraction: 1}]")},
     "ends before"},
    {"a part of a second", {.rules = ROLLOUT("B", "2030", "duration: 1500ms")}, "whole seconds"},
    {"a pause that ends before it begins",
     {.rules = RULE("pause", "to: B, since: 2030-01-01T00:00:00Z, until: 2029-01-01T00:00:00Z")},
     "until: before since"},
    {"another stream's file",
     {.rules = "stream: other\n"},
     "policy.yaml:3: stream: \"other\", but this is the stream \"test\""},
};

static void check_refusal(void **state)
{
    const struct Refusal *row = *state;
    Err err;
    assert_null(try_sketch(row->sketch, &err));
    assert_contains(err.text, row->error);
    assert_int_equal(err.kind, ERR_INPUT);
}

static void too_many_edges_are_refused(void **state)
{
    (void)state;
    AUTO_STREAM_FILES StreamFiles files = {.present = {true, false, true}};
    buf_adds(&files.bytes[STREAM_RELEASES], "releases:\n");
    buf_adds(&files.bytes[STREAM_POLICY], "format: 1\nrules:\n");
    for (int i = 0; i < 3000; i++) {
        buf_addf(&files.bytes[STREAM_RELEASES], "- version: v%d\n", i);
        buf_addf(&files.bytes[STREAM_POLICY], OPEN("v%d"), i);
    }
    Err err;
    assert_null(stream_parse("test", NULL, &files, &err));
    assert_contains(err.text, "more than 4000000 edges");
}

/* Each note as "kind:line", in order. */
static void assert_notes(const Notes *notes, const char *expected, const char *words)
{
    AUTO_BUF Buf kinds = {0};
    for (size_t i = 0; i < json_array_size(notes->list); i++) {
        const json_t *note = json_array_get(notes->list, i);
        buf_addf(&kinds, "%s%s", i ? " " : "", json_text(note, "kind"));
        if (json_at(note, "line"))
            buf_addf(&kinds, ":%d", (int)json_int(note, "line", 0));
    }
    assert_string_equal(buf_text(&kinds), expected);
    AUTO_FREE char *text = notes->list ? json_to_text(notes->list) : NULL;
    assert_contains(text, words);
}

static const struct Finding {
    const char *name;
    Sketch sketch;
    const char *notes, *words;
} findings[] = {
    {"a sound stream",
     {.updates = UPDATE("B", DEADEND) UPDATE("C", BARRIER) UPDATE("D", RELEASED)},
     "",
     ""},
    {"a skipped barrier",
     {"ABcDE", .updates = UPDATE("C", BARRIER) UPDATE("E", RELEASED)},
     "skipped-barrier:1",
     "\"graphs\":[\"arm\"]"},
    {"an unbuilt barrier with nothing before it",
     {"abCDE", .updates = UPDATE("B", BARRIER) UPDATE("E", RELEASED)},
     "",
     ""},
    {"clients held by an unbuilt barrier",
     {"ABcDE", .rules = RULE("barrier", "version: C") OPEN("E")},
     "no-way-forward:2",
     "from A and B, though E"},
    {"a release left behind",
     {.rules = OPEN("E") RULE("removeEdge", "from: B, to: E")},
     "no-way-forward:3",
     "from B,"},
    {"a withdrawn newest release strands nobody",
     {.rules = OPEN("D") OPEN("E") RULE("removeIncoming", "version: E")},
     "",
     ""},
    {"a later barrier with a lower version",
     {"ACB", .updates = UPDATE("B", BARRIER)},
     "downgrade:4",
     "from C to B"},
    {"a dead end that is still chosen",
     {.updates = UPDATE("B", DEADEND RELEASED)},
     "into-dead-end:3",
     "clients of A"},
    {"a dead end that a newer release outranks",
     {.updates = UPDATE("B", DEADEND RELEASED) UPDATE("C", RELEASED)},
     "",
     ""},
    {"a dead end that wary clients choose",
     {NULL, UPDATE("B", DEADEND RELEASED), RULE("throttle", "to: C, fraction: 0.5")},
     "into-dead-end:3",
     ""},
    {"an alias of another release",
     {.rules = OPEN("E") RULE("alias", "version: A, payload: xB")},
     "shared-payload:2",
     "\"graphs\":[\"x86\"]"},
    {"an alias for images that are not built",
     {.rules = OPEN("E") RULE("alias", "version: A, payload: 'os@sha256:0'")},
     "matches-nothing:4",
     ""},
    {"a removal of no edge",
     {.rules = OPEN("E") RULE("removeEdge", "from: A, to: C")},
     "matches-nothing:4",
     "from A to C"},
    {"an edge over a barrier",
     {.rules = RULE("barrier", "version: C") RULE("addEdge", "from: A, to: E") OPEN("E")},
     "ignored-edge:4",
     "skips the barrier C"},
    {"a throttle that opens all other edges",
     {.rules = RULE("throttle", "from: A, to: C, fraction: 0.1")},
     "limited-in-part:3",
     "clients of B"},
    {"a start a year early",
     {.rules = ROLLOUT("D", "2030", "duration: 48h") ROLLOUT("E", "2029", "duration: 48h")},
     "ended-rollout:4",
     ""},
    {"a start in milliseconds", TIMED("start_epoch: 1799658000000"), "distant-start:1", ""},
    {"a misspelt version in updates.json",
     {.updates = UPDATE("Z", RELEASED)},
     "unknown-version:1 no-edges:1",
     ""},
};

static void check_finding(void **state)
{
    const struct Finding *row = *state;
    AUTO_STREAM Stream *stream = from_sketch(row->sketch);
    AUTO_NOTES Notes notes = {0};
    lint_stream(stream, 0, &notes);
    assert_notes(&notes, row->notes, row->words);
}

#define NEXT "serial: 1\n"

static const struct Change {
    const char *name;
    Sketch before, after;
    const char *notes, *words;
} changes[] = {
    {"nothing", {.rules = OPEN("E")}, {.rules = OPEN("E")}, "", ""},
    {"the same in the other file",
     {.updates = UPDATE("E", RELEASED)},
     {.rules = OPEN("E") NEXT},
     "",
     ""},
    {"a release",
     {"AB", .rules = OPEN("B")},
     {"ABC", .rules = OPEN("B") OPEN("C") NEXT},
     "path-gained release-added edge-added",
     "clients of A and B gain a path to C"},
    {"a pause",
     {.rules = OPEN("B") OPEN("C")},
     {.rules = OPEN("B") OPEN("C") RULE("pause", "to: C") NEXT},
     "path-lost path-lost edge-changed",
     "and end at B"},
    {"a dead end",
     {.rules = OPEN("C")},
     {.rules = OPEN("C") RULE("deadend", "version: B") NEXT},
     "path-lost deadend edge-removed",
     "cannot update"},
    {"a removal",
     {.rules = OPEN("B")},
     {.rules = OPEN("B") RULE("removeRelease", "version: B") NEXT},
     "path-lost release-removed edge-removed",
     ""},
    {"a small change of a throttle",
     {.rules = RULE("throttle", "to: B, fraction: 0.1")},
     {.rules = RULE("throttle", "to: B, fraction: 0.10001") NEXT},
     "edge-changed",
     "10.001%"},
    {"an alias",
     {0},
     {.rules = RULE("alias", "version: A, payload: p") NEXT},
     "alias",
     "A gains the alias p"},
    {"automatic", {0}, {.rules = "automatic: false\n" NEXT}, "automatic", "wait to be asked"},
    {"a lower serial",
     {.rules = "serial: 2\n"},
     {.rules = NEXT},
     "serial:3",
     "\"level\":\"error\""},
    {"a forgotten serial",
     {0},
     {.rules = "automatic: false\n"},
     "automatic serial:1",
     "\"level\":\"warning\""},
    {"a new rollout that has ended",
     {0},
     {.rules = ROLLOUT("B", "2020", "duration: 1h") NEXT},
     "path-gained edge-added ended-rollout:3",
     ""},
    {"an old rollout that has ended",
     {.rules = ROLLOUT("B", "2020", "duration: 1h")},
     {.rules = ROLLOUT("B", "2020", "duration: 1h") NEXT},
     "",
     ""},
};

static void check_change(void **state)
{
    const struct Change *row = *state;
    AUTO_STREAM Stream *before = from_sketch(row->before);
    AUTO_STREAM Stream *after = from_sketch(row->after);
    AUTO_NOTES Notes notes = {0};
    compare_streams(before, after, 1800000000, &notes);
    assert_notes(&notes, row->notes, row->words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(too_many_edges_are_refused)};
    return RUN_TABLE(refusals, check_refusal) + RUN_TABLE(findings, check_finding) +
           RUN_TABLE(changes, check_change) + cmocka_run_group_tests(tests, NULL, NULL);
}
