/* What people and faults do to the scene. A seed gives the whole history beforehand, so it is the
 * same whatever the controller does. */
#pragma once

#include "sync/simulation/reconcile.h"

/* Name, and how often it is drawn with a Fleet and without. Those that last have an end. */
#define EVENT_KINDS(KIND)                                                                          \
    KIND(GOOD_COMMIT, 8, 9)                                                                        \
    KIND(BAD_COMMIT, 10, 7)                                                                        \
    KIND(BROKEN_COMMIT, 2, 2)                                                                      \
    KIND(SHRINKING_COMMIT, 0, 3)                                                                   \
    KIND(README_COMMIT, 8, 5)                                                                      \
    KIND(REVERT, 5, 4)                                                                             \
    KIND(OVERLAY_COMMIT, 4, 3)                                                                     \
    KIND(DRIFT, 2, 2)                                                                              \
    KIND(SYNC_REQUEST, 7, 18)                                                                      \
    KIND(ROLLBACK_REQUEST, 5, 7)                                                                   \
    KIND(DELETION, 1, 2)                                                                           \
    KIND(FREEZE, 2, 3)                                                                             \
    KIND(FAILED_FETCH, 2, 2)                                                                       \
    KIND(FAILED_RENDER, 2, 1)                                                                      \
    KIND(OUTAGE, 12, 3)                                                                            \
    KIND(DENIAL, 5, 1)                                                                             \
    KIND(FLAP, 3, 2)                                                                               \
    KIND(PAUSE, 6, 7)                                                                              \
    KIND(PIN, 3, 3)                                                                                \
    KIND(DOWNTIME, 2, 2)                                                                           \
    KIND(CRASH, 4, 3)

typedef enum {
#define KIND(name, ...) name,
    EVENT_KINDS(KIND)
#undef KIND
} EventKind;

static const struct {
    const char *name;
    unsigned weight[2];
} event_kinds[] = {
#define KIND(name, with_fleet, without) {#name, {without, with_fleet}},
    EVENT_KINDS(KIND)
#undef KIND
};

typedef struct {
    Millis at;
    EventKind kind;
    bool ends; /* an earlier event with the same dice */
    int app;
    unsigned dice;
} Event;

typedef struct {
    Setup setup;
    Event events[2 * MOST_EVENTS];
    int count;
    uint64_t order_seed; /* of the reconciles */
} History;

static bool one_in(uint64_t *seed, uint64_t count)
{
    return random_below(seed, count) == 0;
}

static EventKind draw_kind(uint64_t *seed, bool has_fleet)
{
    uint64_t total = 0;
    EventKind drawn = 0;
    for (EventKind kind = 0; kind < COUNT(event_kinds); kind++)
        total += event_kinds[kind].weight[has_fleet];
    for (uint64_t left = random_below(seed, total); left >= event_kinds[drawn].weight[has_fleet];)
        left -= event_kinds[drawn++].weight[has_fleet];
    return drawn;
}

static int compare_events(const void *left, const void *right)
{
    Millis a = ((const Event *)left)->at, b = ((const Event *)right)->at;
    return (a > b) - (a < b);
}

static Millis draw_seconds(uint64_t *seed, uint64_t most)
{
    return (Millis)(1 + random_below(seed, most)) * SECOND;
}

static History history_draw(uint64_t seed)
{
    History history = {.order_seed = random_below(&seed, UINT64_MAX)};
    Setup *setup = &history.setup;
    setup->has_fleet = !one_in(&seed, 3);
    setup->depends = history.order_seed % 2;
    setup->waits_for_health = one_in(&seed, 2);
    setup->rolls_back = one_in(&seed, 2);
    setup->retries = one_in(&seed, 5);
    setup->max_failures = one_in(&seed, 8);
    for (int i = 0; i < MOST_APPS; i++)
        setup->has_window[i] = one_in(&seed, setup->has_fleet ? 8 : 3);
    Millis at = START + draw_seconds(&seed, 900);
    for (int left = 3 + (int)random_below(&seed, MOST_EVENTS - 6); left > 0; left--) {
        /* Each has its own millisecond, so that the timers of one never tie with another. */
        Event event = {at + history.count + 1, .kind = draw_kind(&seed, setup->has_fleet)};
        event.dice = (unsigned)random_below(&seed, 1 << 16);
        event.app = (int)random_below(&seed, setup->has_fleet ? MOST_APPS + CANARIES : MANUAL + 2);
        event.app = setup->has_fleet ? event.app % MOST_APPS : MIN(event.app, MANUAL);
        history.events[history.count++] = event;
        if (event.kind >= FAILED_FETCH) {
            event.ends = true;
            event.at += draw_seconds(&seed, event.kind >= DOWNTIME ? 600 : 1500) + 1;
            history.events[history.count++] = event;
        }
        at += draw_seconds(&seed, one_in(&seed, 2) ? 120 : 600);
    }
    qsort(history.events, (size_t)history.count, sizeof(Event), compare_events);
    return history;
}

static void commit(const Event *event)
{
    int id = ++scene.head;
    int from = event->kind == REVERT ? MAX(id - 2 - (int)(event->dice % 4 == 0), 1) : id - 1;
    scene.commits[id] = scene.commits[from];
    EACH_APP (app) {
        Files *files = &scene.commits[id].files[app->index];
        bool is_hit =
            app->index == event->app || event->dice >> 2 * app->index & 1 & event->dice >> 9;
        if (event->kind == OVERLAY_COMMIT && app->index == event->app)
            *files = (Files){id, .bad = event->dice % 3 == 0};
        else if (event->kind < README_COMMIT)
            *files = (Files){id, .bad = is_hit && event->kind == BAD_COMMIT,
                             .broken = is_hit && event->kind == BROKEN_COMMIT,
                             .shrunk = event->kind == SHRINKING_COMMIT};
        release_note_change(app);
        say(app, "is offered %d%s%s%s", files->id, files->bad ? ", bad" : "",
            files->broken ? ", broken" : "", files->shrunk ? ", shrunk" : "");
    }
}

static void annotate(App *app, const char *key, const char *value)
{
    json_set_text(json_ensure(app->object, "metadata.annotations"), key, value);
}

static void request(App *app, const char *annotation, Wish wish)
{
    TimeText now = time_text(scene.now);
    say(app, "is asked%s%s%s", wish.override ? " --ignore-window" : "",
        wish.rerender ? " --rerender" : "", wish.mass_prune ? " --allow-mass-prune" : "");
    annotate(app, annotation, now.text);
    if (wish.override) {
        annotate(app, ANNOTATION_IGNORE_WINDOW, now.text);
        annotate(app, ANNOTATION_IGNORE_WINDOW_REASON, "an emergency");
    }
    if (wish.rerender)
        annotate(app, ANNOTATION_RERENDER_REQUESTED, now.text);
    if (wish.mass_prune)
        annotate(app, ANNOTATION_MASS_PRUNE_REQUESTED, now.text);
    wish.open = true;
    bool is_sync = str_eq(annotation, ANNOTATION_SYNC_REQUESTED);
    *(is_sync ? &known[app->index].sync : &known[app->index].rollback) = wish;
    if (is_sync)
        release_note_change(app);
}

/* The command names the render, and refuses if there is none. */
static void request_rollback(App *app, bool override)
{
    const Run *good = plan_previous_good(&app->record);
    if (!good)
        return;
    annotate(app, ANNOTATION_ROLLBACK_TO, good->id.hex);
    request(app, ANNOTATION_ROLLBACK_REQUESTED, (Wish){.override = override});
}

static void edit_spec(App *app)
{
    app->generation++;
    release_note_change(app);
}

static void pause_or_resume(App *app, const Event *event)
{
    if (event->dice % 3 == 0) {
        app->paused = !event->ends;
        edit_spec(app);
    } else if (event->dice % 3 == 1 || !scene.setup.has_fleet)
        app->site->paused = !event->ends;
    else if (!scene.fleet_gone)
        scene.fleet_paused = !event->ends;
    say(app, "paused: Release %d, Cluster %d, Fleet %d", app->paused, app->site->paused,
        scene.fleet_paused);
}

static void pin_or_unpin(App *app, const Event *event)
{
    const Run *run = record_run(&app->record, event->dice % (app->record.history_count + 1));
    app->pin = event->ends ? 0 : files_in(&run->id);
    say(app, "pin: %d", app->pin);
    edit_spec(app);
}

static void delete_some(App *app, bool pauses_first)
{
    scene.fleet_paused |= pauses_first && scene.setup.has_fleet && !scene.fleet_deleting;
    if (scene.setup.has_fleet)
        scene.fleet_deleting = true;
    else if (app->index == BASE)
        start_deleting(&scene.apps[WEB]);
    if (!scene.setup.has_fleet)
        start_deleting(app);
}

static void freeze(Site *site, unsigned dice)
{
    site->frozen_from = scene.now - scene.now % SECOND + dice % 300 * SECOND;
    site->frozen_to = site->frozen_from + (60 + dice % 1200) * SECOND;
    site_write_schedule(site);
}

/* It stops at its next write to an inventory, and stays down. */
static bool crash_is_coming;

static void history_play(const Event *event)
{
    App *app = &scene.apps[event->app];
    unsigned dice = event->dice;
    say(app, "%s%s", event_kinds[event->kind].name, event->ends ? " ends" : "");
    switch (event->kind) {
    case DRIFT:
        app->drifted = app->live;
        break;
    case SYNC_REQUEST:
        request(app, ANNOTATION_SYNC_REQUESTED,
                (Wish){.override = dice & 1, .rerender = dice & 2, .mass_prune = dice & 4});
        break;
    case ROLLBACK_REQUEST:
        request_rollback(app, dice & 1);
        break;
    case DELETION:
        delete_some(app, dice % 4 == 0);
        break;
    case FREEZE:
        freeze(app->site, dice);
        break;
    case FAILED_FETCH:
        scene.fetch_fails = !event->ends;
        if (!event->ends)
            commit(&(Event){.kind = dice & 1 ? GOOD_COMMIT : README_COMMIT});
        EACH_APP (each)
            release_note_change(each);
        break;
    case FAILED_RENDER:
        if (!event->ends)
            commit(&(Event){.kind = GOOD_COMMIT});
        else if (!known[app->index].admitted)
            known[app->index].failed = 0;
        app->cannot_render = !event->ends;
        break;
    case OUTAGE:
        app->site->down = !event->ends;
        break;
    case DENIAL:
        app->denied = !event->ends;
        break;
    case FLAP:
        app->flapping = !event->ends;
        break;
    case PAUSE:
        pause_or_resume(app, event);
        break;
    case PIN:
        pin_or_unpin(app, event);
        break;
    case DOWNTIME:
    case CRASH:
        crash_is_coming = event->kind == CRASH && !event->ends;
        scene.controller_down = event->kind == DOWNTIME && !event->ends;
        if (scene.controller_down)
            forget_everything();
        break;
    default:
        commit(event);
    }
}

/* Once the faults are over, people do what the manual says: resume, commit a fix where something
 * has failed, and sync the manual Release. */
static void history_mend(void)
{
    bool needs_fix = false;
    EACH_APP (app)
        needs_fix |= head_files(app)->bad || head_files(app)->shrunk || is_failing(app) ||
                     known[app->index].rollback.open;
    say(NULL, "THE FAULTS ARE OVER");
    scene.fleet_paused = false;
    if (needs_fix)
        commit(&(Event){.kind = GOOD_COMMIT});
    if (!scene.setup.has_fleet)
        request(&scene.apps[MANUAL], ANNOTATION_SYNC_REQUESTED, (Wish){0});
}
