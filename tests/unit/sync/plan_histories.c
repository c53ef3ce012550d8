/* Drives random histories of revisions, failures, kills, rollbacks and meddling through the
 * planner. What may be deleted is judged by the simulated cluster's own knowledge, never by the
 * record. */
#include "sync/plan/plan.h"
#include "unit.h"

#include <stdio.h>

enum { OBJECTS = 30, HISTORIES = 300, EVENTS = 40 };

typedef uint32_t Set; /* of objects, as bits */

typedef struct {
    bool exists;
    LiveObject live;
    char uid[16];
    bool ours;        /* we wrote this very object, and nobody has taken it since */
    bool created;     /* by us */
    unsigned made_in; /* the number of good syncs that there had been then */
} Thing;

typedef struct {
    uint64_t seed, first_seed;
    Thing things[OBJECTS];
    ObjectId *ids[OBJECTS];
    Digest owner, stranger;
    Record record;
    Buf stored;
    SyncPolicy policy;
    Set rendered;
    Set good_renders[EVENTS + 1]; /* in order */
    unsigned good_count, next_uid;
    Millis now;
} Simulation;

/* Each must occur, or the properties would hold for want of a chance to break. */
static struct {
    unsigned deletions, rollback_deletions, guard_stops, kills, protected_kept, foreign_kept;
} seen;

static bool chance(Simulation *sim, unsigned percent)
{
    return random_below(&sim->seed, 100) < percent;
}

static size_t index_of(const Entry *entry)
{
    return strtoul(entry->id->name, NULL, 10);
}

static bool is_rendered(const void *context, const Entry *entry)
{
    return ((const Simulation *)context)->rendered >> index_of(entry) & 1;
}

static const LiveObject *live_of(const void *context, const Entry *entry)
{
    const Thing *thing = &((const Simulation *)context)->things[index_of(entry)];
    return thing->exists ? &thing->live : NULL;
}

static bool is_wanted(const void *context, const Entry *entry)
{
    (void)context, (void)entry;
    return false;
}

static Digest id_of(Set render)
{
    Digest id = {""};
    snprintf(id.hex, sizeof id.hex, "%08x%024d", render, 0);
    return id;
}

static Set render_of(const Run *run)
{
    char digits[9] = "";
    memcpy(digits, run->id.hex, 8);
    return (Set)strtoul(digits, NULL, 16);
}

static void save(Simulation *sim)
{
    buf_resize(&sim->stored, 0);
    record_encode(&sim->record, &sim->stored);
    record_rest(&sim->record);
}

static void restart(Simulation *sim)
{
    Err err;
    record_clear(&sim->record);
    assert_true(record_decode(sim->stored.data, sim->stored.len, &sim->record, &err));
}

static Thing *make_thing(Simulation *sim, size_t index)
{
    Thing *thing = &sim->things[index];
    *thing = (Thing){.exists = true};
    snprintf(thing->uid, sizeof thing->uid, "uid-%u", ++sim->next_uid);
    thing->live.uid = thing->uid;
    return thing;
}

static void meddle(Simulation *sim)
{
    size_t index = random_below(&sim->seed, OBJECTS);
    Thing *thing = &sim->things[index];
    switch (random_below(&sim->seed, 7)) {
    case 0:
        thing->exists = false;
        break;
    case 1: /* someone makes it, or makes it again, perhaps with our label copied */
        make_thing(sim, index)->live.owner = chance(sim, 50) ? sim->owner : (Digest){""};
        break;
    case 2:
        thing->live.keep = chance(sim, 50) ? KEEP_PROTECTED : KEEP_QUIETLY;
        break;
    case 3:
        thing->live.owner = sim->stranger;
        thing->live.fields = sim->stranger;
        thing->ours = false;
        break;
    case 4:
        if (thing->ours)
            thing->live.owner = (Digest){""};
        break;
    default:
        thing->live.keep = KEEP_NO;
    }
}

static void write_thing(Simulation *sim, size_t index)
{
    Thing *thing = &sim->things[index];
    bool created = !thing->exists;
    if (created) {
        make_thing(sim, index);
        thing->created = true;
        thing->made_in = sim->good_count;
    }
    thing->ours = true;
    thing->live.owner = thing->live.fields = sim->owner;
    Entry *entry = record_find(&sim->record, sim->ids[index]);
    plan_written(&sim->record, entry, thing->uid, created);
    entry->hash = entry->fields = sim->owner;
}

static void expect(const Simulation *sim, bool holds, size_t index, const char *what)
{
    if (!holds)
        fail_msg("seed %llu deleted object %zu, which %s", (unsigned long long)sim->first_seed,
                 index, what);
}

/* How many good syncs there had been by the last one of another render than `undone`. */
static unsigned goods_before(const Simulation *sim, Set undone)
{
    unsigned count = sim->good_count;
    while (count > 0 && sim->good_renders[count - 1] == undone)
        count--;
    return count;
}

static void delete_thing(Simulation *sim, size_t index, RunKind kind, Set undone)
{
    Thing *thing = &sim->things[index];
    expect(sim, thing->live.keep == KEEP_NO, index, "is protected");
    expect(sim, thing->ours, index, "is not ours");
    expect(sim, !(sim->rendered >> index & 1), index, "is still rendered");
    if (kind == RUN_ROLLBACK) {
        expect(sim, thing->created, index, "was adopted");
        expect(sim, thing->made_in >= goods_before(sim, undone), index,
               "an earlier good sync created");
        seen.rollback_deletions++;
    } else {
        expect(sim, sim->policy.prune, index, "should stay, as pruning is off");
    }
    seen.deletions++;
    thing->exists = false;
}

static void prune(Simulation *sim, RunKind kind, Set undone)
{
    MAP_EACH (&sim->record.entries, slot) {
        Entry *entry = slot->value;
        StrayPlan plan =
            entry->orphaned ? plan_stray(&sim->record.run, entry, &sim->policy) : STRAY_LEAVE;
        if (plan == STRAY_LEAVE)
            continue;
        const char *why;
        Fate fate = decide_fate(entry, live_of(sim, entry), &sim->owner, &sim->policy, &why);
        if (plan == STRAY_DELETE && fate == FATE_DELETE)
            delete_thing(sim, index_of(entry), kind, undone);
        seen.protected_kept += fate == FATE_KEEP;
        seen.foreign_kept += fate == FATE_FOREIGN;
        if (plan == STRAY_RETURN || fate != FATE_KEEP)
            record_remove(&sim->record, entry);
    }
}

/* False if it failed or was killed. */
static bool apply_all(Simulation *sim)
{
    for (size_t i = 0; i < OBJECTS; i++)
        if (sim->rendered >> i & 1)
            plan_intend(&sim->record, sim->ids[i]);
    save(sim);
    for (size_t i = 0; i < OBJECTS; i++) {
        if (chance(sim, 3))
            meddle(sim);
        if (chance(sim, 1) && chance(sim, 50)) {
            seen.kills++;
            restart(sim);
            return false;
        }
        if (chance(sim, 1)) {
            plan_fail(&sim->record, REASON_APPLY_FAILED, "refused", sim->now);
            save(sim);
            return false;
        }
        if (sim->rendered >> i & 1)
            write_thing(sim, i);
    }
    return true;
}

static void run_sync(Simulation *sim, Set render, RunKind kind)
{
    Set undone = render_of(&sim->record.run);
    sim->rendered = render;
    World world = {sim, &sim->owner, is_rendered, live_of, is_wanted};
    if (kind == RUN_SYNC &&
        plan_prune_guard(&sim->record, &world, &sim->policy).answer != GATE_GO) {
        seen.guard_stops++;
        return;
    }
    Run run = {.id = id_of(render),
               .kind = kind,
               .state = RUN_GOING,
               .assessed = true,
               .bundle_stored = true};
    plan_begin(&sim->record, run, &world, &sim->policy);
    if (!apply_all(sim))
        return;
    prune(sim, kind, undone);
    plan_applied(&sim->record, ++sim->now);
    if (chance(sim, 70)) {
        sim->record.run.healthy_at = sim->now;
        sim->good_renders[sim->good_count++] = render;
    } else {
        plan_fail(&sim->record, REASON_UNHEALTHY, "it crashes", sim->now);
    }
    save(sim);
}

static Set next_revision(Simulation *sim, Set last)
{
    Set half = (Set)random_below(&sim->seed, 1U << OBJECTS);
    if (chance(sim, 15))
        return half & (Set)random_below(&sim->seed, 1U << OBJECTS);
    if (chance(sim, 10))
        return (1U << OBJECTS) - 1;
    for (uint64_t flips = random_below(&sim->seed, 5); flips > 0; flips--)
        last ^= 1U << random_below(&sim->seed, OBJECTS);
    return last;
}

static void roll_back(Simulation *sim)
{
    const Record *record = &sim->record;
    bool automatic = record->run.state == RUN_FAILED;
    const Run *target = automatic ? plan_fallback(record) : plan_previous_good(record);
    if (!target)
        return;
    /* Whatever the history's limit, a failure falls back to the last render that was healthy. */
    if (automatic)
        assert_int_equal(render_of(target), sim->good_renders[sim->good_count - 1]);
    run_sync(sim, render_of(target), RUN_ROLLBACK);
}

static void run_history(uint64_t seed)
{
    Simulation sim = {.seed = seed,
                      .first_seed = seed,
                      .owner = owner_of("a/ours"),
                      .stranger = owner_of("a/theirs")};
    for (size_t i = 0; i < OBJECTS; i++) {
        char name[8];
        snprintf(name, sizeof name, "%zu", i);
        sim.ids[i] = object_id_new("apps", "Deployment", "a", name);
    }
    sim.policy.keep_history = 1 + random_below(&sim.seed, 5);
    save(&sim);
    Set revision = 0xff;
    for (int event = 0; event < EVENTS; event++) {
        sim.policy.prune = chance(&sim, 75);
        sim.policy.allow_mass_prune = chance(&sim, 30);
        if (chance(&sim, 25))
            meddle(&sim);
        else if (chance(&sim, sim.record.run.state == RUN_FAILED ? 60 : 10))
            roll_back(&sim);
        else
            run_sync(&sim, revision = next_revision(&sim, revision) | 1, RUN_SYNC);
        assert_true(sim.record.history_count <= MAX(sim.policy.keep_history, 2));
    }
    for (size_t i = 0; i < OBJECTS; i++)
        free(sim.ids[i]);
    record_clear(&sim.record);
    buf_free(&sim.stored);
}

static void nothing_protected_foreign_or_rendered_is_deleted(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= HISTORIES; seed++)
        run_history(seed);
    print_message("%u deletions (%u by rollbacks), %u guard stops, %u kills, %u protected and %u "
                  "foreign kept\n",
                  seen.deletions, seen.rollback_deletions, seen.guard_stops, seen.kills,
                  seen.protected_kept, seen.foreign_kept);
    assert_true(seen.rollback_deletions > 100 && seen.guard_stops > 100 && seen.kills > 100 &&
                seen.protected_kept > 100 && seen.foreign_kept > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_protected_foreign_or_rendered_is_deleted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
