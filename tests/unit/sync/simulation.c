/* Plays seeded histories against the real decisions of src/gate and src/sync/plan, with a fake
 * clock and no API server. Each is played twice, the second time with restarts. See
 * docs/development/faults.md.
 *
 *   test_sync_simulation          all histories
 *   test_sync_simulation SEED     one, with all that happens in it */
#include "sync/simulation/forecast.h"
#include "sync/simulation/history.h"

enum { HISTORIES = 10000, MOST_LINES = 1024, MOST_RECONCILES = 200, MOST_INSTANTS = 1000 };

/* A Release at the end of an instant in which it changed. */
typedef struct {
    Millis at;
    int app;
    const char *reason, *counted;
    int begun; /* which syncs it began, as digits */
    bool has_just_failed;
} Line;

typedef struct {
    Line lines[MOST_LINES];
    size_t count;
    Line last[MOST_APPS];
    int begun[MOST_APPS];
} Trace;

static Trace plain, twin, *trace;
static uint64_t restart_seed, order_seed, idle_seed;
static int order[MOST_APPS + 1]; /* the last is the Fleet */
static bool restarted_midway;    /* in this instant */
static jmp_buf crash;

#define SITUATIONS(ROW)                                                                            \
    ROW(HALT, "a halted rollout")                                                                  \
    ROW(HALT_IN_OUTAGE, "a README commit while a failed canary is unreachable")                    \
    ROW(OUTAGE_IN_SOAK, "an outage during a soak")                                                 \
    ROW(SKIPPED_CANARY, "a stage passed without an unreachable canary")                            \
    ROW(REFUSAL, "a sync that was refused in its dry run")                                         \
    ROW(SLOT_WAIT, "a wait for a slot")                                                            \
    ROW(WAVE_FAILURE, "a cluster wave that failed")                                                \
    ROW(WINDOW_WAIT, "a wait for a window or a freeze")                                            \
    ROW(OVERRIDE, "a sync outside its window")                                                     \
    ROW(RERENDER, "a sync with --rerender")                                                        \
    ROW(MASS_PRUNE, "an approved mass prune")                                                      \
    ROW(ASKED_ROLLBACK, "a rollback that was asked for")                                           \
    ROW(FALL_BACK, "an automatic rollback")                                                        \
    ROW(PINNING, "a pin that was deployed")                                                        \
    ROW(PAUSED_SYNC, "a pause during a sync")                                                      \
    ROW(HELD_DELETION, "the deletion of a paused Fleet")                                           \
    ROW(REMOVAL, "a deletion that began")                                                          \
    ROW(WAITING_REQUEST, "a restart while a request waits")                                        \
    ROW(LOST_STATUS, "a crash between the inventory and the status")                               \
    ROW(LONG_CRASH, "such a crash, and downtime after it")

typedef enum {
#define ROW(name, words) name,
    SITUATIONS(ROW)
#undef ROW
        SITUATION_COUNT
} Situation;

static bool occurred[SITUATION_COUNT];

static void shuffle_order(uint64_t *seed)
{
    for (int i = 0; i < (int)COUNT(order); i++) {
        int other = (int)random_below(seed, (uint64_t)i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

static void restart(void)
{
    say(NULL, "the controller restarts");
    EACH_APP (app)
        occurred[WAITING_REQUEST] |= release_of(app)->state.sync_pending;
    forget_everything();
}

static bool twin_restarts(uint64_t odds)
{
    return trace == &twin && one_in(&restart_seed, odds);
}

static void inventory_saved(void)
{
    memory.has_changed = true;
    if (!crash_is_coming && !twin_restarts(40))
        return;
    say(NULL, "the controller crashes before it writes the status");
    occurred[crash_is_coming ? LONG_CRASH : LOST_STATUS] = true;
    scene.controller_down = crash_is_coming;
    crash_is_coming = false;
    longjmp(crash, 1);
}

static void note_beginning(const Step *step, Beginning what)
{
    static const char *const names[] = {"a sync", "a pin", "a rollback", "an automatic rollback",
                                        "its deletion"};
    const App *app = step->app;
    say(app, "begins %s of %d", names[what], step->sync->files);
    int *begun = &trace->begun[app->index];
    *begun = *begun % 1000 * 1000 + ((int)what + 1) * 100 + step->sync->files;
    occurred[OVERRIDE] |= step->policy.override && !is_in_window(app, SYNC_TIMEOUT);
    occurred[RERENDER] |= step->sync->rerendered;
    occurred[MASS_PRUNE] |= step->policy.allow_mass_prune && head_files(app)->shrunk;
    occurred[ASKED_ROLLBACK] |= what == BEGIN_ROLLBACK;
    occurred[FALL_BACK] |= what == BEGIN_FALL_BACK;
    occurred[PINNING] |= what == BEGIN_PIN;
    occurred[REMOVAL] |= what == BEGIN_DELETION;
    occurred[SKIPPED_CANARY] |= what == BEGIN_SYNC && app->index >= CANARIES &&
                                scene.setup.has_fleet && scene.sites[0].down;
}

static void note_situations(const App *app, const Event *event)
{
    const Known *own = &known[app->index];
    bool lost_canary = scene.setup.has_fleet && app->index < CANARIES && app->site->down;
    occurred[HALT] |= app->reason == REASON_ROLLOUT_HALTED;
    occurred[HALT_IN_OUTAGE] |= lost_canary && own->failed && event && event->kind == README_COMMIT;
    occurred[OUTAGE_IN_SOAK] |= lost_canary && own->on_trial && !own->changing;
    occurred[REFUSAL] |= own->refused != 0;
    occurred[SLOT_WAIT] |= app->reason == REASON_WAITING_FOR_SLOT;
    occurred[WAVE_FAILURE] |= app->reason == REASON_CLUSTER_WAVE_FAILED;
    occurred[WINDOW_WAIT] |= app->reason == REASON_WAITING_FOR_WINDOW;
    occurred[PAUSED_SYNC] |= is_paused(app) && app->record.run.state == RUN_GOING;
    occurred[HELD_DELETION] |= scene.fleet_deleting && scene.fleet_paused;
}

/* Reconciles everything in turn, until a whole round changes nothing. */
static void reconcile_all(void)
{
    for (size_t turn = 0, quiet = 0; quiet < COUNT(order); turn++) {
        int index = order[turn % COUNT(order)];
        require(turn < MOST_RECONCILES, scene.apps, "convergence: reconciles come to rest");
        if (*violation)
            return;
        memory.has_changed = false;
        if (index == MOST_APPS && scene.setup.has_fleet && !scene.fleet_gone)
            fleet_reconcile();
        else if (index < scene.app_count && !scene.apps[index].gone)
            release_reconcile(&scene.apps[index]);
        quiet = memory.has_changed ? 0 : quiet + 1;
        if (!quiet && !crash_is_coming && twin_restarts(150))
            longjmp(crash, 1);
    }
}

static void settle(void)
{
    if (setjmp(crash)) {
        restarted_midway |= !scene.controller_down;
        restart();
    }
    if (!scene.controller_down)
        reconcile_all();
}

static void play_instant(const Event *event)
{
    oracle_before();
    shuffle_order(&(uint64_t){order_seed + (uint64_t)scene.now});
    settle();
    oracle_after();
    EACH_APP (app) {
        note_situations(app, event);
        Line line = {scene.now,
                     app->index,
                     app->gone ? "gone" : app->reason,
                     app->counted,
                     trace->begun[app->index],
                     false};
        Line *last = &trace->last[app->index];
        line.has_just_failed = str_eq(line.counted, "failed") && line.counted != last->counted;
        trace->begun[app->index] = 0;
        if (!line.begun && line.reason == last->reason && line.counted == last->counted)
            continue;
        say(app, "%s%s%s", line.reason, scene.setup.has_fleet ? ", counts as " : "",
            scene.setup.has_fleet ? line.counted : "");
        require(line.reason != REASON_CLUSTER_WAVE_FAILED ||
                    last->reason != REASON_WAITING_FOR_CLUSTER_WAVE ||
                    !known[app->index].stays_paused,
                app, "limit: no cluster wave fails during a pause");
        assert_true(trace->count < MOST_LINES);
        trace->lines[trace->count++] = *last = line;
    }
}

/* The next time at which the controller has asked to be woken, or Pods get ready. */
static Millis next_timer(void)
{
    Millis next = NEVER;
    EACH_APP (app) {
        Millis look_again = app->gone || scene.controller_down ? 0 : release_of(app)->look_again;
        Millis ready_at = app->written_at + READY_AFTER;
        next = MIN(next, look_again > scene.now ? look_again : NEVER);
        next = MIN(next, ready_at > scene.now ? ready_at : NEVER);
    }
    return next;
}

/* The instants at which the twin restarted with reconciles still to do. */
static Millis midway[MOST_INSTANTS];
static size_t midway_count;

static void play_at(Millis at, const Event *event)
{
    /* Where the twin restarts with nothing to do, the other only reconciles. */
    uint64_t dice = idle_seed + (uint64_t)at;
    if (!scene.controller_down && at - scene.now > 1 && one_in(&dice, 12)) {
        scene.now += 1 + (Millis)random_below(&dice, (uint64_t)(at - scene.now - 1));
        if (trace == &twin)
            restart();
        play_instant(NULL);
    }
    scene.now = at;
    restarted_midway = false;
    if (event)
        history_play(event);
    play_instant(event);
    if (restarted_midway && midway_count < MOST_INSTANTS)
        midway[midway_count++] = at;
}

static void play_until(Millis end)
{
    for (Millis at; !*violation && (at = next_timer()) < end;)
        play_at(at, NULL);
}

static void begin_playing(uint64_t seed, const History *history, Trace *out)
{
    trace = out;
    trace->count = midway_count = 0;
    memset(trace->last, 0, sizeof trace->last);
    memset(trace->begun, 0, sizeof trace->begun);
    memset(known, 0, sizeof known);
    memset(published, 0, sizeof published);
    restart_seed = ~seed;
    order_seed = history->order_seed;
    idle_seed = ~order_seed;
    crash_is_coming = false;
    scene_open(&history->setup);
    say(NULL, "%s", out == &twin ? "THE SAME WITH RESTARTS" : "THE HISTORY");
    if (!scene.setup.has_fleet)
        request(&scene.apps[MANUAL], ANNOTATION_SYNC_REQUESTED, (Wish){0});
    play_at(START, NULL);
}

static void end_playing(void)
{
    EACH_APP (app)
        release_state_clear(&release_of(app)->state);
    memset(&memory, 0, sizeof memory);
    scene_close();
}

static void play(uint64_t seed, const History *history, Trace *out)
{
    begin_playing(seed, history, out);
    for (const Event *event = history->events;
         event < history->events + history->count && !*violation; event++) {
        play_until(event->at);
        play_at(event->at, event);
    }
    Millis calm = history->events[history->count - 1].at + 90 * MINUTE + 100;
    play_until(calm);
    if (!*violation) {
        scene.now = calm;
        history_mend();
        play_instant(NULL);
        play_until(calm + 6 * HOUR);
        oracle_converged();
    }
    end_playing();
}

static bool is_same_line(const Line *a, const Line *b)
{
    return a->at == b->at && a->app == b->app && a->begun == b->begun && a->reason == b->reason &&
           a->counted == b->counted;
}

/* How many syncs a stage began at that instant. Sets a bit in *who for each Release. */
static int count_begun(const Trace *of, Millis at, bool later_stage, unsigned *who)
{
    int count = 0;
    for (const Line *line = of->lines; line < of->lines + of->count; line++) {
        if (line->at == at && line->begun && (line->app >= CANARIES) == later_stage) {
            *who |= 1U << line->app;
            count++;
        }
    }
    return count;
}

/* Members that can begin at one instant race: for a slot, or with the news of a failure. A restart
 * in the middle of that instant may change who wins. No more of them may begin in a stage, unless
 * the failure is itself of that instant. */
static bool is_race(Millis at)
{
    bool restarted = false;
    for (size_t i = 0; i < midway_count; i++)
        restarted |= midway[i] == at;
    bool fresh_failure = false, more = false;
    for (const Line *line = plain.lines; line < plain.lines + plain.count; line++)
        fresh_failure |= line->at == at && line->has_just_failed;
    unsigned before = 0, after = 0;
    for (int later = 0; later <= 1; later++)
        more |= count_begun(&twin, at, later, &after) > count_begun(&plain, at, later, &before);
    return restarted && before != after && (!more || fresh_failure);
}

static size_t races;

static void compare_twins(const History *history)
{
    size_t same = 0;
    while (same < MIN(plain.count, twin.count) &&
           is_same_line(&plain.lines[same], &twin.lines[same]))
        same++;
    if (same == plain.count && same == twin.count)
        return;
    Millis at = MIN(same < plain.count ? plain.lines[same].at : NEVER,
                    same < twin.count ? twin.lines[same].at : NEVER);
    if (history->setup.has_fleet && is_race(at))
        races++;
    else
        message_format(violation, "restart: it changes no decision (at %.3f)",
                       (double)(at - START) / SECOND);
}

static bool history_holds(uint64_t seed)
{
    History history = history_draw(seed);
    const Setup *setup = &history.setup;
    if (verbose)
        printf(
            "waits for health %d, rolls back %d, retries %d, maxFailures %zu, windows %d%d%d%d\n",
            setup->waits_for_health, setup->rolls_back, setup->retries, setup->max_failures,
            setup->has_window[0], setup->has_window[1], setup->has_window[2], setup->has_window[3]);
    *violation = 0;
    play(seed, &history, &plain);
    if (!*violation)
        play(seed, &history, &twin);
    if (!*violation)
        compare_twins(&history);
    return !*violation;
}

static bool replay(uint64_t seed)
{
    verbose = true;
    bool holds = history_holds(seed);
    printf("seed %ju %s%s\n", (uintmax_t)seed, holds ? "holds" : "breaks ", violation);
    return holds;
}

static void test_histories(void **state UNUSED)
{
    static const char *const words[] = {
#define ROW(name, words) words,
        SITUATIONS(ROW)
#undef ROW
    };
    size_t counts[SITUATION_COUNT] = {0};
    for (uint64_t seed = 1; seed <= HISTORIES; seed++) {
        memset(occurred, 0, sizeof occurred);
        if (!history_holds(seed)) {
            replay(seed);
            fail_msg("to replay it, run test_sync_simulation %ju", (uintmax_t)seed);
        }
        for (Situation i = 0; i < SITUATION_COUNT; i++)
            counts[i] += occurred[i];
    }
    printf("Of %d histories:\n%6zu were compared only up to a race\n", HISTORIES, races);
    for (Situation i = 0; i < SITUATION_COUNT; i++)
        printf("%6zu had %s\n", counts[i], words[i]);
    for (Situation i = 0; i < SITUATION_COUNT; i++)
        if (counts[i] < HISTORIES / 500)
            fail_msg("too few histories had %s", words[i]);
    assert_true(races < HISTORIES / 20);
}

/* Members that are free at one instant race for their stage's one slot. */
static bool came_true(const Prophecy *either)
{
    return prophecy_holds(&either[0]) || prophecy_holds(&either[1]);
}

/* Forecasts a commit as it comes, and again when its rollout is under way. */
static bool forecasts_hold(uint64_t seed, size_t *delayed)
{
    History history = history_draw(seed);
    for (int i = 0; i < MOST_APPS; i++)
        history.setup.has_window[i] = one_in(&seed, 2);
    begin_playing(seed, &history, &plain);
    Millis at = START + 6 * HOUR + draw_seconds(&seed, 3600);
    play_until(at);
    for (EventKind kind = FREEZE; kind <= PAUSE; kind += PAUSE - FREEZE)
        if (one_in(&seed, kind == FREEZE ? 2 : 6))
            play_at(at++, &(Event){.kind = kind,
                                   .app = (int)random_below(&seed, 3),
                                   .dice = (unsigned)random_below(&seed, 1 << 16)});
    scene.now = at;
    commit(&(Event){.kind = one_in(&seed, 3) ? OVERLAY_COMMIT : GOOD_COMMIT,
                    .app = (int)random_below(&seed, 3),
                    .dice = 1});
    Prophecy first[] = {prophesy(false), prophesy(true)};
    play_instant(NULL);
    Millis later = at + draw_seconds(&seed, 1800);
    play_until(later);
    play_at(later, NULL);
    Prophecy second[] = {prophesy(false), prophesy(true)};
    play_until(at + 12 * HOUR);
    EACH_APP (app)
        *delayed += app->record.run.started_at > at;
    bool holds = came_true(first) && came_true(second);
    end_playing();
    return holds;
}

static void test_forecasts(void **state UNUSED)
{
    enum { COMMITS = 2000 };
    size_t delayed = 0;
    for (uint64_t seed = 1; seed <= COMMITS; seed++) {
        *violation = 0;
        if (forecasts_hold(seed, &delayed) && !*violation)
            continue;
        verbose = true;
        forecasts_hold(seed, &delayed);
        fail_msg("the forecast of seed %ju is wrong %s", (uintmax_t)seed, violation);
    }
    printf("Of %d commits, %zu syncs began later, each when it was forecast\n", COMMITS, delayed);
    assert_true(delayed > COMMITS);
}

int main(int argc, char **argv)
{
    int64_t seed;
    if (argc == 2 && str_to_int(argv[1], &seed))
        return !replay((uint64_t)seed);
    if (argc > 1) {
        fprintf(stderr, "usage: %s [SEED]\n", argv[0]);
        return 2;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_histories),
                                       cmocka_unit_test(test_forecasts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
