#include "cli/schedule/week_view.h"

#include "gate/schedule/civil.h"

enum { LABEL_WIDTH = 11, CELLS = 48, MOST_TIMES = 2, MOST_FREEZES = 8 };
#define CELL (DAY / CELLS)

typedef enum { OPEN, PARTLY_OPEN, CLOSED, FROZEN, SKIPPED } Cell;

static const struct {
    const char *name, *unicode, *ascii;
    Style style;
} looks[] = {
    [OPEN] = {"open", "\u2588", "#", GREEN},
    [PARTLY_OPEN] = {"partly open", "\u2592", "+", GREEN},
    [CLOSED] = {"closed", "\u00b7", ".", DIM},
    [FROZEN] = {"frozen", "\u00d7", "x", CYAN},
    [SKIPPED] = {"", " ", " ", PLAIN},
};

static Window overlap(Window a, Window b)
{
    Millis start = MAX(a.start, b.start), end = MIN(a.end, b.end);
    return (Window){start, MAX(start, end)};
}

static Millis time_covered(const Stretches *stretches, Window part)
{
    Millis covered = 0;
    for (size_t i = 0; i < stretches->count; i++) {
        Window common = overlap(stretches->items[i].window, part);
        covered += common.end - common.start;
    }
    return covered;
}

static Cell cell_of(const Week *week, Window part)
{
    if (part.start == part.end)
        return SKIPPED;
    Millis open = time_covered(&week->open, part);
    if (open > 0)
        return open == part.end - part.start ? OPEN : PARTLY_OPEN;
    return time_covered(&week->frozen, part) > 0 ? FROZEN : CLOSED;
}

static void add_cell(Text *out, Cell cell, bool unicode)
{
    text_add(out, looks[cell].style, "%s", unicode ? looks[cell].unicode : looks[cell].ascii);
}

static TimeText clock_text(const Week *week, Millis instant)
{
    TimeText out;
    struct tm local = local_fields(instant + zone_span(week->zone, instant).offset);
    strftime(out.text, sizeof out.text, "%R", &local);
    return out;
}

static TimeText date_text(Millis local)
{
    TimeText out;
    struct tm fields = local_fields(local);
    strftime(out.text, sizeof out.text, "%a %m-%d", &fields);
    return out;
}

/* The exact times, which cells only round; left out where they would break the row. */
static void add_open_times(Text *out, const Week *week, Window day)
{
    AUTO_BUF Buf times = {0};
    size_t count = 0, room = out->columns ? out->columns : SIZE_MAX;
    for (size_t i = 0; i < week->open.count; i++) {
        Window common = overlap(week->open.items[i].window, day);
        if (common.start == common.end || count++ >= MOST_TIMES)
            continue;
        buf_addf(&times, "%s%s-%s", count == 1 ? "  " : " ", clock_text(week, common.start).text,
                 common.end == day.end ? "24:00" : clock_text(week, common.end).text);
    }
    if (count > MOST_TIMES || (count > 1 && LABEL_WIDTH + CELLS + times.len > room)) {
        buf_resize(&times, 0);
        buf_addf(&times, "  %zu windows", count);
    }
    if (LABEL_WIDTH + CELLS + times.len <= room)
        text_add(out, PLAIN, "%s", buf_text(&times));
}

static void add_day(Text *out, const Week *week, int day, bool unicode)
{
    text_add(out, day == 0 ? BOLD : PLAIN, "%s", date_text(week->first_midnight + day * DAY).text);
    text_add(out, PLAIN, "  ");
    for (int i = 0; i < CELLS; i++)
        add_cell(out, cell_of(week, week_part(week, day * DAY + i * CELL, CELL)), unicode);
    add_open_times(out, week, week_part(week, day * DAY, DAY));
    text_add(out, PLAIN, "\n");
}

static void add_now(Text *out, const Week *week)
{
    int cell = (int)((zone_latest_local(week->zone, week->now) - week->first_midnight) / CELL);
    TimeText clock = clock_text(week, week->now);
    if (cell < CELLS / 2)
        text_line(out, YELLOW, "%*s now %s", LABEL_WIDTH + cell + 1, "^", clock.text);
    else
        text_line(out, YELLOW, "%*s %s ^", LABEL_WIDTH + cell - 2 - (int)strlen(clock.text), "now",
                  clock.text);
}

static void add_hours(Text *out)
{
    text_add(out, PLAIN, "%*s", LABEL_WIDTH, "");
    for (int hour = 0; hour < 24; hour += 3)
        text_add(out, DIM, "%02d%s", hour, hour < 21 ? "    " : "\n");
}

static void add_legend(Text *out, bool unicode)
{
    text_add(out, PLAIN, "\n%*s", LABEL_WIDTH, "");
    for (Cell cell = OPEN; cell <= FROZEN; cell++) {
        add_cell(out, cell, unicode);
        text_add(out, PLAIN, " %s%s", looks[cell].name, cell < FROZEN ? "   " : "\n\n");
    }
}

static void add_moment(Text *out, const char *word, const Week *week, Millis instant)
{
    Millis local = instant + zone_span(week->zone, instant).offset;
    text_add(out, PLAIN, " %s %s %s", word, date_text(local).text, clock_text(week, instant).text);
}

static void add_freezes(Text *out, const Week *week)
{
    for (size_t i = 0; i < MIN(week->frozen.count, MOST_FREEZES); i++) {
        const Stretch *freeze = &week->frozen.items[i];
        text_add(out, CYAN, "Frozen");
        add_moment(out, "from", week, freeze->window.start);
        if (freeze->window.end != NEVER)
            add_moment(out, "until", week, freeze->window.end);
        text_add(out, PLAIN, "%s%s\n", str_empty(freeze->reason) ? "" : ": ",
                 str_or(freeze->reason, ""));
    }
    if (week->frozen.count > MOST_FREEZES)
        text_add(out, DIM, "and %zu more\n", week->frozen.count - MOST_FREEZES);
}

/* "Tuesday 2027-03-16 22:00 Europe/Berlin, in 3h" */
static void add_coming_time(Text *out, const Week *week, Millis instant)
{
    Millis wait = (instant - week->now + MINUTE - 1) / MINUTE * MINUTE;
    text_add(out, PLAIN, "%s, in ", zone_time_text(week->zone, instant).text);
    if (wait >= 2 * DAY)
        text_add(out, PLAIN, "%d days.\n", (int)((wait + DAY / 2) / DAY));
    else
        text_add(out, PLAIN, "%s.\n", duration_text(wait).text);
}

static void add_next_change(Text *out, const Week *week)
{
    bool open = week->next.start <= week->now;
    Millis change = open ? week->next.end : week->next.start;
    text_add(out, open ? GREEN : BOLD, "%s", open ? "Open now." : "Closed now.");
    if (change == NEVER) {
        text_add(out, PLAIN, " It never %s.\n", open ? "closes" : "opens");
        return;
    }
    text_add(out, PLAIN, " %s ", open ? "Closes" : "Opens");
    add_coming_time(out, week, change);
    if (open && week->following.start != NEVER) {
        text_add(out, PLAIN, "Opens again ");
        add_coming_time(out, week, week->following.start);
    }
}

void week_view(Text *out, const Week *week, bool unicode)
{
    add_hours(out);
    for (int day = 0; day < WEEK_DAYS; day++) {
        add_day(out, week, day, unicode);
        if (day == 0)
            add_now(out, week);
    }
    add_legend(out, unicode);
    add_freezes(out, week);
    add_next_change(out, week);
}
