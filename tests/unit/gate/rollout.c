#include "gate/rollout.h"
#include "unit.h"

enum { MOST_STAGES = 4, HEALTHY_AT = 1000, SOAK = 100, INTERVAL = 10, SOAKED = HEALTHY_AT + SOAK };

/* A stage is written with one letter for each member, in the order of MemberState. */
static const char letters[] = "upshfkr";

static Stage stage_of(const char *name, const char *members)
{
    Stage stage = {.name = name, .soak = SOAK};
    for (const char *at = members; *at; at++)
        stage_count(&stage, (MemberState)(strchr(letters, *at) - letters), HEALTHY_AT);
    return stage;
}

typedef struct {
    const char *name, *first, *second, *own;
    size_t max_failures;
    Millis now;
    const char *says; /* NULL for Go */
} TurnCase;

static const TurnCase turns[] = {
    {"all before have soaked", "hh", "h", "p", 0, SOAKED, NULL},
    {"a soak is whole", "h", "h", "p", 0, SOAKED - 1, "stage first of Fleet f to soak"},
    {"one that has yet to start holds", "hp", "h", "p", 0, SOAKED, "first of Fleet f to be"},
    {"one that is syncing holds", "h", "hs", "p", 0, SOAKED, "second of Fleet f to be"},
    {"an empty stage is passed over", "h", "", "p", 0, SOAKED, NULL},
    {"but not the first", "", "h", "p", 0, SOAKED, "selects no Cluster"},
    {"an empty stage hides none before it", "s", "", "p", 0, SOAKED, "first of Fleet f to be"},
    {"one that is skipped does not hold", "hk", "h", "p", 0, SOAKED, NULL},
    {"a stage that is all skipped holds", "kk", "h", "p", 0, SOAKED, "to be healthy"},
    {"a failure within the budget passes", "hf", "h", "p", 1, SOAKED, NULL},
    {"a stage that has all failed holds", "f", "h", "p", 1, SOAKED, "to be healthy"},
    {"the budget is for all stages", "hf", "h", "fp", 1, SOAKED, "halted"},
    {"a failure in its own stage halts", "h", "h", "fp", 0, SOAKED, "halted"},
    {"one that is retrying still halts", "h", "h", "rp", 0, SOAKED, "halted"},
    {"one that is retrying holds its stage", "hr", "h", "p", 1, SOAKED, "to be healthy"},
    {"one not looked at may have failed", "h", "h", "up", 0, SOAKED, "yet to look"},
    {"that is no matter without a budget", "h", "h", "ufp", SIZE_MAX, SOAKED, NULL},
};

static void check_answer(const Gate *gate, const char *says)
{
    assert_int_equal(gate->answer, says ? GATE_WAIT : GATE_GO);
    if (says)
        assert_contains(gate->message, says);
}

static void check_turn(void **state)
{
    const TurnCase *c = *state;
    Stage stages[] = {stage_of("first", c->first), stage_of("second", c->second),
                      stage_of("own", c->own)};
    Rollout rollout = {"f", stages, COUNT(stages), c->max_failures, {0}, NULL};
    Gate gate = rollout_gate(&rollout, 2, c->now, NULL);
    check_answer(&gate, c->says);
    assert_int_equal(gate.look_again, c->says && strstr(c->says, "soak") ? SOAKED : NEVER);
}

typedef struct {
    const char *name, *before;
    bool holds;
    Millis asked_at, now;
    const char *says;
    Millis due;
} QueryCase;

static const QueryCase queries[] = {
    {"it holds", "h", true, SOAKED, SOAKED, NULL, SOAKED + INTERVAL},
    {"it does not hold", "h", false, SOAKED, SOAKED, "query", SOAKED + INTERVAL},
    {"an answer from the soak is asked again", "h", true, SOAKED - 1, SOAKED, "query", SOAKED},
    {"an answer lasts until the next", "h", true, SOAKED, SOAKED + 20, NULL, SOAKED + INTERVAL},
    {"an old answer does not count", "h", true, SOAKED, SOAKED + 21, "query", SOAKED + INTERVAL},
    {"it is not asked during a soak", "h", true, 0, SOAKED - 1, "soak", NEVER},
    {"nor before the stage is healthy", "s", true, SOAKED, SOAKED, "healthy", NEVER},
};

static void check_query(void **state)
{
    const QueryCase *c = *state;
    Stage stages[] = {stage_of("first", c->before), stage_of("own", "p")};
    QueryResult query = {true, c->holds, c->asked_at, c->asked_at, INTERVAL, NULL};
    Millis due = NEVER;
    Gate gate =
        rollout_gate(&(Rollout){"f", stages, COUNT(stages), 0, query, NULL}, 1, c->now, &due);
    check_answer(&gate, c->says);
    assert_int_equal(due, c->due);
}

typedef struct {
    const char *name, *members;
    size_t max_concurrent;
    const char *says;
} SlotCase;

static const SlotCase slots[] = {
    {"no limit", "sssp", 0, NULL},
    {"a slot is free", "sp", 2, NULL},
    {"all slots are taken", "ssp", 2, "at most 2 clusters"},
    {"only those syncing have a slot", "hfkp", 1, NULL},
    {"one that is retrying has a slot", "rp", 1, "at most 1 cluster at"},
};

static void check_slot(void **state)
{
    const SlotCase *c = *state;
    Stage stage = stage_of("own", c->members);
    stage.max_concurrent = c->max_concurrent;
    Gate gate = rollout_slot_gate(&(Rollout){"f", &stage, 1, 0, {0}, NULL}, 0);
    check_answer(&gate, c->says);
}

typedef struct {
    const char *name, *members; /* the first asks */
    const char *turn_says, *slot_says;
} AskerCase;

static const AskerCase askers[] = {
    {"its own failure does not halt it", "fp", NULL, NULL},
    {"another's failure does", "ff", "halted", NULL},
    {"it does not wait for its own slot", "sp", NULL, NULL},
    {"nor for its own retry", "rp", NULL, NULL},
    {"it waits for another's retry", "pr", "halted", "at most 1"},
    {"it need not have been looked at itself", "up", NULL, NULL},
    {"the others have to be", "uu", "yet to look", NULL},
};

static void check_asker(void **state)
{
    const AskerCase *c = *state;
    Stage stage = stage_of("own", c->members);
    stage.max_concurrent = 1;
    MemberState asker = (MemberState)(strchr(letters, *c->members) - letters);
    Rollout rollout = {"f", &stage, 1, 0, {0}, &asker};
    Gate turn = rollout_gate(&rollout, 0, SOAKED, NULL), slot = rollout_slot_gate(&rollout, 0);
    check_answer(&turn, c->turn_says);
    check_answer(&slot, c->slot_says);
}

typedef struct {
    size_t stage;
    MemberState state;
    Millis healthy_since;
} Cluster;

typedef struct {
    Cluster clusters[12];
    Stage stages[MOST_STAGES]; /* not counted */
    size_t max_failures;
} World;

static World random_world(uint64_t *seed)
{
    World world = {.max_failures = random_below(seed, 3)};
    for (size_t i = 0; i < MOST_STAGES; i++) {
        world.stages[i].name = "some";
        world.stages[i].max_concurrent = random_below(seed, 3);
        world.stages[i].soak = (Millis)random_below(seed, 30);
    }
    for (size_t i = 0; i < COUNT(world.clusters); i++) {
        world.clusters[i].stage = random_below(seed, MOST_STAGES);
        world.clusters[i].state = random_below(seed, 10) ? MEMBER_PENDING : MEMBER_SKIPPED;
    }
    return world;
}

static bool gates_allow(const World *world, size_t stage, Millis now)
{
    Stage stages[MOST_STAGES];
    memcpy(stages, world->stages, sizeof stages);
    for (size_t i = 0; i < COUNT(world->clusters); i++) {
        const Cluster *cluster = &world->clusters[i];
        stage_count(&stages[cluster->stage], cluster->state, cluster->healthy_since);
    }
    Rollout rollout = {"f", stages, MOST_STAGES, world->max_failures, {0}, NULL};
    return rollout_gate(&rollout, stage, now, NULL).answer == GATE_GO &&
           rollout_slot_gate(&rollout, stage).answer == GATE_GO;
}

/* The same rules, cluster by cluster. */
static bool rules_allow(const World *world, size_t stage, Millis now)
{
    size_t failed = 0, syncing = 0;
    bool has_members[MOST_STAGES] = {0}, has_healthy[MOST_STAGES] = {0};
    for (size_t i = 0; i < COUNT(world->clusters); i++) {
        const Cluster *other = &world->clusters[i];
        bool healthy = other->state == MEMBER_HEALTHY;
        failed += other->state == MEMBER_FAILED;
        syncing += other->state == MEMBER_SYNCING && other->stage == stage;
        if (other->stage >= stage)
            continue;
        if (other->state == MEMBER_PENDING || other->state == MEMBER_SYNCING ||
            (healthy && now - other->healthy_since < world->stages[other->stage].soak))
            return false;
        has_members[other->stage] = true;
        has_healthy[other->stage] |= healthy;
    }
    size_t places = world->stages[stage].max_concurrent;
    return (stage == 0 || has_members[0]) &&
           memcmp(has_members, has_healthy, sizeof has_members) == 0 &&
           failed <= world->max_failures && (!places || syncing < places);
}

static void random_rollouts_follow_the_rules(void **state)
{
    (void)state;
    uint64_t seed = 8;
    size_t last_stage_starts = 0;
    for (int round = 0; round < 300; round++) {
        World world = random_world(&seed);
        for (Millis now = 1; now < 500; now++) {
            Cluster *cluster = &world.clusters[random_below(&seed, COUNT(world.clusters))];
            bool allowed = gates_allow(&world, cluster->stage, now);
            assert_int_equal(allowed, rules_allow(&world, cluster->stage, now));
            if (cluster->state == MEMBER_PENDING && allowed) {
                cluster->state = MEMBER_SYNCING;
                last_stage_starts += cluster->stage == MOST_STAGES - 1;
            } else if (cluster->state == MEMBER_SYNCING) {
                cluster->state = random_below(&seed, 8) ? MEMBER_HEALTHY : MEMBER_FAILED;
                cluster->healthy_since = now;
            } else if (cluster->state == MEMBER_HEALTHY && random_below(&seed, 50) == 0) {
                cluster->state = MEMBER_PENDING;
            }
        }
    }
    assert_true(last_stage_starts > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_rollouts_follow_the_rules)};
    return RUN_TABLE(turns, check_turn) + RUN_TABLE(queries, check_query) +
           RUN_TABLE(slots, check_slot) + RUN_TABLE(askers, check_asker) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
