#include "ops/schedule/week.h"

#include "base/str.h"
#include "gate/schedule/civil.h"
#include "gate/schedule/search.h"

/* Of a freeze that is made of pieces which touch, and may never end. */
enum { MOST_PIECES_BEYOND = 1000 };

static void add_stretch(Stretches *stretches, Window window, const char *reason)
{
    *ARRAY_PUSH(stretches->items, stretches->count) = (Stretch){window, reason};
}

static Millis start_of_pieces(const Period *freeze, Millis start)
{
    for (int left = MOST_PIECES_BEYOND; left > 0; left--) {
        Millis earlier = period_next(freeze, start - 1).start;
        if (earlier >= start)
            break;
        start = earlier;
    }
    return start;
}

static void add_freeze(Stretches *frozen, const Period *freeze, Window extent)
{
    Window next = period_next(freeze, extent.start);
    if (next.start <= extent.start)
        next.start = start_of_pieces(freeze, next.start);
    while (next.start < extent.end) {
        Window joined = next;
        for (int left = MOST_PIECES_BEYOND;
             joined.end != NEVER && (next = period_next(freeze, joined.end)).start <= joined.end;) {
            left -= joined.end >= extent.end;
            joined.end = left ? next.end : NEVER;
        }
        add_stretch(frozen, joined, freeze->reason);
        if (joined.end >= extent.end)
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

bool opening_next(const Schedules *schedules, Millis reserve, Millis at, Window *out, Err *err)
{
    Gate gate = reserve ? window_gate(schedules, reserve, false, at) : gate_go();
    *out = (Window){NEVER, NEVER};
    return str_eq(gate.reason, REASON_WINDOW_TOO_SHORT) ||
           window_next(schedules, gate.answer == GATE_WAIT ? gate.look_again : at, out, err);
}

bool stretches_find(const Schedules *schedules, Window extent, Stretches *open, Stretches *frozen,
                    Err *err)
{
    AUTO_TIMETABLE Timetable timetable = {0};
    if (!timetable_read(schedules, false, &timetable, err))
        return false;
    for (Window window = {.end = extent.start}; window.end < extent.end;) {
        Millis from = window.end;
        if (!window_next(schedules, from, &window, err))
            return false;
        if (window.start < extent.end)
            add_stretch(open, (Window){MAX(window.start, from), MIN(window.end, extent.end)}, NULL);
    }
    for (size_t i = 0; i < timetable.freezes.count; i++)
        add_freeze(frozen, &timetable.freezes.items[i], extent);
    if (frozen->count > 0)
        qsort(frozen->items, frozen->count, sizeof(Stretch), by_start);
    return true;
}

bool week_make(const Schedules *schedules, Millis reserve, const Zone *zone, Millis now, Week *out,
               Err *err)
{
    AUTO_TIMETABLE Timetable timetable = {0};
    *out = (Week){.now = now, .following = {NEVER, NEVER}};
    if (!timetable_read(schedules, false, &timetable, err))
        return false;
    out->zone = zone ? zone : timetable_zone(&timetable);
    out->first_midnight = floor_div(zone_latest_local(out->zone, now), DAY) * DAY;
    out->extent = week_part(out, 0, WEEK_DAYS * DAY);
    return stretches_find(schedules, out->extent, &out->open, &out->frozen, err) &&
           opening_next(schedules, reserve, now, &out->next, err) &&
           (out->next.end == NEVER ||
            opening_next(schedules, reserve, out->next.end, &out->following, err));
}

void week_free(Week *week)
{
    free(week->open.items);
    free(week->frozen.items);
    *week = (Week){0};
}
