/* The rules of the manual, checked against the true world. The oracle calls none of the functions
 * under test, and reads neither a status nor an inventory. It holds the controller only to what
 * could be seen: nothing while it is down, and nothing inside a cluster that is. */
#pragma once

#include "sync/simulation/scene.h"

typedef enum { BEGIN_SYNC, BEGIN_PIN, BEGIN_ROLLBACK, BEGIN_FALL_BACK, BEGIN_DELETION } Beginning;

typedef struct {
    bool open; /* nothing has begun for it */
    bool override, rerender, mass_prune;
    int files;   /* that it is for; 0 until the controller could see it */
    bool lapsed; /* other files have come since */
} Wish;

typedef struct {
    Wish sync, rollback;
    int ran;      /* the files of the last sync that began */
    int rejected; /* those that were rolled back */
    bool applied, run_failed;
    Millis unpaused_for, looked_at; /* since that sync was last tried */
    bool was_paused, stays_paused;  /* when last seen; and the time before that too */

    int failed;   /* files that it was seen to fail on */
    int admitted; /* files for which its turn has come once */
    int refused;  /* files whose dry run failed */
    int changing; /* files that it began, and has not been healthy with */
    int on_trial; /* files that it has not soaked with */
    bool yields;  /* its next try waits for another failure, which must not wait for it in turn */
    Millis healthy_since;
} Known;

static Known known[MOST_APPS];
static char violation[MESSAGE_SIZE];

static void require(bool holds, const App *app, const char *rule)
{
    if (holds || *violation)
        return;
    message_format(violation, "%s (%s)", rule, app->name);
    say(app, "VIOLATION %s", rule);
}

static bool is_paused(const App *app)
{
    return app->paused || app->site->paused || scene.fleet_paused;
}

static bool is_watched(const App *app)
{
    return !scene.controller_down && !app->site->down && !app->gone;
}

static int offered(const App *app)
{
    return app->pin ?: head_files(app)->id;
}

static bool is_healthy_with_offer(const App *app)
{
    const Known *own = &known[app->index];
    return own->ran == offered(app) && own->applied && !own->run_failed &&
           pods_of(app) == PODS_READY && !(own->sync.open && own->refused == own->ran);
}

static bool has_soaked(const App *app)
{
    Millis since = known[app->index].healthy_since;
    return is_healthy_with_offer(app) && since && scene.now >= since + SOAK;
}

static bool is_failing(const App *app)
{
    const Known *own = &known[app->index];
    int id = offered(app);
    return files_of(app, id)->broken || app->cannot_render ||
           (own->ran == id ? own->run_failed || (own->applied && pods_of(app) == PODS_CRASHING)
                           : own->rejected == id);
}

/* A failure counts until other files are offered, it is healthy, or a person pins it. */
static bool counts_as_failed(const App *app)
{
    const Known *own = &known[app->index];
    return own->failed == offered(app) && !app->pin && !app->deleting &&
           (app->site->down || !is_healthy_with_offer(app));
}

static bool would_try_again(const App *app)
{
    return known[app->index].sync.open || known[app->index].refused == offered(app);
}

static size_t other_failures(const App *app)
{
    size_t failures = 0;
    EACH_APP (other)
        failures += other != app && counts_as_failed(other);
    return failures;
}

static void keep_if_offered(const App *app, int *files)
{
    *files = *files == offered(app) && !app->pin ? *files : 0;
}

/* Before the controller acts at this instant. */
static void oracle_before(void)
{
    EACH_APP (app) {
        Known *own = &known[app->index];
        own->unpaused_for += own->was_paused ? 0 : scene.now - own->looked_at;
        own->looked_at = scene.now;
        if (!own->changing && !own->failed && own->healthy_since &&
            scene.now >= own->healthy_since + SOAK)
            own->on_trial = 0;
        if (!scene.controller_down && (app->site->down || pods_of(app) != PODS_READY))
            own->healthy_since = 0;
        if (!is_watched(app))
            continue;
        own->stays_paused = own->was_paused && is_paused(app);
        own->was_paused = is_paused(app);
        bool is_new = own->sync.open && !own->sync.files;
        if (is_new)
            own->sync.files = offered(app);
        if (scene.fetch_fails && !app->pin) {
            own->sync.open &= !is_new || app->deleting;
            continue;
        }
        own->sync.lapsed |= own->sync.files != offered(app);
        keep_if_offered(app, &own->failed);
        keep_if_offered(app, &own->admitted);
        keep_if_offered(app, &own->refused);
        keep_if_offered(app, &own->changing);
        keep_if_offered(app, &own->on_trial);
    }
}

/* What the controller has had the chance to see by the end of this instant. */
static void oracle_after(void)
{
    EACH_APP (app) {
        Known *own = &known[app->index];
        if (!is_watched(app))
            continue;
        if (pods_of(app) == PODS_READY)
            own->healthy_since = own->healthy_since ?: scene.now;
        if (scene.fetch_fails || app->pin)
            continue;
        if (is_failing(app) || own->refused)
            own->failed = offered(app);
        if (is_healthy_with_offer(app)) {
            own->failed = own->changing = 0;
            own->on_trial = has_soaked(app) ? 0 : own->ran;
        }
    }
    EACH_APP (app)
        if (is_watched(app))
            known[app->index].yields =
                would_try_again(app) && other_failures(app) > scene.setup.max_failures;
}

static bool is_frozen(const App *app, Millis length)
{
    return scene.now < app->site->frozen_to && scene.now + MAX(length, 1) > app->site->frozen_from;
}

static bool is_in_window(const App *app, Millis length)
{
    return !app->site->has_window || scene.now % HOUR + MAX(length, 1) <= WINDOW_OPEN_FOR;
}

static void check_schedule(const App *app, Millis length, bool override)
{
    require(!is_frozen(app, length), app, "freeze: nothing starts in a freeze");
    require(override || is_in_window(app, length), app, "window: nothing starts outside a window");
}

static void check_canaries(const App *app)
{
    int passed = 0;
    for (const App *canary = scene.apps; canary < scene.apps + CANARIES; canary++) {
        if (canary->pin || counts_as_failed(canary))
            continue;
        if (canary->site->down) {
            require(known[canary->index].on_trial != offered(canary) ||
                        known[canary->index].run_failed,
                    app, "stage: an outage does not excuse a canary that has the change");
            continue;
        }
        bool excused =
            scene.setup.max_failures && (is_failing(canary) || known[canary->index].refused);
        require(excused || has_soaked(canary), app, "stage: each canary has soaked");
        passed += !excused;
    }
    require(passed, app, "stage: one canary at least is healthy");
}

static void check_fleet(const App *app)
{
    size_t failures = 0;
    EACH_APP (other) {
        const Known *theirs = &known[other->index];
        if (other == app)
            continue;
        bool yields = is_watched(other) && would_try_again(other) &&
                      (theirs->yields || counts_as_failed(app));
        failures += counts_as_failed(other) && !yields;
        if (app->index >= CANARIES && other->index >= CANARIES && !other->pin)
            require(theirs->changing != offered(other) || counts_as_failed(other) ||
                        is_failing(other) || is_healthy_with_offer(other),
                    app, "slot: one cluster of the stage changes at a time");
    }
    require(failures <= scene.setup.max_failures, app, "halt: nothing starts after a failure");
    const Known *own = &known[app->index];
    if (app->index >= CANARIES && !(own->failed && (own->admitted || own->ran == own->failed)))
        check_canaries(app);
}

static void check_sync(const App *app, int files, bool rerendered)
{
    const Known *own = &known[app->index];
    bool asked = own->sync.open && !own->sync.lapsed;
    require(files == offered(app) && !app->pin, app, "content: a sync is of the newest revision");
    require(asked || !app->manual, app, "request: a manual Release syncs what was asked for");
    require(own->sync.open || (files != own->ran && files != own->rejected), app,
            "request: nothing is tried again unasked");
    require(rerendered == (own->sync.open && own->sync.rerender), app,
            "request: it is rendered anew if that was asked for");
    require(!files_of(app, files)->shrunk || !own->ran || files_of(app, own->ran)->shrunk ||
                (asked && own->sync.mass_prune),
            app, "request: a mass prune needs approval");
    check_schedule(app, SYNC_TIMEOUT, asked && own->sync.override);
    const App *base = &scene.apps[BASE];
    if (scene.setup.has_fleet)
        check_fleet(app);
    else if (app->index == WEB && !base->deleting)
        require(is_healthy_with_offer(base), app, "order: the lower cluster wave is healthy");
}

static void oracle_begins(const App *app, Beginning what, int files, bool rerendered)
{
    Known *own = &known[app->index];
    require(!is_paused(app), app, "pause: nothing begins while it is paused");
    require(app->deleting == (what == BEGIN_DELETION), app, "deletion: it does nothing else");
    bool override = own->sync.open && !own->sync.lapsed && own->sync.override;
    switch (what) {
    case BEGIN_SYNC:
        check_sync(app, files, rerendered);
        own->changing = own->on_trial = own->admitted = files;
        own->rejected = own->refused = 0;
        break;
    case BEGIN_PIN:
        require(files == app->pin, app, "content: a pin is of the pinned render");
        check_schedule(app, SYNC_TIMEOUT, override);
        break;
    case BEGIN_ROLLBACK:
        require(own->rollback.open, app, "request: each rollback was asked for");
        check_schedule(app, SYNC_TIMEOUT, own->rollback.override);
        own->rollback.open = false;
        break;
    case BEGIN_FALL_BACK:
        require(own->run_failed, app, "rollback: only a failed sync is rolled back");
        break;
    case BEGIN_DELETION:
        check_schedule(app, SYNC_TIMEOUT, override);
        require(scene.setup.has_fleet || app->index != BASE || !scene.apps[WEB].deleting ||
                    scene.apps[WEB].gone,
                app, "order: the higher cluster wave is deleted first");
        break;
    }
    if (what == BEGIN_ROLLBACK || what == BEGIN_FALL_BACK)
        own->rejected = own->rejected ?: own->ran;
    else
        own->sync.open = false;
    own->ran = files;
    own->applied = own->run_failed = false;
    own->unpaused_for = 0;
}

static void oracle_is_refused(const App *app, int files)
{
    known[app->index].refused = known[app->index].admitted = files;
}

static void oracle_retries(const App *app)
{
    require(!is_paused(app), app, "pause: nothing is retried while it is paused");
    check_schedule(app, SYNC_TIMEOUT, false);
    known[app->index].run_failed = known[app->index].applied = false;
    known[app->index].unpaused_for = 0;
}

static void oracle_starts_wave(const App *app)
{
    require(!is_paused(app), app, "pause: no wave starts while it is paused");
    require(!app->deleting, app, "deletion: it does nothing else");
}

static void oracle_writes(const App *app, int files)
{
    if (files != app->live)
        known[app->index].healthy_since = 0;
}

static void oracle_repairs(const App *app)
{
    require(!is_paused(app), app, "pause: no drift is corrected while it is paused");
    require(!app->manual, app, "request: a manual Release corrects no drift");
    check_schedule(app, 0, false);
}

static void oracle_applies(const App *app)
{
    known[app->index].applied = true;
}

/* The source has come back to what a rollback or a pin deployed. */
static void oracle_accepts(const App *app)
{
    require(known[app->index].ran == offered(app), app, "content: only the newest ends a rollback");
    known[app->index].rejected = 0;
}

static void oracle_fails(const App *app, bool timed_out)
{
    require(!timed_out || known[app->index].unpaused_for >= SYNC_TIMEOUT, app,
            "limit: paused time does not count");
    known[app->index].run_failed = true;
}

static void oracle_converged(void)
{
    EACH_APP (app) {
        if (app->deleting || scene.fleet_deleting)
            require(app->gone && !app->live, app, "convergence: what was deleted is gone");
        else
            require(app->live == offered(app) && is_healthy_with_offer(app) && !app->drifted, app,
                    "convergence: it runs the newest revision");
    }
}
