#include "gate/schedule/window.h"

#include "base/str.h"
#include "gate/schedule/civil.h"
#include "gate/schedule/search.h"

/* Longer than any duration that can be written, and short enough to add to an instant. */
#define LONGEST_RESERVE (300 * 366 * DAY)

static Millis end_of_stretch(Search *search, Millis inside)
{
    const Period *freeze;
    Millis far = inside + search->cycle, end = search_closing(search, inside, far);
    return end < far ? end : search_freezing(search, inside, &freeze);
}

bool window_next(const Schedules *schedules, Millis at, Window *out, Err *err)
{
    AUTO_TIMETABLE Timetable timetable = {0};
    *out = (Window){NEVER, NEVER};
    if (!timetable_read(schedules, false, &timetable, err))
        return false;
    AUTO_SEARCH Search ahead = search_begin(&timetable, at);
    out->start = search_opening(&ahead, at);
    if (out->start != NEVER)
        out->end = end_of_stretch(&ahead, out->start);
    if (out->start == at) {
        AUTO_SEARCH Search behind = search_begin(&timetable, at);
        out->start = search_beginning(&behind, at);
    }
    return true;
}

/* lead and " (reason)"; nothing without a freeze. */
static void mention_freeze(Buf *text, const char *lead, const Period *freeze)
{
    if (freeze)
        buf_adds(text, lead);
    if (freeze && !str_empty(freeze->reason))
        buf_addf(text, " (%s)", freeze->reason);
}

static Gate wait_for_opening(Search *search, Millis opening, Millis reserve, Millis now)
{
    const Period *freeze = search->freeze;
    if (!freeze && search_freezing(search, now, &freeze) > now)
        freeze = NULL;
    AUTO_BUF Buf text = {0};
    buf_adds(&text, "the next window ");
    if (reserve > 0)
        buf_addf(&text, "with room for the timeout of %s ", duration_text(reserve).text);
    buf_addf(&text, "opens %s", zone_time_text(timetable_zone(search->timetable), opening).text);
    mention_freeze(&text, ", after a freeze", freeze);
    return gate_wait(REASON_WAITING_FOR_WINDOW, opening, "%s", buf_text(&text));
}

static Gate stop_without_opening(const Search *search, Millis reserve, Millis longest)
{
    AUTO_BUF Buf text = {0};
    if (longest > 0) {
        buf_addf(&text, "the timeout of %s fits in no window: the longest is %s",
                 duration_text(reserve).text, duration_text(longest).text);
    } else {
        buf_adds(&text, "the schedule never opens");
        mention_freeze(&text, ": every window lies in a freeze", search->freeze);
    }
    Gate gate = gate_stop(longest > 0 ? REASON_WINDOW_TOO_SHORT : REASON_INVALID_SCHEDULE, "%s",
                          buf_text(&text));
    gate.look_again = search->gave_up_at;
    return gate;
}

Gate window_gate(const Schedules *schedules, Millis reserve, bool ignore_windows, Millis now)
{
    AUTO_TIMETABLE Timetable timetable = {0};
    Err err;
    if (!timetable_read(schedules, ignore_windows, &timetable, &err))
        return gate_stop(REASON_INVALID_SCHEDULE, "%s", err.text);
    reserve = MIN(MAX(reserve, 0), LONGEST_RESERVE);
    AUTO_SEARCH Search search = search_begin(&timetable, now);
    Millis longest = 0;
    for (Millis start = search_opening(&search, now); start != NEVER;) {
        Millis end = search_closing(&search, start, start + reserve);
        if (end >= start + reserve)
            return start == now ? gate_go() : wait_for_opening(&search, start, reserve, now);
        longest = MAX(longest, end - start);
        /* A stretch that could not be followed to its end is where to look again. */
        start = search_opening(&search, search.steps_left <= 0 && start > now ? start : end);
    }
    return stop_without_opening(&search, reserve, longest);
}
