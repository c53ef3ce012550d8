#include "gate/forecast/forecast.h"

#include "base/map.h"

/* What the forecast keeps of one lineup. */
typedef struct {
    const ForecastLineup *lineup;
    const char **closed_by; /* by stage: the reason for which it takes no more in this sweep */
    unsigned *assumes;      /* by stage */
} Tally;

typedef struct {
    ForecastRelease *release;
    Tally *tally;
    Millis ask_at;
    Millis usable_at;                /* it is Ready, and so is all that it depends on */
    size_t *dependencies;            /* indexes of Forecast.slots */
    const ForecastRelease *unusable; /* one of those that is not */
} Slot;

typedef struct {
    Slot *slots;
    Slot **order; /* by Cluster and cluster wave */
    size_t count;
    Map tallies;
    Millis began_at, now, next;
    bool has_moved;
} Forecast;

/* Of the cluster waves below the one in hand. */
typedef struct {
    const ForecastRelease *unapplied, *unhealthy;
    unsigned assumes;
} LowerWaves;

static void look_again(Forecast *forecast, Millis at)
{
    if (at > forecast->now)
        forecast->next = MIN(forecast->next, at);
}

static MemberState member_state_at(const ForecastRelease *release, Millis now)
{
    return release->is_skipped                  ? MEMBER_SKIPPED
           : release->outlook == OUTLOOK_FAILED ? MEMBER_FAILED
           : release->outlook == OUTLOOK_COMING ? MEMBER_PENDING
           : release->ready_at <= now           ? MEMBER_HEALTHY
                                                : MEMBER_SYNCING;
}

static void count_in(const ForecastRelease *release, Millis now)
{
    stage_count(&release->lineup->stages[release->stage], member_state_at(release, now),
                release->ready_at);
}

static void recount(Forecast *forecast)
{
    MAP_EACH (&forecast->tallies, entry) {
        const Tally *tally = entry->value;
        for (size_t i = 0; i < tally->lineup->stage_count; i++) {
            Stage *stage = &tally->lineup->stages[i];
            memset(stage->members, 0, sizeof stage->members);
            stage->healthy_since = 0;
            tally->closed_by[i] = NULL;
        }
    }
    for (size_t i = 0; i < forecast->count; i++)
        if (forecast->slots[i].tally)
            count_in(forecast->slots[i].release, forecast->now);
}

/* A dependency that has nothing to sync is Ready, so its own dependencies count too. */
static void follow_dependencies(Forecast *forecast, Slot *slot)
{
    ForecastRelease *release = slot->release;
    if (slot->usable_at != NEVER)
        return;
    Millis at = release->missing_dependency ? NEVER : release->ready_at;
    slot->unusable = NULL;
    for (size_t i = 0; i < release->dependency_count; i++) {
        const Slot *other = &forecast->slots[slot->dependencies[i]];
        at = MAX(at, other->usable_at);
        release->assumes |= other->release->assumes;
        if (other->usable_at > forecast->now)
            slot->unusable = other->release;
    }
    slot->usable_at = at;
    forecast->has_moved |= at <= forecast->now;
}

static bool has_order(const ForecastLineup *lineup)
{
    return lineup && (lineup->stage_count > 1 || lineup->max_failures != SIZE_MAX);
}

static Gate ask(const Forecast *forecast, const Slot *slot, const LowerWaves *lower)
{
    const ForecastRelease *release = slot->release;
    Millis now = forecast->now;
    ReleaseFacts facts = release->facts;
    facts.move = facts.deleting ? MOVE_FINALIZE : MOVE_RECONCILE;
    Gate gate = release_decide(&facts, now).gate;
    if (gate.answer != GATE_GO)
        return gate;
    if (release->maker && release->maker->starts_at > now)
        return gate_wait(REASON_WAITING_FOR_RELEASES, NEVER, "waits for Release %s to sync",
                         release->maker->key);
    if (now < release->not_before)
        return gate_wait(REASON_WAITING_FOR_ROLLOUT, release->not_before,
                         "its update is not offered to it yet");
    facts.move = facts.deleting ? MOVE_DELETE : facts.pinned ? MOVE_RESTORE : MOVE_SYNC;
    facts.stage_approved = true;
    facts.waiting_since = forecast->began_at;

    DependencyFacts dependency = {release->missing_dependency ? DEPENDENCY_MISSING
                                                              : DEPENDENCY_NOT_READY,
                                  release->missing_dependency, NULL, "it is not expected to be"};
    dependency.key = dependency.key || !slot->unusable ? dependency.key : slot->unusable->key;
    facts.dependency = dependency.key ? &dependency : NULL;

    const ForecastRelease *before =
        facts.wave.strategy == WAIT_FOR_APPLIED ? lower->unapplied : lower->unhealthy;
    Predecessor predecessor = {0};
    if (before)
        predecessor = (Predecessor){before->key,
                                    before->facts.wave.number,
                                    before->applied_at <= now,
                                    before->assessed,
                                    false,
                                    "it is not expected to be",
                                    before->applied_at <= now ? before->applied_at : 0};
    facts.predecessors = &predecessor;
    facts.predecessor_count = before != NULL;

    const ForecastLineup *lineup = release->lineup;
    MemberState asker = member_state_at(release, now);
    if (slot->tally && has_order(lineup))
        facts.fleet = (FleetView){lineup->fleet, .planned = true, .stage = release->stage,
                                  .rollout = {lineup->fleet, lineup->stages, lineup->stage_count,
                                              lineup->max_failures, .asker = &asker}};
    return release_decide(&facts, now).gate;
}

static unsigned stage_assumptions(const Slot *slot)
{
    const ForecastRelease *release = slot->release;
    const ForecastLineup *lineup = release->lineup;
    unsigned assumes = lineup->has_query && release->stage > 0 ? ASSUMES_QUERY : 0;
    if (lineup->stages[release->stage].needs_approval && !release->facts.stage_approved)
        assumes |= ASSUMES_APPROVAL;
    for (size_t i = 0; i < release->stage; i++)
        assumes |= slot->tally->assumes[i];
    return assumes;
}

static void start(Forecast *forecast, const Slot *slot, const LowerWaves *lower)
{
    ForecastRelease *release = slot->release;
    Millis now = forecast->now;
    release->assumes |= lower->assumes | (release->maker ? release->maker->assumes : 0);
    if (slot->tally) {
        release->assumes |= stage_assumptions(slot);
        slot->tally->assumes[release->stage] |= release->assumes;
        release->lineup->stages[release->stage].members[member_state_at(release, now)]--;
    }
    release->outlook = release->is_refused ? OUTLOOK_FAILED : OUTLOOK_UNDER_WAY;
    if (!release->is_refused) {
        release->starts_at = now;
        release->applied_at = now + release->to_applied;
        release->ready_at = now + release->to_ready;
    }
    if (slot->tally)
        count_in(release, now);
    forecast->has_moved = true;
}

static void try_to_start(Forecast *forecast, Slot *slot, const LowerWaves *lower)
{
    ForecastRelease *release = slot->release;
    const char **closed_by = slot->tally ? &slot->tally->closed_by[release->stage] : NULL;
    if (slot->ask_at > forecast->now)
        return;
    /* Its stage gives all of its members the same answer. */
    if (closed_by && *closed_by) {
        release->held.reason = *closed_by;
        return;
    }
    Gate gate = ask(forecast, slot, lower);
    if (gate.answer == GATE_GO) {
        start(forecast, slot, lower);
        return;
    }
    release->held.reason = gate.reason;
    look_again(forecast, gate.look_again);
    if (str_eq(gate.reason, REASON_WAITING_FOR_WINDOW))
        slot->ask_at = gate.look_again;
    if (closed_by && reason_is_about(gate.reason, TOPIC_STAGE))
        *closed_by = gate.reason;
}

static void explain(Forecast *forecast, Slot *slot, const LowerWaves *lower)
{
    slot->release->held = ask(forecast, slot, lower);
}

typedef void Visitor(Forecast *forecast, Slot *slot, const LowerWaves *lower);

static void sweep(Forecast *forecast, Visitor *visit)
{
    LowerWaves lower = {0}, so_far = {0};
    const ForecastRelease *last = NULL;
    recount(forecast);
    for (size_t i = 0; i < forecast->count; i++) {
        Slot *slot = forecast->order[i];
        ForecastRelease *release = slot->release;
        if (!last || !str_eq(last->facts.cluster, release->facts.cluster))
            lower = so_far = (LowerWaves){0};
        else if (last->facts.wave.number != release->facts.wave.number)
            lower = so_far;
        last = release;
        follow_dependencies(forecast, slot);
        if (release->outlook == OUTLOOK_COMING)
            visit(forecast, slot, &lower);
        look_again(forecast, release->applied_at);
        look_again(forecast, release->ready_at);
        look_again(forecast, slot->ask_at);
        if (release->facts.deleting)
            continue;
        so_far.assumes |= release->assumes;
        if (!so_far.unapplied && release->applied_at > forecast->now)
            so_far.unapplied = release;
        if (!so_far.unhealthy && (!release->assessed || release->ready_at > forecast->now))
            so_far.unhealthy = release;
    }
}

static int compare_slots(const void *left, const void *right)
{
    const ForecastRelease *a = (*(Slot *const *)left)->release;
    const ForecastRelease *b = (*(Slot *const *)right)->release;
    int32_t first = a->facts.wave.number, second = b->facts.wave.number;
    return strcmp(str_or(a->facts.cluster, ""), str_or(b->facts.cluster, ""))
               ?: (first > second) - (first < second) ?: strcmp(a->key, b->key);
}

static Tally *tally_for(Forecast *forecast, const ForecastLineup *lineup)
{
    AUTO_FREE char *key = xasprintf("%p", (const void *)lineup);
    Tally *tally = map_get(&forecast->tallies, key);
    if (tally)
        return tally;
    tally = NEW(Tally);
    *tally = (Tally){lineup, xcalloc(lineup->stage_count, sizeof(char *)),
                     xcalloc(lineup->stage_count, sizeof(unsigned))};
    map_put(&forecast->tallies, key, tally);
    return tally;
}

static void tally_free(Tally *tally)
{
    free(tally->closed_by);
    free(tally->assumes);
    free(tally);
}

static void set_times(ForecastRelease *release, Millis now)
{
    if (release->outlook == OUTLOOK_COMING || release->outlook == OUTLOOK_FAILED)
        release->starts_at = release->ready_at = NEVER;
    if (release->outlook == OUTLOOK_COMING)
        release->applied_at = NEVER;
    if (release->outlook != OUTLOOK_UNDER_WAY)
        return;
    if (release->applied_at == NEVER)
        release->applied_at = MAX(release->starts_at + release->to_applied, now);
    release->ready_at = MAX(release->starts_at + release->to_ready, now);
}

void forecast_releases(ForecastRelease *releases, size_t count, Millis now)
{
    Forecast forecast = {xcalloc(count, sizeof(Slot)), xcalloc(count, sizeof(Slot *)), count,
                         .began_at = now, .next = now};
    for (size_t i = 0; i < count; i++) {
        ForecastRelease *release = &releases[i];
        Slot *slot = forecast.order[i] = &forecast.slots[i];
        *slot = (Slot){release, .usable_at = NEVER,
                       .dependencies = xcalloc(release->dependency_count, sizeof(size_t))};
        for (size_t k = 0; k < release->dependency_count; k++)
            slot->dependencies[k] = (size_t)(release->dependencies[k] - releases);
        if (release->lineup && !release->facts.deleting)
            slot->tally = tally_for(&forecast, release->lineup);
        release->held = gate_go();
        set_times(release, now);
    }
    qsort(forecast.order, count, sizeof(Slot *), compare_slots);
    while (forecast.next != NEVER) {
        forecast.now = forecast.next;
        do {
            forecast.next = NEVER;
            forecast.has_moved = false;
            sweep(&forecast, try_to_start);
        } while (forecast.has_moved);
    }
    sweep(&forecast, explain);
    for (size_t i = 0; i < count; i++)
        free(forecast.slots[i].dependencies);
    MAP_FREE_VALUES(&forecast.tallies, tally_free);
    free(forecast.order);
    free(forecast.slots);
}
