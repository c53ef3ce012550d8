/* What Releases add to /metrics. */
#include "control/release/release.h"

#include "base/metrics.h"
#include "io/loop.h"

/* Naming every Release that passes through a sync would make a series for each. */
#define NAMED_AFTER MINUTE

static Metric releases = {"convoy_releases", "Releases by the reason of their Applied condition.",
                          METRIC_GAUGE, .labels = {"reason"}};
static Metric held = {"convoy_gate_held_seconds_total",
                      "Time for which Releases were not Applied, by reason.", METRIC_COUNTER,
                      .labels = {"reason"}};
static Metric not_ready = {"convoy_release_not_ready_seconds",
                           "How long a Release has not been Ready, once that is over a minute.",
                           METRIC_GAUGE, .labels = {"release_namespace", "release", "reason"}};
static Metric sync_time = {"convoy_sync_seconds", "From the start of a sync until it is applied.",
                           METRIC_HISTOGRAM,
                           .bounds = {0.1, 0.25, 1, 2.5, 10, 30, 60, 300, 900, 3600}};
static Metric changes = {"convoy_object_changes_total",
                         "What was done to deployed objects; repaired is drift.", METRIC_COUNTER,
                         .labels = {"change"}};

static Metric renders = {"convoy_renders_total",
                         "Renders of a Release's content, without those that were skipped.",
                         METRIC_COUNTER, .labels = {NULL}};

void release_count_render(void)
{
    SERIES(renders, NULL)->value++;
}

static void count_time_held(Measure *measure)
{
    Millis now = clock_steady();
    if (measure->is_held)
        SERIES(held, measure->reason)->value += (double)(now - measure->counted_at) / SECOND;
    measure->counted_at = now;
}

void release_measure(Release *release, const char *reason, bool applied, const char *not_ready_for)
{
    Measure *measure = &release->measure;
    const Run *last = history_last(release->link.inventory);
    Millis applied_at = release->runs.current ? last->applied_at : 0;
    /* One that was applied before a restart has been counted then. */
    if (applied_at >= measure->watched_since && applied_at != measure->applied_at)
        series_observe(SERIES(sync_time, NULL), (double)(applied_at - last->started_at) / SECOND);
    measure->applied_at = applied_at ?: measure->applied_at;
    if (!measure->not_ready_for)
        measure->not_ready_since = clock_steady();
    measure->not_ready_for = not_ready_for;
    if (str_eq(reason, measure->reason))
        return;
    release_stop_measuring(release);
    measure->reason = reason;
    measure->is_held = !applied;
    SERIES(releases, reason)->value++;
}

void release_stop_measuring(Release *release)
{
    Measure *measure = &release->measure;
    count_time_held(measure);
    if (measure->reason)
        SERIES(releases, TAKE(measure->reason))->value--;
    measure->is_held = false;
}

void release_measure_change(const Change *change)
{
    if (change->object && change->type != CHANGE_WARNING)
        SERIES(changes, change_name(change->type))->value++;
}

void releases_collect(const Controller *controller)
{
    metric_clear(&not_ready);
    SERIES(changes, change_name(CHANGE_REPAIRED)); /* so that the first drift is an increase */
    Millis now = clock_steady();
    MAP_EACH (&controller->releases->objects, slot) {
        Measure *measure = &((Release *)slot->value)->measure;
        if (measure->is_held)
            count_time_held(measure);
        if (!measure->not_ready_for || now - measure->not_ready_since < NAMED_AFTER)
            continue;
        AUTO_FREE char *namespace = xstrndup(slot->key, strcspn(slot->key, "/"));
        SERIES(not_ready, namespace, strchr(slot->key, '/') + 1, measure->not_ready_for)->value =
            (double)(now - measure->not_ready_since) / SECOND;
    }
}
