#include "gate/order.h"
#include "unit.h"

#define APPLIED(number)                                                                            \
    {                                                                                              \
        number, WAIT_FOR_APPLIED, NEVER                                                            \
    }
#define HEALTHY(number)                                                                            \
    {                                                                                              \
        number, WAIT_FOR_HEALTHY, NEVER                                                            \
    }
#define LIMITED(number, limit)                                                                     \
    {                                                                                              \
        number, WAIT_FOR_HEALTHY_WITH_TIMEOUT, limit                                               \
    }
#define SICK "Deployment db is Progressing"

typedef struct {
    const char *name;
    WaveRule rule;
    PreviousWave previous;
    Millis now;
    GateAnswer answer;
    Millis look_again;
    const char *message;
} WaveCase;

static const WaveCase wave_cases[] = {
    {"applied is enough by default", APPLIED(1), {0, 100, SICK, true}, 900, GATE_GO, NEVER, ""},
    {"health opens the gate", HEALTHY(1), {0, 100, NULL, false}, 900, GATE_GO, NEVER, ""},
    {"without a limit it waits for ever",
     HEALTHY(1),
     {-5, 100, SICK, false},
     NEVER - 1,
     GATE_WAIT,
     NEVER,
     "wave 1 waits for wave -5 to be healthy: " SICK},
    {"a timeout means nothing to plain waitForHealthy",
     {1, WAIT_FOR_HEALTHY, 50},
     {0, 100, SICK, false},
     900,
     GATE_WAIT,
     NEVER,
     SICK},
    {"the limit runs from the previous wave's start",
     LIMITED(1, 50),
     {0, 100, SICK, false},
     149,
     GATE_WAIT,
     150,
     SICK},
    {"the limit is inclusive",
     LIMITED(1, 50),
     {0, 100, SICK, false},
     150,
     GATE_STOP,
     NEVER,
     "not healthy within 50ms: " SICK},
    {"late success counts", LIMITED(1, 50), {0, 100, NULL, false}, 900, GATE_GO, NEVER, ""},
    {"what cannot recover is not waited for",
     HEALTHY(1),
     {0, 100, SICK, true},
     101,
     GATE_STOP,
     NEVER,
     "will not become healthy"},
};

static void check_wave(void **state)
{
    const WaveCase *row = *state;
    Gate gate = wave_gate(&row->rule, &row->previous, row->now);
    assert_int_equal(gate.answer, row->answer);
    assert_int_equal(gate.look_again, row->look_again);
    assert_contains(gate.message, row->message);
}

typedef struct {
    const char *name;
    WaveRule rule;
    Predecessor before;
    Millis now; /* the wait began at 100 */
    GateAnswer answer;
    const char *message;
} ClusterCase;

static const ClusterCase cluster_cases[] = {
    {"equal waves do not wait", HEALTHY(1), {.name = "a/db", .wave = 1}, 100, GATE_GO, ""},
    {"a higher wave is not awaited", HEALTHY(1), {.name = "a/db", .wave = 2}, 100, GATE_GO, ""},
    {"a lower one is, by name",
     APPLIED(1),
     {.name = "a/db", .trouble = SICK},
     100,
     GATE_WAIT,
     "Release a/db (cluster wave 0) to be applied: " SICK},
    {"applied is enough by default",
     APPLIED(1),
     {.name = "a/db", .applied = true},
     100,
     GATE_GO,
     ""},
    {"the health of an older revision does not count",
     HEALTHY(1),
     {.name = "a/db", .assessed = true, .healthy = true},
     100,
     GATE_WAIT,
     "to be healthy"},
    {"no assessment is not health",
     HEALTHY(1),
     {.name = "a/db", .applied = true, .healthy = true},
     100,
     GATE_WAIT,
     "no health assessment"},
    {"health opens the gate", HEALTHY(1), {"a/db", 0, true, true, true, NULL, 0}, 100, GATE_GO, ""},
    {"the limit runs from its apply",
     LIMITED(1, 50),
     {"a/db", 0, true, true, false, SICK, 200},
     249,
     GATE_WAIT,
     SICK},
    {"and then fails",
     LIMITED(1, 50),
     {"a/db", 0, true, true, false, SICK, 200},
     250,
     GATE_STOP,
     "within 50ms"},
    {"an old apply does not use the limit up",
     LIMITED(1, 50),
     {"a/db", 0, true, true, false, SICK, 1},
     149,
     GATE_WAIT,
     SICK},
    {"no limit given is none", LIMITED(1, NEVER), {.name = "a/db"}, NEVER - 1, GATE_WAIT, "a/db"},
};

static void check_cluster(void **state)
{
    const ClusterCase *row = *state;
    Gate gate = cluster_wave_gate(&row->rule, &row->before, 100, row->now);
    assert_int_equal(gate.answer, row->answer);
    assert_contains(gate.message, row->message);
}

static void a_wave_takes_the_strictest_rule_in_any_order(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        WaveRule merged = {0};
        bool gated = false;
        Millis shortest = NEVER;
        for (uint64_t i = 0, count = 1 + random_below(&seed, 6); i < count; i++) {
            WaveRule rule = {0, (WaveStrategy)random_below(&seed, 3),
                             1 + (Millis)random_below(&seed, 100)};
            gated |= rule.strategy != WAIT_FOR_APPLIED;
            if (rule.strategy == WAIT_FOR_HEALTHY_WITH_TIMEOUT)
                shortest = MIN(shortest, rule.timeout);
            if (i == 0)
                merged = rule;
            wave_rule_merge(&merged, &rule);
        }
        Gate gate = wave_gate(&merged, &(PreviousWave){.trouble = SICK}, 0);
        assert_int_equal(gate.answer, gated ? GATE_WAIT : GATE_GO);
        assert_int_equal(gate.look_again, shortest);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wave_takes_the_strictest_rule_in_any_order)};
    return cmocka_run_group_tests(tests, NULL, NULL) + RUN_TABLE(wave_cases, check_wave) +
           RUN_TABLE(cluster_cases, check_cluster);
}
