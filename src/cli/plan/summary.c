/* What a reviewer should see first, and what the plan takes for granted. */
#include "cli/plan/view.h"

#include "base/map.h"
#include "ops/plan/report.h"

enum { MOST_LINES = 40, MISSING_SHOWN = 5 };

char *plan_headline(const json_t *report)
{
    AUTO_MAP Map clusters = {0};
    size_t changed = 0, unchecked = 0, stopped = 0, i;
    const json_t *release;
    json_array_foreach (json_at(report, "releases"), i, release) {
        bool is_checked = json_bool(release, "checked", true);
        if (!report_concerns(release))
            continue;
        unchecked += !is_checked;
        stopped += is_checked && json_at(release, "reason");
        changed += is_checked;
        if (is_checked)
            map_put(&clusters, json_text(release, "cluster"), &clusters);
    }
    Buf text = {0};
    bool is_of_present = !json_at(report, "revision");
    if (changed)
        buf_addf(&text, "%zu Release%s %s on %zu cluster%s", changed, str_plural(changed),
                 !is_of_present ? "would change"
                 : changed == 1 ? "is not done"
                                : "are not done",
                 clusters.count, str_plural(clusters.count));
    else if (!unchecked)
        buf_adds(&text, is_of_present ? "nothing is under way" : "no Release would change");
    if (stopped)
        buf_addf(&text, "; %zu would be stopped", stopped);
    if (unchecked)
        buf_addf(&text, "%s%zu Release%s not checked", text.len ? "; " : "", unchecked,
                 unchecked == 1 ? " is" : "s are");
    size_t problems = json_array_size(json_at(report, "problems"));
    if (problems)
        buf_addf(&text, "; %zu other problem%s", problems, str_plural(problems));
    return buf_take(&text);
}

/* lines has the Releases to which each line applies. */
PRINTF(3, 4) static void note_line(json_t *lines, json_t *release, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *line = xvasprintf(format, args);
    va_end(args);
    text_flatten(line);
    if (!json_object_get(lines, line))
        json_object_set_new(lines, line, json_array());
    json_array_append(json_object_get(lines, line), release);
}

static void add_lines(json_t *lines, Style style, Text *out)
{
    const char *line;
    json_t *releases;
    size_t shown = 0;
    json_object_foreach (lines, line, releases) {
        AUTO_FREE char *clusters = clusters_of(releases);
        if (shown++ >= MOST_LINES)
            continue;
        text_add(out, style, "  %s", line);
        text_line(out, DIM, " (on %s)", clusters);
    }
    if (shown > MOST_LINES)
        text_line(out, style, "  and %zu more like that", shown - MOST_LINES);
}

void plan_add_verdicts(const json_t *report, Text *out)
{
    AUTO_JSON json_t *stopped = json_object();
    AUTO_JSON json_t *unchecked = json_object();
    size_t i;
    json_t *each;
    json_array_foreach (json_at(report, "releases"), i, each) {
        AUTO_FREE char *app = app_of(each);
        if (!json_bool(each, "checked", true))
            note_line(unchecked, each, "? %s is not checked: %s", app, json_text(each, "message"));
        else if (json_at(each, "reason"))
            note_line(stopped, each, "! %s would be stopped: %s: %s", app,
                      json_text(each, "reason"), json_text(each, "message"));
    }
    json_array_foreach (json_at(report, "problems"), i, each)
        text_line(out, RED, "  ! %s %s/%s: %s: %s", json_text(each, "kind"),
                  json_text(each, "namespace"), json_text(each, "name"), json_text(each, "reason"),
                  json_text(each, "message"));
    add_lines(stopped, RED, out);
    add_lines(unchecked, YELLOW, out);
}

static bool is_action(const json_t *step, const char *action)
{
    return str_eq(json_str(step, "action"), action);
}

static bool deletes(const json_t *step)
{
    return is_action(step, "prune");
}

static bool replaces(const json_t *step)
{
    return is_action(step, "replace");
}

static bool changes_secret(const json_t *step)
{
    return str_eq(json_str(step, "kind"), "Secret") &&
           (is_action(step, "update") || is_action(step, "adopt"));
}

static bool restarts(const json_t *step)
{
    return json_at(step, "restartsPods");
}

static bool runs_hook(const json_t *step)
{
    return is_action(step, "hook");
}

void plan_add_warnings(const json_t *report, Text *out)
{
    static const struct {
        bool (*applies)(const json_t *step);
        const char *words;
        Style style;
    } kinds[] = {{deletes, "- deletes", RED},
                 {replaces, "! replaces", RED},
                 {changes_secret, "~ changes", YELLOW},
                 {restarts, "~ restarts the Pods of", YELLOW},
                 {runs_hook, "> runs the hook", CYAN}};
    for (size_t k = 0; k < COUNT(kinds); k++) {
        AUTO_JSON json_t *lines = json_object();
        size_t i, j;
        json_t *release, *step;
        json_array_foreach (json_at(report, "releases"), i, release)
            json_array_foreach (json_at(release, "steps"), j, step) {
                AUTO_FREE char *object =
                    kinds[k].applies(step)
                        ? without_name(json_text(step, "object"), json_text(release, "cluster"))
                        : NULL;
                if (object)
                    note_line(lines, release, "%s %s", kinds[k].words,
                              json_at(release, "fleet") ? object : json_text(step, "object"));
            }
        add_lines(lines, kinds[k].style, out);
    }
}

static void add_missing(const json_t *report, Text *out)
{
    json_t *missing = json_at(report, "missing"), *count;
    const char *what;
    size_t shown = 0;
    AUTO_BUF Buf names = {0};
    json_object_foreach (missing, what, count)
        if (shown++ < MISSING_SHOWN)
            buf_addf(&names, "%s%s", names.len ? ", " : "", what);
    if (shown > MISSING_SHOWN)
        buf_addf(&names, " and %zu more", shown - MISSING_SHOWN);
    if (shown)
        text_line(out, PLAIN, "  What cannot be had here stays as it is: %s.", buf_text(&names));
}

bool plan_assumes(const json_t *report, const char *what)
{
    size_t i;
    const json_t *each;
    json_array_foreach (json_at(report, "releases"), i, each)
        if (report_concerns(each) && json_has_text(json_at(each, "assumes"), what))
            return true;
    return false;
}

void plan_add_assumptions(const json_t *report, Text *out)
{
    size_t i;
    const json_t *each;
    if (plan_assumes(report, "approval"))
        text_line(out, PLAIN, "  Each approval is given at once. When it will be is not known.");
    if (plan_assumes(report, "query"))
        text_line(out, PLAIN,
                  "  Each Prometheus query passes at once. Whether it will is not known.");
    json_array_foreach (json_at(report, "assumptions"), i, each)
        text_line(out, PLAIN, "  %s", json_string_value(each));
    add_missing(report, out);
}
