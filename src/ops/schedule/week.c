#include "ops/schedule/week.h"

#include "gate/schedule/civil.h"
#include "gate/schedule/search.h"

static void add_stretch(Stretches *stretches, Window window, Window extent, const char *reason)
{
    Window cut = {MAX(window.start, extent.start), MIN(window.end, extent.end)};
    *ARRAY_PUSH(stretches->items, stretches->count) = (Stretch){cut, reason};
}

static void add_freeze(Week *week, const Period *freeze)
{
    Window next = period_next(freeze, week->extent.start);
    while (next.start < week->extent.end) {
        Window joined = next;
        while ((next = period_next(freeze, joined.end)).start <= joined.end &&
               joined.end < week->extent.end)
            joined.end = next.end;
        add_stretch(&week->frozen, joined, week->extent, freeze->reason);
        if (joined.end >= week->extent.end)
            return;
    }
}

static int by_start(const void *left, const void *right)
{
    const Stretch *a = left, *b = right;
    return (a->window.start > b->window.start) - (a->window.start < b->window.start);
}

Window week_part(const Week *week, Millis after_first_midnight, Millis length)
{
    Millis local = week->first_midnight + after_first_midnight;
    return (Window){zone_first_instant(week->zone, local),
                    zone_first_instant(week->zone, local + length)};
}

bool week_make(const Schedules *schedules, const Zone *zone, Millis now, Week *out, Err *err)
{
    AUTO_TIMETABLE Timetable timetable = {0};
    *out = (Week){.now = now};
    if (!timetable_read(schedules, false, &timetable, err))
        return false;
    out->zone = zone ? zone : timetable_zone(&timetable);
    out->first_midnight = floor_div(zone_latest_local(out->zone, now), DAY) * DAY;
    out->extent = week_part(out, 0, WEEK_DAYS * DAY);
    for (Window window = {.end = out->extent.start}; window.end < out->extent.end;) {
        Millis from = window.end;
        if (!window_next(schedules, from, &window, err))
            return false;
        if (window.start < out->extent.end)
            add_stretch(&out->open, window, (Window){from, out->extent.end}, NULL);
    }
    for (size_t i = 0; i < timetable.freezes.count; i++)
        add_freeze(out, &timetable.freezes.items[i]);
    if (out->frozen.count > 0)
        qsort(out->frozen.items, out->frozen.count, sizeof(Stretch), by_start);
    out->following = (Window){NEVER, NEVER};
    return window_next(schedules, now, &out->next, err) &&
           (out->next.end == NEVER || window_next(schedules, out->next.end, &out->following, err));
}

void week_free(Week *week)
{
    free(week->open.items);
    free(week->frozen.items);
    *week = (Week){0};
}
