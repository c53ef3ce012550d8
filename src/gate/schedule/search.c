#include "gate/schedule/search.h"

#include "gate/schedule/civil.h"

/* Weekly lines meet each change of the clocks within a year. 29 February can take eight. */
#define WEEKLY_CYCLE (380 * DAY)
#define DATED_CYCLE (9 * 366 * DAY)
#define LONGEST_RUN (400 * DAY)

/* A few milliseconds. Only periods that alternate every few minutes use them up. */
enum { MOST_STEPS = 20000 };

struct SearchMemo {
    Millis asked;
    Window stretch;
};

Window period_next(const Period *period, Millis at)
{
    if (!period->recurs)
        return period->once.end > at ? period->once : (Window){NEVER, NEVER};
    /* A match starts when the clocks first reach it: so after a gap, and once if it is repeated. */
    const Zone *zone = period->zone;
    Millis first = cron_next(&period->cron, zone_latest_local(zone, at - period->duration));
    Millis start = zone_first_instant(zone, first);
    /* While the offset holds, matches are as far apart in elapsed time as on the clocks. */
    ZoneSpan span = zone_span(zone, start);
    Millis limit = MIN(span.until, start + LONGEST_RUN) + span.offset;
    Millis last = cron_run_end(&period->cron, first, period->duration, limit);
    return (Window){start, MAX(start, last - span.offset) + period->duration};
}

static bool all_weekly(const Periods *periods)
{
    for (size_t i = 0; i < periods->count; i++)
        if (periods->items[i].recurs && !cron_is_weekly(&periods->items[i].cron))
            return false;
    return true;
}

Search search_begin(const Timetable *timetable, Millis from)
{
    bool weekly = all_weekly(&timetable->windows) && all_weekly(&timetable->freezes);
    Millis cycle = weekly ? WEEKLY_CYCLE : DATED_CYCLE;
    size_t count = timetable->windows.count + timetable->freezes.count;
    return (Search){.timetable = timetable,
                    .memos = xcalloc(MAX(count, 1), sizeof(SearchMemo)),
                    .cycle = cycle,
                    .horizon = from + cycle,
                    .steps_left = MOST_STEPS,
                    .gave_up_at = NEVER};
}

void search_end(Search *search)
{
    free(TAKE(search->memos));
}

static Window recall(Search *search, SearchMemo *memo, const Period *period, Millis at)
{
    if (at < memo->asked || at >= memo->stretch.end) {
        *memo = (SearchMemo){at, period_next(period, at)};
        search->steps_left--;
    }
    return memo->stretch;
}

static Window window_stretch(Search *search, size_t index, Millis at)
{
    return recall(search, &search->memos[index], &search->timetable->windows.items[index], at);
}

static Window freeze_stretch(Search *search, size_t index, Millis at)
{
    const Timetable *timetable = search->timetable;
    return recall(search, &search->memos[timetable->windows.count + index],
                  &timetable->freezes.items[index], at);
}

static Millis first_in_window(Search *search, Millis from)
{
    size_t count = search->timetable->windows.count;
    Millis first = count ? NEVER : from;
    for (size_t i = 0; i < count; i++) {
        Millis start = window_stretch(search, i, from).start;
        first = MIN(first, start);
    }
    return MAX(first, from);
}

/* The end of the longest freeze that holds at that instant, or the instant itself. */
static Millis pass_freezes(Search *search, Millis at)
{
    const Periods *freezes = &search->timetable->freezes;
    Millis thaw = at;
    for (size_t i = 0; i < freezes->count; i++) {
        Window stretch = freeze_stretch(search, i, at);
        if (stretch.start > at || stretch.end <= thaw)
            continue;
        thaw = stretch.end;
        search->freeze = &freezes->items[i];
        /* It says nothing about what comes after it, however long it is. */
        if (!search->freeze->recurs)
            search->horizon = MAX(search->horizon, thaw + search->cycle);
    }
    return thaw;
}

Millis search_opening(Search *search, Millis from)
{
    while (from < search->horizon) {
        if (search->steps_left <= 0) {
            search->gave_up_at = from;
            break;
        }
        Millis opening = first_in_window(search, from);
        from = pass_freezes(search, opening);
        if (from == opening)
            return opening;
    }
    return NEVER;
}

Millis search_freezing(Search *search, Millis from, const Period **which)
{
    const Periods *freezes = &search->timetable->freezes;
    Millis first = NEVER;
    *which = NULL;
    for (size_t i = 0; i < freezes->count; i++) {
        Millis start = freeze_stretch(search, i, from).start;
        if (start < first) {
            first = start;
            *which = &freezes->items[i];
        }
    }
    return MAX(first, from);
}

Millis search_closing(Search *search, Millis from, Millis enough)
{
    const Period *freeze;
    Millis freezing = search_freezing(search, from, &freeze), end = from;
    size_t count = search->timetable->windows.count;
    if (count == 0)
        return freezing;
    for (bool grew = true; grew && end < MIN(freezing, enough);) {
        grew = false;
        for (size_t i = 0; i < count; i++) {
            Window stretch = window_stretch(search, i, end);
            if (stretch.start <= end) {
                end = stretch.end;
                grew = search->steps_left > 0;
            }
        }
    }
    return MIN(end, freezing);
}

static bool open_throughout(Search *search, Millis from, Millis to)
{
    return search_closing(search, from, to) >= to;
}

/* Cron is only followed forwards, so this looks back by doubling and then by halving. */
Millis search_beginning(Search *search, Millis at)
{
    Millis inside = at, outside = at - MINUTE;
    while (open_throughout(search, outside, inside)) {
        if (at - outside > search->cycle)
            return at;
        inside = outside;
        outside -= at - outside;
    }
    while (inside - outside > 1 && search->steps_left > 0) {
        Millis middle = outside + (inside - outside) / 2;
        if (open_throughout(search, middle, inside))
            inside = middle;
        else
            outside = middle;
    }
    return inside;
}
