#include "cli/term/progress_view.h"

#include <inttypes.h>

enum { BAR_WIDTH = 12, BAR_NEEDS_COLUMNS = 50, MOST_WAVES = 8, MOST_AWAITED_LINES = 6 };
#define SPINNER_STEP 100

typedef struct {
    const char *done, *failed, *stopped, *bar_full, *bar_empty;
    const char *spinner[8];
} Symbols;

static const Symbols unicode_symbols = {"✓", "✗", "·",
                                        "━", "─", {"⠋", "⠙", "⠸", "⢰", "⣠", "⣄", "⡆", "⠇"}};
static const Symbols ascii_symbols = {"+", "x", ".",
                                      "#", "-", {"|", "/", "-", "\\", "|", "/", "-", "\\"}};

static const Symbols *symbols_of(const ProgressView *view)
{
    return view->unicode ? &unicode_symbols : &ascii_symbols;
}

static const char *spinner(const ProgressView *view)
{
    const Symbols *symbols = symbols_of(view);
    size_t step = (size_t)(view->elapsed / SPINNER_STEP);
    return view->ended ? symbols->stopped : symbols->spinner[step % COUNT(symbols->spinner)];
}

void change_render(const Change *change, Text *out)
{
    static const Style styles[CHANGE_TYPES] = {
        [CHANGE_CREATED] = GREEN,   [CHANGE_UPDATED] = YELLOW, [CHANGE_ADOPTED] = CYAN,
        [CHANGE_REPAIRED] = YELLOW, [CHANGE_DELETED] = RED,    [CHANGE_KEPT] = CYAN,
        [CHANGE_HOOK_RAN] = GREEN};
    text_add(out, styles[change->type], "%s", change_name(change->type));
    text_add(out, PLAIN, " %s", change->object);
    if (!str_empty(change->note))
        text_add(out, DIM, ": %s", change->note);
    text_add(out, PLAIN, "\n");
}

void change_counts_describe(const size_t counts[CHANGE_TYPES], Buf *out)
{
    for (ChangeType type = CHANGE_CREATED; type <= CHANGE_KEPT; type++)
        if (counts[type])
            buf_addf(out, "%s%zu %s", out->len ? ", " : "", counts[type], change_name(type));
    size_t hooks = counts[CHANGE_HOOK_RAN];
    if (hooks)
        buf_addf(out, "%s%zu hook%s ran", out->len ? ", " : "", hooks, str_plural(hooks));
}

static void add_bar(const ProgressView *view, int64_t part, int64_t whole, Style style, Text *out)
{
    int full = whole > 0 && part < whole ? (int)(BAR_WIDTH * (double)MAX(part, 0) / (double)whole)
                                         : BAR_WIDTH;
    Buf filled = {0}, rest = {0};
    for (int i = 0; i < BAR_WIDTH; i++)
        buf_adds(i < full ? &filled : &rest,
                 i < full ? symbols_of(view)->bar_full : symbols_of(view)->bar_empty);
    text_add(out, style, "%s", buf_text(&filled));
    text_add(out, DIM, "%s", buf_text(&rest));
    text_add(out, PLAIN, "  ");
    buf_free(&filled);
    buf_free(&rest);
}

static void add_wave(const ProgressView *view, const json_t *wave, int digits, bool with_bar,
                     Text *out)
{
    const char *state = json_text(wave, "state");
    bool timed_out = str_eq(state, "TimedOut"), failed = timed_out || str_eq(state, "Failed");
    bool applied = json_bool(wave, "applied", false), assessed = json_at(wave, "healthy");
    bool done = !failed && applied && json_bool(wave, "healthy", true);
    int64_t total = json_int(wave, "resources", 0);
    int64_t ready = json_int(wave, "readyResources", done ? total : 0);

    Style style = failed ? RED : done ? GREEN : YELLOW;
    const Symbols *symbols = symbols_of(view);
    text_add(out, style, "  %s", failed ? symbols->failed : done ? symbols->done : spinner(view));
    text_add(out, PLAIN, " wave %*" PRId64 "  ", digits, json_int(wave, "number", 0));
    if (with_bar)
        add_bar(view, ready, total, style, out);
    if (applied && assessed)
        text_add(out, PLAIN, "%" PRId64 "/%" PRId64 " healthy", ready, total);
    else if (applied)
        text_add(out, PLAIN, "%" PRId64 " applied", total);
    else
        text_add(out, PLAIN, "%s%" PRId64 " object%s", failed || view->ended ? "" : "applying ",
                 total, str_plural((size_t)total));
    if (failed)
        text_add(out, RED, "  %s", timed_out ? "timed out" : "failed");
    text_add(out, PLAIN, "\n");
}

static void add_waves(const ProgressView *view, size_t most, size_t columns, Text *out)
{
    const json_t *waves = json_at(view->status, "waves");
    size_t started = json_array_size(waves), first = started > most ? started - most : 0;
    int digits = 0;
    for (size_t i = first; i < started; i++) {
        int own = snprintf(NULL, 0, "%" PRId64, json_int(json_array_get(waves, i), "number", 0));
        digits = MAX(digits, own);
    }
    if (first > 0)
        text_line(out, DIM, "    %zu earlier wave%s", first, str_plural(first));
    for (size_t i = first; i < started; i++)
        add_wave(view, json_array_get(waves, i), digits, columns >= BAR_NEEDS_COLUMNS, out);
    int64_t planned = json_int(view->status, "waveCount", 0);
    if (planned > (int64_t)started && (started > 0 || !view->ended)) {
        size_t left = (size_t)planned - started;
        text_line(out, DIM, "    %zu wave%s %s", left, str_plural(left),
                  view->ended ? "not started" : "to come");
    }
}

/* Those that succeeded had their line, and have scrolled away. */
static void add_open_hooks(const ProgressView *view, Text *out)
{
    const json_t *hooks = json_at(view->status, "hooks");
    for (size_t i = 0; i < json_array_size(hooks); i++) {
        const json_t *hook = json_array_get(hooks, i);
        const char *state = json_text(hook, "state");
        if (str_eq(state, "Succeeded"))
            continue;
        bool failed = str_eq(state, "Failed");
        text_add(out, failed ? RED : YELLOW, "  %s",
                 failed ? symbols_of(view)->failed : spinner(view));
        text_add(out, PLAIN, " %s hook  %s", json_text(hook, "point"), json_text(hook, "object"));
        if (failed)
            text_add(out, RED, "  failed");
        text_add(out, PLAIN, "\n");
    }
}

static void add_heading(const ProgressView *view, Text *out)
{
    AUTO_BUF Buf counts = {0};
    change_counts_describe(view->counts, &counts);
    text_add(out, CYAN, "%s ", spinner(view));
    text_add(out, BOLD, "%s", view->title);
    text_add(out, DIM, "  %s", duration_text(view->elapsed / SECOND * SECOND).text);
    text_add(out, PLAIN, "%s%s\n", counts.len ? "  " : "", buf_text(&counts));
}

/* Copies at most that many lines, each cut to fit. */
static void add_clipped(const Text *lines, size_t columns, size_t most, Text *out)
{
    const char *line = buf_text(&lines->buf);
    for (; *line && most > 0; most--) {
        size_t len = strcspn(line, "\n"), shown = text_fit(line, columns);
        buf_add(&out->buf, line, shown);
        buf_adds(&out->buf, shown < len && out->colour ? "\033[0m\n" : "\n");
        line += len + (line[len] == '\n');
    }
}

void progress_view_render(const ProgressView *view, ScreenSize screen, Text *out)
{
    size_t columns = MAX(screen.columns, 2) - 1, rows = MAX(screen.rows, 2) - 1;
    AUTO_TEXT Text block = {.colour = out->colour};
    if (!view->ended)
        add_heading(view, &block);
    size_t most_waves = MIN(MOST_WAVES, MAX(rows / 3, 1));
    add_waves(view, most_waves, columns, &block);
    add_open_hooks(view, &block);
    if (!view->ended && *view->awaited) {
        AUTO_FREE char *awaited = xstrdup(view->awaited);
        for (char *tab = awaited; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        AUTO_TEXT Text lines = {.colour = out->colour};
        text_add(&lines, PLAIN, "  ");
        text_add_wrapped(&lines, YELLOW, awaited, 2, columns);
        add_clipped(&lines, columns, MOST_AWAITED_LINES, &block);
    }
    add_clipped(&block, columns, rows, out);
}
