/* What gate/forecast says of the scene, to be compared with what then happens in it. */
#pragma once

#include "gate/forecast/forecast.h"
#include "sync/simulation/memory.h"

typedef struct {
    Millis starts_at[MOST_APPS]; /* 0 for one that has nothing to start */
} Prophecy;

static void read_outlook(const App *app, ForecastRelease *out)
{
    const Run *run = &app->record.run;
    bool has_begun = files_in(&run->id) == head_files(app)->id;
    out->outlook = !has_begun        ? OUTLOOK_COMING
                   : run->healthy_at ? OUTLOOK_SETTLED
                                     : OUTLOOK_UNDER_WAY;
    out->starts_at = run->started_at;
    out->applied_at = run->applied_at ?: NEVER;
    out->ready_at = run->healthy_at;
    out->assessed = true;
    out->to_applied = scene.setup.waits_for_health ? READY_AFTER : 0;
    out->to_ready = READY_AFTER;
}

/* Of two that can take the same slot, the first by name does, or else the last. */
static Prophecy prophesy(bool last_wins)
{
    static const char *const keys[] = {"0", "1", "2", "3"};
    Stage stages[] = {{"canary", .soak = SOAK}, {"prod", .max_concurrent = 1}};
    ForecastLineup lineup = {"fleet", stages, COUNT(stages), scene.setup.max_failures, false};
    ForecastRelease releases[MOST_APPS] = {0};
    const ForecastRelease *base = &releases[BASE];
    EACH_APP (app) {
        ForecastRelease *release = &releases[app->index];
        Peers peers;
        ReleaseFacts seen = observe(app, NULL, MOVE_WAVE, &peers);
        release->key = keys[last_wins ? MOST_APPS - 1 - app->index : app->index];
        release->facts = (ReleaseFacts){
            .spec = seen.spec,
            .cluster = app->site == &scene.sites[MANUAL] && app->manual ? "own" : "shared",
            .paused_by = seen.paused_by,
            .schedules = seen.schedules,
            .timeout = seen.timeout,
            .wave = seen.wave};
        read_outlook(app, release);
        release->lineup = scene.setup.has_fleet ? &lineup : NULL;
        release->stage = app->index >= CANARIES;
        release->dependencies = &base;
        release->dependency_count = seen.dependency != NULL;
    }
    Prophecy prophecy = {0};
    EACH_APP (app)
        prophecy.starts_at[app->index] = releases[app->index].outlook == OUTLOOK_COMING;
    forecast_releases(releases, (size_t)scene.app_count, scene.now);
    EACH_APP (app)
        if (prophecy.starts_at[app->index])
            prophecy.starts_at[app->index] = releases[app->index].starts_at;
    return prophecy;
}

static bool prophecy_holds(const Prophecy *prophecy)
{
    bool holds = true;
    EACH_APP (app) {
        const Run *run = &app->record.run;
        Millis expected = prophecy->starts_at[app->index];
        Millis began = files_in(&run->id) == head_files(app)->id ? run->started_at : NEVER;
        say(app, "was forecast for %.3f", (double)(expected - START) / SECOND);
        holds &= !expected || expected == began;
    }
    return holds;
}
