#include "gate/fleet.h"
#include "gate/release/decide.h"
#include "unit.h"

#define NOW ((Millis)1800000000 * SECOND + 30 * MINUTE)

/* Each closes one gate, or changes how one is asked. */
enum {
    DENIED = 1 << 0,
    DOWN = 1 << 1,
    INVALID = 1 << 2,
    DELETING = 1 << 3,
    SUPERSEDED = 1 << 4,
    MANUAL = 1 << 5,
    LOWER_WAVE = 1 << 6,
    HIGHER_WAVE = 1 << 7,
    CANARY = 1 << 8,
    PAUSED = 1 << 9,
    CLOSED = 1 << 10,
    UNRENDERED = 1 << 11,
    EARLY = 1 << 12,
    UNCONFIRMED = 1 << 13,
    NO_SLOT = 1 << 14,

    APPROVED = 1 << 15,
    OVERRIDE = 1 << 16,
    FROZEN = 1 << 17,
    REMOVAL = 1 << 18,
    AGAIN = 1 << 19,
    HALTED = 1 << 20,
    PINNED = 1 << 21,
    KEEPS = 1 << 22,
    ABANDONS = 1 << 23,
    NO_FINALIZER = 1 << 24,
    DEPENDENCY = 1 << 25,
    DEPENDENT = 1 << 26,
};

static ReleasePhase decide(int given, Move move, Decision *out)
{
    AUTO_JSON json_t *spec = json_pack("{s:{s:b}}", "syncPolicy", "automatic", !(given & MANUAL));
    AUTO_JSON json_t *window = json_pack("{s:s,s:s}", "cron", "0 * * * *", "duration", "10m");
    AUTO_JSON json_t *freeze = json_pack("{s:[{s:s,s:s}]}", "freezes", "from", time_text(NOW).text,
                                         "to", time_text(NOW + HOUR).text);
    Gate newest = gate_wait(REASON_WAITING_FOR_CLUSTER_WAVE, NEVER, "it waits");
    Stage stages[] = {{.name = "canary"}, {"own", .max_concurrent = 1}};
    stage_count(&stages[0], given & CANARY ? MEMBER_SYNCING : MEMBER_HEALTHY, 1);
    stage_count(&stages[1], given & NO_SLOT ? MEMBER_SYNCING : MEMBER_PENDING, 0);
    stage_count(&stages[1], given & HALTED ? MEMBER_FAILED : MEMBER_PENDING, 0);
    ReleaseFacts facts = {
        .move = move,
        .spec = spec,
        .namespace = "shop",
        .invalid = given & INVALID ? "a field is wrong" : NULL,
        .denied_by = {"Cluster", given & DENIED ? "a/b" : NULL},
        .denied_field = "spec.clusterRef",
        .cluster = "a/b",
        .cluster_trouble = given & DOWN ? "no answer" : NULL,
        .pinned = given & PINNED,
        .deleting = given & (DELETING | REMOVAL),
        .has_finalizer = !(given & NO_FINALIZER),
        .keeps_workloads = given & KEEPS,
        .abandons_unreachable = given & ABANDONS,
        .is_removal = given & REMOVAL,
        .successor = given & HIGHER_WAVE ? "shop/web" : NULL,
        .successor_deleting = given & HIGHER_WAVE,
        .dependent = given & DEPENDENT ? "shop/web" : NULL,
        .dependent_deleting = given & DEPENDENT,
        .dependency =
            &(DependencyFacts){given & DEPENDENCY ? DEPENDENCY_NOT_READY : DEPENDENCY_READY,
                               .key = "shop/db"},
        .approved = given & APPROVED,
        .rendered_early = given & EARLY,
        .update = given & UNCONFIRMED ? UPDATE_UNCONFIRMED : UPDATE_CONFIRMED,
        .update_to = "2.0.0",
        .stream = "shop/stable",
        .newest = given & SUPERSEDED ? &newest : NULL,
        .newest_is_rendered = true,
        .paused_by = {"Fleet", given & PAUSED ? "shop/f" : NULL},
        .schedules = {given & CLOSED ? window : NULL, .cluster = given & FROZEN ? freeze : NULL},
        .ignores_window = given & OVERRIDE,
        .wave = {1, WAIT_FOR_APPLIED, NEVER},
        .predecessors = &(Predecessor){"shop/base", .applied = !(given & LOWER_WAVE)},
        .predecessor_count = 1,
        .unrendered = given & UNRENDERED ? "shop/other" : NULL,
        .fleet = {"shop/f", .planned = true, .rollout = {"shop/f", stages, .stage_count = 2},
                  .stage = 1},
        .tries_again = given & AGAIN};
    if (move & (MOVE_RECONCILE | MOVE_FINALIZE))
        return release_phase(&facts, NOW, out);
    *out = release_decide(&facts, NOW);
    return RELEASE_FOLLOWING;
}

static const char *reason_for(int given, Move move)
{
    Decision decision;
    decide(given, move, &decision);
    return decision.gate.reason;
}

#define BEGINS (MOVE_SYNC | MOVE_RESTORE | MOVE_FALL_BACK | MOVE_DELETE)
#define GOES_ON (MOVE_RETRY | MOVE_WAVE | MOVE_PRUNE | MOVE_LATE_PRUNE)

typedef struct {
    const char *name;
    int given;
    const char *reason;
    int holds; /* these moves, and no others */
} GateCase;

/* In the order in which they are asked. */
static const GateCase gates[] = {
    {"a namespace that is not allowed may still delete", DENIED, REASON_NOT_ALLOWED,
     MOVE_RECONCILE},
    {"a cluster that is down blocks all work", DOWN, REASON_WAITING_FOR_CLUSTER,
     MOVE_RECONCILE | MOVE_FINALIZE},
    {"an invalid spec may still delete", INVALID, REASON_INVALID, MOVE_RECONCILE},
    {"a deletion ends all other writes", DELETING, REASON_DELETING,
     BEGINS | GOES_ON | MOVE_WRITE | MOVE_REPAIR},
    {"a superseded sync only repairs", SUPERSEDED, REASON_SUPERSEDED,
     BEGINS | GOES_ON | MOVE_WRITE},
    {"a manual Release neither syncs nor repairs", MANUAL, REASON_WAITING_FOR_SYNC,
     MOVE_SYNC | MOVE_REPAIR},
    {"a dependency holds a sync and its final render", DEPENDENCY, REASON_WAITING_FOR_DEPENDENCY,
     MOVE_SYNC | MOVE_RENDER},
    {"a lower wave holds a sync and its final render", LOWER_WAVE, REASON_WAITING_FOR_CLUSTER_WAVE,
     MOVE_SYNC | MOVE_RENDER},
    {"a higher wave is deleted first", HIGHER_WAVE, REASON_WAITING_FOR_CLUSTER_WAVE, MOVE_DELETE},
    {"a dependent is deleted first", DEPENDENT, REASON_WAITING_FOR_DEPENDENCY, MOVE_DELETE},
    {"a stage holds only new revisions", CANARY, REASON_WAITING_FOR_STAGE, MOVE_SYNC},
    {"a pause lets only the started wave finish", PAUSED, REASON_PAUSED,
     BEGINS | GOES_ON | MOVE_REPAIR},
    {"a window lets a sync finish and fall back", CLOSED, REASON_WAITING_FOR_WINDOW,
     MOVE_SYNC | MOVE_RESTORE | MOVE_DELETE | MOVE_RETRY | MOVE_REPAIR | MOVE_LATE_PRUNE},
    {"a handover holds only pruning", UNRENDERED, REASON_WAITING_FOR_RELEASES, MOVE_PRUNE},
    {"an early render is made again", EARLY, REASON_APPLYING, MOVE_SYNC},
    {"an update is confirmed first", UNCONFIRMED, REASON_WAITING_FOR_STREAM, MOVE_SYNC},
    {"a slot is needed only for a new revision", NO_SLOT, REASON_WAITING_FOR_SLOT, MOVE_SYNC},
};

static void check_gate(void **state)
{
    const GateCase *c = *state;
    int later = 0, held = 0;
    for (const GateCase *row = c + 1; row < gates + COUNT(gates); row++)
        later |= row->given;
    for (int move = MOVE_RECONCILE; move <= MOVE_LATE_PRUNE; move <<= 1)
        held |= *reason_for(c->given, move) ? move : 0;
    assert_int_equal(held, c->holds);
    Move first = c->holds & -c->holds;
    assert_string_equal(reason_for(c->given, first), c->reason);
    assert_string_equal(reason_for(c->given | (later & ~DELETING), first), c->reason);
}

typedef struct {
    const char *name;
    int given;
    Move move;
    const char *reason;
} MoveCase;

static const MoveCase moves[] = {
    {"an approval lets a manual Release sync", MANUAL | APPROVED, MOVE_SYNC, ""},
    {"it does not let it repair", MANUAL | APPROVED, MOVE_REPAIR, REASON_DRIFTED},
    {"an override passes a window", CLOSED | OVERRIDE, MOVE_SYNC, ""},
    {"only to begin", CLOSED | OVERRIDE, MOVE_REPAIR, REASON_WAITING_FOR_WINDOW},
    {"it passes no freeze", FROZEN | OVERRIDE, MOVE_SYNC, REASON_WAITING_FOR_WINDOW},
    {"it passes no pause", PAUSED | OVERRIDE, MOVE_SYNC, REASON_PAUSED},
    {"it passes no stage", CANARY | OVERRIDE, MOVE_SYNC, REASON_WAITING_FOR_STAGE},
    {"the removal itself goes on", REMOVAL, MOVE_DELETE, ""},
    {"a manual sync is not superseded", SUPERSEDED | MANUAL, MOVE_WAVE, ""},
    {"another try waits for no earlier stage", CANARY | AGAIN, MOVE_SYNC, ""},
    {"it waits for a halt", HALTED | AGAIN, MOVE_SYNC, REASON_ROLLOUT_HALTED},
    {"it waits for a slot", NO_SLOT | AGAIN, MOVE_SYNC, REASON_WAITING_FOR_SLOT},
};

static void check_move(void **state)
{
    const MoveCase *c = *state;
    assert_string_equal(reason_for(c->given, c->move), c->reason);
}

typedef struct {
    const char *name;
    int given;
    ReleasePhase phase;
} PhaseCase;

static const PhaseCase phases[] = {
    {"it follows its source", 0, RELEASE_FOLLOWING},
    {"a pause is no phase", PAUSED, RELEASE_FOLLOWING},
    {"a pin", PINNED, RELEASE_PINNED},
    {"an outage comes before a pin", PINNED | DOWN, RELEASE_BLOCKED},
    {"a deletion comes before a pin", PINNED | DELETING, RELEASE_DELETING},
    {"an invalid Release can be deleted", DELETING | INVALID | DENIED, RELEASE_DELETING},
    {"a deletion waits for its cluster", DELETING | DOWN, RELEASE_BLOCKED},
    {"unless it may abandon it", DELETING | DOWN | ABANDONS, RELEASE_ORPHANING},
    {"it abandons none that answers", DELETING | ABANDONS, RELEASE_DELETING},
    {"keeping workloads needs no cluster", DELETING | DOWN | KEEPS, RELEASE_ORPHANING},
    {"without a finalizer it is over", DELETING | DOWN | NO_FINALIZER, RELEASE_DELETED},
};

static void check_phase(void **state)
{
    const PhaseCase *c = *state;
    Decision why;
    assert_int_equal(decide(c->given, c->given & DELETING ? MOVE_FINALIZE : MOVE_RECONCILE, &why),
                     c->phase);
    assert_int_equal(why.gate.answer != GATE_GO, c->phase == RELEASE_BLOCKED);
}

static const Gate rolled_out = {GATE_GO, REASON_ROLLED_OUT, NEVER, ""};
static const Gate rolling = {GATE_WAIT, REASON_ROLLING_OUT, NEVER, ""};
static const Gate problem = {GATE_STOP, REASON_INVALID, NEVER, ""};

typedef struct {
    const char *name;
    FleetFacts facts;
    FleetPhase phase;
    const char *reason;
} FleetCase;

static const FleetCase fleets[] = {
    {"it shows its progress",
     {.releases = 1, .progress = &rolling},
     FLEET_ACTIVE,
     REASON_ROLLING_OUT},
    {"a pause explains a wait",
     {.paused = true, .releases = 1, .progress = &rolling},
     FLEET_ACTIVE,
     REASON_PAUSED},
    {"a pause leaves it Ready",
     {.paused = true, .releases = 1, .progress = &rolled_out},
     FLEET_ACTIVE,
     REASON_ROLLED_OUT},
    {"a problem comes before a pause",
     {.paused = true, .problem = &problem},
     FLEET_ACTIVE,
     REASON_INVALID},
    {"an empty Fleet is not Ready", {.progress = &rolled_out}, FLEET_ACTIVE, REASON_NO_RELEASES},
    {"a pause holds its deletion",
     {.deleting = true, .paused = true, .problem = &problem},
     FLEET_HELD,
     REASON_PAUSED},
    {"nothing else does", {.deleting = true, .problem = &problem}, FLEET_DELETED, REASON_INVALID},
};

static void check_fleet(void **state)
{
    const FleetCase *c = *state;
    assert_int_equal(fleet_phase(&c->facts), c->phase);
    Gate gate = fleet_decide(&c->facts);
    assert_string_equal(gate.reason, c->reason);
}

int main(void)
{
    return RUN_TABLE(gates, check_gate) + RUN_TABLE(moves, check_move) +
           RUN_TABLE(phases, check_phase) + RUN_TABLE(fleets, check_fleet);
}
