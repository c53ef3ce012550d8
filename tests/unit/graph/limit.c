/* Levels over time, and a client's wariness. */
#include "graph/streams.h"

#include "graph/model/wariness.h"

#include <math.h>

#define TIMED(fields)                                                                              \
    {                                                                                              \
        .updates = UPDATE("B", "rollout: {" fields "}")                                            \
    }
#define TEN_MINUTES TIMED("start_epoch: 1000, start_percentage: 0.2, duration_minutes: 10")
#define AT(hour) "1970-01-01T" hour ":00:00Z"
#define ROLLOUT(fields) RULE("rollout", "to: B, start: " AT("10") ", " fields)
#define PAUSED(since, until) RULE("pause", "to: B, since: " AT(since) ", until: " AT(until))
#define LINEAR ROLLOUT("duration: 4h")
#define STEPS "steps: [{after: 1h, fraction: 0.1}, {after: 2h, fraction: 0.5}]"
#define HOURS(count) ((Epoch)(count)*3600)

static const struct LevelCase {
    const char *name;
    Sketch sketch;
    Epoch now;
    double level;
} levels[] = {
    {"before the start", TEN_MINUTES, 999, 0},
    {"at the start", TEN_MINUTES, 1000, 0.2},
    {"half way, rounded as other servers round", TEN_MINUTES, 1300, 0.6000000000000001},
    {"after the end", TEN_MINUTES, 1601, 1},
    {"no duration, before", TIMED("start_epoch: 1000, start_percentage: 0.2"), 999, 0},
    {"no duration, for ever", TIMED("start_epoch: 1000, start_percentage: 0.2"), LAST_EPOCH, 0.2},
    {"a duration without a start is over", TIMED("duration_minutes: 10"), 1700000000, 1},
    {"the earliest start", TIMED("start_epoch: -9223372036854775808, duration_minutes: 10"), 5, 1},
    {"linear", {.rules = LINEAR}, HOURS(11), 0.25},
    {"exponential starts at a hundredth",
     {.rules = ROLLOUT("duration: 4h, curve: exponential")},
     HOURS(10),
     0.01},
    {"exponential doubles",
     {.rules = ROLLOUT("duration: 4h, curve: exponential, fraction: 0.0625")},
     HOURS(13),
     0.5},
    {"before the first step", {.rules = ROLLOUT(STEPS)}, HOURS(11) - 1, 0},
    {"at a step", {.rules = ROLLOUT(STEPS)}, HOURS(11), 0.1},
    {"the last step stays", {.rules = ROLLOUT(STEPS)}, LAST_EPOCH, 0.5},
    {"a duration ends the steps", {.rules = ROLLOUT(STEPS ", duration: 3h")}, HOURS(13), 1},
    {"paused", {.rules = LINEAR PAUSED("11", "15")}, HOURS(15) - 1, LEVEL_PAUSED},
    {"resumed where it stood", {.rules = LINEAR PAUSED("11", "15")}, HOURS(15), 0.25},
    {"and at the same pace", {.rules = LINEAR PAUSED("11", "15")}, HOURS(17), 0.75},
    {"overlapping pauses count once",
     {.rules = LINEAR PAUSED("12", "16") PAUSED("11", "15") PAUSED("13", "14")},
     HOURS(16),
     0.25},
    {"a pause before the start costs nothing",
     {.rules = LINEAR PAUSED("01", "05")},
     HOURS(11),
     0.25},
    {"a pause over the start delays it", {.rules = LINEAR PAUSED("09", "12")}, HOURS(12), 0},
    {"a pause stops a rollout of updates.json",
     {NULL, UPDATE("B", "rollout: {start_epoch: 36000, duration_minutes: 240}"),
      PAUSED("11", "15")},
     HOURS(15),
     0.25},
};

static const Valve *valve_into_b(const Stream *stream)
{
    return &stream->graphs->valves[graph_edge(stream->graphs, 0, 1)->valve];
}

static void check_level(void **state)
{
    const struct LevelCase *row = *state;
    AUTO_STREAM Stream *stream = from_sketch(row->sketch);
    double level = valve_level(valve_into_b(stream), row->now);
    if (level != row->level)
        fail_msg("%.17g, not %.17g", level, row->level);
}

static const struct IdCase {
    const char *name, *id;
    uint64_t hash;
    double wariness;
} ids[] = {
    {"no id", "", 0x30406ea523c53def, 0.18848315746051456},
    {"a name", "cluster-1", 0x99d75bfa886d86e5, 0.6009423720028534},
    {"a machine id", "e0f3745b108f471cbd4883c6fbed8cdd", 0xa74033ccfdcec67c, 0.6533234000651716},
};

static void check_id(void **state)
{
    const struct IdCase *row = *state;
    assert_int_equal(wariness_hash(row->id, strlen(row->id)), row->hash);
    assert_true(wariness_of_id(row->id, strlen(row->id)) == row->wariness);
}

static void a_client_passes_at_its_second(void **state)
{
    (void)state;
    AUTO_STREAM Stream *days = from_sketch(
        (Sketch)TIMED("start_epoch: 1784728800, start_percentage: 0, duration_minutes: 2880"));
    assert_int_equal(valve_state(valve_into_b(days), ids[2].wariness, 0).opens, 1784841695);
    AUTO_STREAM Stream *minutes = from_sketch((Sketch)TEN_MINUTES);
    assert_int_equal(valve_state(valve_into_b(minutes), 0.2, 0).opens, 1000);
}

#define UNPARSED NAN

static const struct TextCase {
    const char *text;
    double wariness;
} texts[] = {
    {"-3", 0},
    {"7", 1},
    {"inf", 1},
    {"-Infinity", 0},
    {"5e-1", 0.5},
    {".5", 0.5},
    {"+.25", 0.25},
    {"5.", 1},
    {"1e999", 1},
    {"", UNPARSED},
    {"0,5", UNPARSED},
    {"0x1p-1", UNPARSED},
    {"NaN", UNPARSED},
    {" 1", UNPARSED},
    {"1 ", UNPARSED},
    {".", UNPARSED},
    {"1e", UNPARSED},
    {"--1", UNPARSED},
    {"infinit", UNPARSED},
};

static void check_text(void **state)
{
    const struct TextCase *row = *state;
    double wariness = -1;
    assert_int_equal(wariness_parse(row->text, &wariness), !isnan(row->wariness));
    assert_true(isnan(row->wariness) || wariness == row->wariness);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_client_passes_at_its_second)};
    return RUN_TABLE(levels, check_level) + RUN_TABLE(ids, check_id) +
           RUN_TABLE(texts, check_text) + cmocka_run_group_tests(tests, NULL, NULL);
}
