#include "unit.h"

#include "graph/model/stream.h"
#include "graph/update.h"

#define START "2027-01-11T09:00:00Z"
#define AT_START ((Millis)1799658000 * SECOND)
#define BARRIER "- {action: barrier, version: 2.0.0}\n"
#define OFFER(version) "- {action: throttle, to: " version ", fraction: 1}\n"
#define ROLLOUT(version) "- {action: rollout, to: " version ", start: " START ", duration: 100s}\n"
#define PAUSE(version) "- {action: pause, to: " version ", reason: slow checkout}\n"

static const char *const versions[] = {"1.0.0", "1.1.0", "2.0.0", "2.1.0", "3.0.0", "10.0.0"};

static Stream *stream_of(const char *const *releases, size_t count, const char *rules)
{
    AUTO_STREAM_FILES StreamFiles files = {0};
    Buf *index = &files.bytes[STREAM_RELEASES];
    buf_adds(index, "{\"stream\": \"s\", \"metadata\": {\"last-modified\": \"" START "\"},"
                    "\"releases\": [");
    for (size_t i = 0; i < count; i++)
        buf_addf(index, "%s{\"version\": \"%s\"}", i ? "," : "", releases[i]);
    buf_adds(index, "]}");
    buf_addf(&files.bytes[STREAM_POLICY], "format: 1\nstream: s\nserial: 1\nrules:\n%s",
             str_or(rules, "  []\n"));
    files.present[STREAM_RELEASES] = files.present[STREAM_POLICY] = true;
    Err err;
    Stream *stream = stream_parse("s", "s", &files, &err);
    if (!stream)
        fail_msg("%s", err.text);
    return stream;
}

typedef struct {
    const char *name, *rules, *reason, *version, *words;
    const char *at, *declared, *max_version, *approved, *failed, *retry, *halted, *unstaged;
    bool manual, ill;
    int seconds;            /* after the start */
    int opens, looks_again; /* likewise; 0 for never */
} Case;

/* Each is at 1.0.0 with a wariness of 0.5, unless it says otherwise. */
static const Case cases[] = {
    {"nothing is offered", NULL, .reason = REASON_UP_TO_DATE},
    {"the highest target wins, by number", OFFER("3.0.0") OFFER("10.0.0"),
     .reason = REASON_UPDATING, "10.0.0"},
    {"a barrier comes first", BARRIER OFFER("3.0.0"), .reason = REASON_UPDATING, "2.0.0"},
    {"and then what is behind it", BARRIER OFFER("3.0.0"), .reason = REASON_UPDATING, "3.0.0",
     .at = "2.0.0"},
    {"no step from ill health", BARRIER, .reason = REASON_WAITING_FOR_HEALTH, "2.0.0", .ill = true},
    {"a rollout says when", ROLLOUT("3.0.0"), .reason = REASON_WAITING_FOR_ROLLOUT, "3.0.0",
     "09:00:50Z", .seconds = 49, .opens = 50, .looks_again = 50},
    {"and keeps its word", ROLLOUT("3.0.0"), .reason = REASON_UPDATING, "3.0.0", .seconds = 50},
    {"an open edge does not wait for a better one", OFFER("1.1.0") ROLLOUT("3.0.0"),
     .reason = REASON_UPDATING, "1.1.0", .looks_again = 50},
    {"a throttle has no time", "- {action: throttle, to: 3.0.0, fraction: 0.1, reason: canaries}",
     .reason = REASON_UPDATE_THROTTLED, "3.0.0", "canaries"},
    {"a pause says why", OFFER("3.0.0") PAUSE("3.0.0"), .reason = REASON_UPDATE_PAUSED, "3.0.0",
     "slow checkout"},
    {"a paused barrier hides what is behind it", BARRIER PAUSE("2.0.0") OFFER("3.0.0"),
     .reason = REASON_UPDATE_PAUSED, "2.0.0"},
    {"what will open is named before what is paused",
     ROLLOUT("1.1.0") OFFER("3.0.0") PAUSE("3.0.0"), .reason = REASON_WAITING_FOR_ROLLOUT, "1.1.0",
     .opens = 50, .looks_again = 50},
    {"a dead end says why", OFFER("3.0.0") "- {action: deadend, version: 1.0.0, reason: bad disk}",
     .reason = REASON_DEAD_END, NULL, "bad disk"},
    {"an unknown version stays", OFFER("3.0.0"), .reason = REASON_UNKNOWN_VERSION, .at = "1.0.1"},
    {"maxVersion holds", OFFER("3.0.0"), .reason = REASON_MAX_VERSION, "3.0.0",
     .max_version = "2.9.0"},
    {"maxVersion itself is allowed", OFFER("2.1.0") OFFER("3.0.0"), .reason = REASON_UPDATING,
     "2.1.0", .max_version = "2.1.0"},
    {"a failed target is not tried again", OFFER("3.0.0"), .reason = REASON_FAILED_BEFORE, "3.0.0",
     .failed = "3.0.0"},
    {"the next best is", OFFER("2.1.0") OFFER("3.0.0"), .reason = REASON_UPDATING, "2.1.0",
     .failed = "3.0.0"},
    {"others' failures stop it", OFFER("3.0.0"), .reason = REASON_TOO_MANY_FAILURES, "3.0.0",
     .halted = "3.0.0"},
    {"a retry passes failures", OFFER("3.0.0"), .reason = REASON_UPDATING, "3.0.0",
     .failed = "3.0.0", .retry = "3.0.0", .halted = "3.0.0"},
    {"but no pause", OFFER("3.0.0") PAUSE("3.0.0"), .reason = REASON_UPDATE_PAUSED, "3.0.0",
     .failed = "3.0.0", .retry = "3.0.0"},
    {"an earlier stage goes first", OFFER("3.0.0"), .reason = REASON_WAITING_FOR_STAGE, "3.0.0",
     .unstaged = "3.0.0"},
    {"a manual stream shows the update", BARRIER, .reason = REASON_UPDATE_AVAILABLE, "2.0.0",
     .manual = true},
    {"asking for more covers the way there", BARRIER OFFER("3.0.0"), .reason = REASON_UPDATING,
     "2.0.0", .manual = true, .approved = "3.0.0"},
    {"and nothing beyond", OFFER("2.1.0") OFFER("3.0.0"), .reason = REASON_UPDATING, "2.1.0",
     .manual = true, .approved = "2.1.0"},
    {"a lower declared version is no step", NULL, .reason = REASON_UP_TO_DATE, .at = "3.0.0",
     .declared = "2.0.0"},
    {"a higher one needs no edge and no health", NULL, .reason = REASON_UPDATING, "1.0.5",
     .declared = "1.0.5", .ill = true, .manual = true},
    {"it leads out of a dead end", "- {action: deadend, version: 1.0.0}", .reason = REASON_UPDATING,
     "1.1.0", .declared = "1.1.0"},
    {"it skips no barrier", BARRIER PAUSE("2.0.0"), .reason = REASON_UPDATE_PAUSED, "2.0.0",
     "beyond the barrier 2.0.0", .declared = "3.0.0"},
    {"nor a pause", OFFER("3.0.0") PAUSE("3.0.0"), .reason = REASON_UPDATE_PAUSED, "3.0.0",
     .declared = "3.0.0"},
    {"nor its own failure", NULL, .reason = REASON_FAILED_BEFORE, "1.1.0", .declared = "1.1.0",
     .failed = "1.1.0"},
};

static Gate others_of(void *context, const char *version)
{
    const Case *row = context;
    if (str_eq(version, row->halted))
        return gate_stop(REASON_TOO_MANY_FAILURES, "halted");
    return str_eq(version, row->unstaged) ? gate_wait(REASON_WAITING_FOR_STAGE, NEVER, "staged")
                                          : gate_go();
}

static Gate health_of(bool ill)
{
    return ill ? gate_wait(REASON_WAITING_FOR_HEALTH, NEVER, "ill") : gate_go();
}

static Millis instant(int seconds)
{
    return seconds ? AT_START + seconds * SECOND : NEVER;
}

static UpdateStep decide(const Stream *stream, const Case *row)
{
    AUTO_STRLIST StrList failed = {0};
    if (row->failed)
        strlist_add(&failed, row->failed);
    UpdateFacts facts = {.graph = stream_graph(stream, NULL, false),
                         .at = str_or(row->at, "1.0.0"),
                         .declared = str_or(row->declared, "1.0.0"),
                         .max_version = row->max_version,
                         .approved = row->approved,
                         .failed = &failed,
                         .retry = row->retry,
                         .wariness = 0.5,
                         .automatic = !row->manual,
                         .health = health_of(row->ill),
                         .others = others_of,
                         .context = (void *)row};
    return update_decide(&facts, AT_START + row->seconds * SECOND);
}

static void check_case(void **state)
{
    const Case *row = *state;
    AUTO_STREAM Stream *stream = stream_of(versions, COUNT(versions), row->rules);
    UpdateStep step = decide(stream, row);
    assert_string_equal(step.gate.reason, row->reason);
    assert_string_equal(str_or(step.version, ""), str_or(row->version, ""));
    assert_int_equal(step.gate.answer == GATE_GO, str_eq(row->reason, REASON_UPDATING) ||
                                                      str_eq(row->reason, REASON_UP_TO_DATE));
    assert_contains(step.gate.message, row->words);
    assert_int_equal(step.opens_at, instant(row->opens));
    assert_int_equal(step.gate.look_again, instant(row->looks_again));
}

static void tags_match_and_no_edge_leads_down(void **state)
{
    (void)state;
    const char *const releases[] = {"v1.0.0", "v2.0.0", "v1.0.1", "nightly"};
    AUTO_STREAM Stream *stream =
        stream_of(releases, COUNT(releases), OFFER("v2.0.0") OFFER("v1.0.1") OFFER("nightly"));
    assert_string_equal(decide(stream, &(Case){0}).version, "2.0.0");
    assert_null(decide(stream, &(Case){.at = "2.0.0"}).version);
}

typedef struct {
    bool barrier[COUNT(versions)], paused[COUNT(versions)];
    Stream *stream;
} World;

static World random_world(uint64_t *seed)
{
    World world = {0};
    AUTO_BUF Buf rules = {0};
    for (size_t i = 1; i < COUNT(versions); i++) {
        if ((world.barrier[i] = random_below(seed, 4) == 0))
            buf_addf(&rules, "- {action: barrier, version: %s}\n", versions[i]);
        if (random_below(seed, 3))
            buf_addf(&rules, "- {action: rollout, to: %s, start: " START ", duration: %ds}\n",
                     versions[i], 1 + (int)random_below(seed, 300));
        if ((world.paused[i] = random_below(seed, 8) == 0))
            buf_addf(&rules, "- {action: pause, to: %s}\n", versions[i]);
    }
    world.stream = stream_of(versions, COUNT(versions), buf_text(&rules));
    return world;
}

static size_t position_of(const char *version)
{
    size_t position = 0;
    while (!str_eq(versions[position], version))
        position++;
    return position;
}

/* A Release that is woken only when the gate says so, against one that looks every second. */
static void random_walks_keep_the_rules(void **state)
{
    (void)state;
    uint64_t seed = 5;
    size_t steps = 0, sleeps = 0;
    for (int round = 0; round < 400; round++) {
        World world = random_world(&seed);
        size_t at = 0, declared = random_below(&seed, 2) * random_below(&seed, COUNT(versions));
        size_t cap = 1 + random_below(&seed, COUNT(versions) - 1);
        size_t halted = random_below(&seed, COUNT(versions));
        size_t failed = random_below(&seed, COUNT(versions));
        Case row = {.declared = versions[declared],
                    .max_version = versions[cap],
                    .halted = versions[halted],
                    .failed = versions[failed]};
        Millis asleep_until = 0;
        for (; row.seconds <= 151; row.seconds++) {
            row.at = versions[at];
            UpdateStep step = decide(world.stream, &row);
            Millis now = AT_START + row.seconds * SECOND;
            assert_true(step.gate.look_again > now);
            if (step.gate.answer != GATE_GO || !step.version) {
                asleep_until = now < asleep_until ? asleep_until : step.gate.look_again;
                continue;
            }
            assert_true(now >= asleep_until);
            sleeps += now == asleep_until;
            asleep_until = 0;
            size_t to = position_of(step.version);
            assert_true(to > at && to <= cap && to != halted && to != failed);
            assert_true(!world.paused[to] || to == declared);
            for (size_t passed = at + 1; passed < to; passed++)
                assert_false(world.barrier[passed]);
            Case ill = row;
            ill.ill = true;
            UpdateStep unwell = decide(world.stream, &ill);
            assert_true(unwell.gate.answer != GATE_GO || str_eq(unwell.version, row.declared));
            at = to;
            steps++;
        }
        stream_release(&world.stream);
    }
    assert_true(steps > 200 && sleeps > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tags_match_and_no_edge_leads_down),
                                       cmocka_unit_test(random_walks_keep_the_rules)};
    return RUN_TABLE(cases, check_case) + cmocka_run_group_tests(tests, NULL, NULL);
}
