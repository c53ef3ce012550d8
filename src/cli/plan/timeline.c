#include "cli/plan/view.h"

#include "api/reason.h"
#include "cli/term/output.h"
#include "cli/term/table.h"
#include "io/loop.h"
#include "ops/plan/report.h"

#include <time.h>

enum { BAR_WIDTH = 24, MOST_ROWS = 30, CLAUSES_SHOWN = 5 };

/* A report for another time has neither "now" nor "this week". */
static bool is_present(Millis at)
{
    return llabs(at - clock_now()) < HOUR / 4;
}

/* As exact as one would plan by. */
static TimeText moment_text(Millis time, Millis now)
{
    TimeText text = {"now"};
    time = MAX(time, now);
    if (is_present(now) && time <= now + SECOND)
        return text;
    if (is_present(now) && time < now + 2 * MINUTE) {
        snprintf(text.text, sizeof text.text, "in %d s", (int)((time - now) / SECOND));
        return text;
    }
    time_t seconds = time / SECOND;
    struct tm parts;
    localtime_r(&seconds, &parts);
    if (is_present(now) && time < now + 6 * 24 * HOUR)
        strftime(text.text, sizeof text.text, "%a %H:%M", &parts);
    else
        strftime(text.text, sizeof text.text, "%a %d %b %H:%M", &parts);
    return text;
}

static TimeText zone_text(Millis now)
{
    TimeText text;
    time_t seconds = now / SECOND;
    struct tm parts;
    strftime(text.text, sizeof text.text, "%Z", localtime_r(&seconds, &parts));
    return text;
}

static const char *cause_of(const json_t *release)
{
    static const char *const words[][2] = {
        {REASON_WAITING_FOR_WINDOW, "in its window"},
        {REASON_WAITING_FOR_STAGE, "after the earlier stages"},
        {REASON_WAITING_FOR_SLOT, "when a slot is free"},
        {REASON_WAITING_FOR_DEPENDENCY, "after its dependencies"},
        {REASON_WAITING_FOR_CLUSTER_WAVE, "after lower cluster waves"},
        {REASON_WAITING_FOR_RELEASES, "after the Release that edits it"},
        {REASON_WAITING_FOR_ROLLOUT, "when its update is offered"}};
    for (size_t i = 0; i < COUNT(words); i++)
        if (str_eq(json_str(release, "after"), words[i][0]))
            return words[i][1];
    return json_at(release, "underWay") ? "under way" : "";
}

static char *note_of(const json_t *release)
{
    const json_t *assumes = json_at(release, "assumes");
    if (!json_at(release, "startsAt"))
        return xstrdup(str_or(json_str(release, "waitsFor"), json_text(release, "reason")));
    Buf note = {0};
    buf_adds(&note, cause_of(release));
    if (json_has_text(assumes, "approval"))
        buf_addf(&note, "%sif approved", note.len ? ", " : "");
    if (json_has_text(assumes, "query"))
        buf_addf(&note, "%sif the query passes", note.len ? ", " : "");
    return buf_take(&note);
}

/* Releases that go together. */
typedef struct {
    json_t *releases;
    Millis start, end;
    char *note;
} Row;

typedef struct {
    Row *items;
    size_t count;
} Rows;

static void rows_free(Rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        json_decref(rows->items[i].releases);
        free(rows->items[i].note);
    }
    free(rows->items);
}

static int compare_rows(const void *left, const void *right)
{
    const Row *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start)
               ?: strcmp(json_text(json_array_get(a->releases, 0), "name"),
                         json_text(json_array_get(b->releases, 0), "name"));
}

/* Those that only queue for the slots of one stage are one row. */
static Rows rows_of(const json_t *report)
{
    Rows rows = {0};
    AUTO_JSON json_t *known = json_object();
    size_t i;
    json_t *release;
    json_array_foreach (json_at(report, "releases"), i, release) {
        if (!report_concerns(release))
            continue;
        Millis start = json_time(release, "startsAt") ?: NEVER;
        bool queues = str_eq(json_str(release, "after"), REASON_WAITING_FOR_SLOT);
        AUTO_FREE char *note = note_of(release);
        AUTO_FREE char *key = xasprintf(
            "%s %s %s %s", json_text(release, "fleet"), json_text(release, "stage"),
            queues || start == NEVER ? "" : moment_text(start, json_time(report, "at")).text, note);
        if (!json_object_get(known, key)) {
            json_object_set_new(known, key, json_integer((json_int_t)rows.count));
            *ARRAY_PUSH(rows.items, rows.count) = (Row){json_array(), NEVER, 0, TAKE(note)};
        }
        if (!rows.items)
            continue;
        Row *row = &rows.items[json_integer_value(json_object_get(known, key))];
        json_array_append(row->releases, release);
        row->start = MIN(row->start, start);
        row->end = MAX(row->end, json_time(release, "endsAt"));
    }
    if (rows.count > 1)
        qsort(rows.items, rows.count, sizeof(Row), compare_rows);
    return rows;
}

static char *apps_of(const Row *row)
{
    const json_t *first = json_array_get(row->releases, 0);
    size_t count = json_array_size(row->releases);
    if (json_at(first, "fleet"))
        return xasprintf("%s%s%s", json_text(first, "fleet"), json_at(first, "stage") ? "/" : "",
                         json_text(first, "stage"));
    return count == 1 ? xstrdup(json_text(first, "name"))
                      : xasprintf("%s and %zu more", json_text(first, "name"), count - 1);
}

static char *bar_of(const Row *row, Millis now, Millis end)
{
    Buf bar = {0};
    Millis span = MAX(end - now, 1);
    Millis from = row->start == NEVER
                      ? BAR_WIDTH
                      : MIN(MAX(row->start - now, 0) * BAR_WIDTH / span, BAR_WIDTH - 1);
    Millis to = MAX((row->end - now) * BAR_WIDTH / span, from + 1);
    bool unicode = output_has_unicode();
    for (Millis i = 0; i < BAR_WIDTH; i++)
        buf_adds(&bar, i >= from && i < to ? unicode ? "\u2588" : "#" : unicode ? "\u00b7" : ".");
    return buf_take(&bar);
}

void plan_add_timeline(const json_t *report, Text *out)
{
    CLEANUP(rows_free) Rows rows = rows_of(report);
    Millis now = json_time(report, "at"), end = now;
    for (size_t i = 0; i < rows.count; i++)
        end = MAX(end, rows.items[i].end);
    AUTO_TABLE Table table = {0};
    table_heading(&table, "WHAT CLUSTERS TIMELINE STARTS NOTE");
    for (size_t i = 0; i < MIN(rows.count, MOST_ROWS); i++) {
        const Row *row = &rows.items[i];
        AUTO_FREE char *apps = apps_of(row);
        AUTO_FREE char *clusters = clusters_of(row->releases);
        AUTO_FREE char *bar = bar_of(row, now, end);
        bool starts = row->start != NEVER;
        table_add(&table, PLAIN, "%s", apps);
        table_add(&table, PLAIN, "%s", clusters);
        table_add(&table, starts ? CYAN : DIM, "%s", bar);
        table_add(&table, starts ? PLAIN : YELLOW, "%s",
                  starts ? moment_text(row->start, now).text : "unknown");
        table_add(&table, starts ? DIM : YELLOW, "%s", row->note);
    }
    if (rows.count)
        table_render(&table, out);
    if (rows.count > MOST_ROWS)
        text_line(out, DIM, "and %zu more rows; -o json has them all", rows.count - MOST_ROWS);
}

char *plan_times_sentence(const json_t *report)
{
    CLEANUP(rows_free) Rows rows = rows_of(report);
    if (rows.count == 0)
        return NULL;
    Millis now = json_time(report, "at"), end = json_time(report, "endsAt");
    AUTO_JSON json_t *seen = json_object();
    Buf text = {0};
    for (size_t i = 0, shown = 0; i < rows.count && rows.items[i].start != NEVER; i++) {
        AUTO_FREE char *clusters = clusters_of(rows.items[i].releases);
        if (!json_object_get(seen, clusters) && shown++ < CLAUSES_SHOWN)
            buf_addf(&text, "%s %s; ", clusters, moment_text(rows.items[i].start, now).text);
        json_object_set_new(seen, clusters, json_true());
    }
    if (!end)
        buf_adds(&text, "the end is not known");
    else if (is_present(now) && end < now + 2 * MINUTE)
        buf_addf(&text, "all done %s", moment_text(end, now).text);
    else
        buf_addf(&text, "all done by %s %s", moment_text(end + MINUTE - SECOND, now).text,
                 zone_text(end).text);
    if (end && plan_assumes(report, "approval"))
        buf_adds(&text, ", if approved");
    if (end && plan_assumes(report, "query"))
        buf_adds(&text, ", if the query passes");
    return buf_take(&text);
}
