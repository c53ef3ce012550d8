/* A plan as a pull request's comment. All that comes from the commit stands in a code block or a
 * code span, where nothing is a link, a mention or markup. */
#include "cli/plan/view.h"

#include <ctype.h>

/* GitHub takes 65,536 characters. */
enum { MOST_BYTES = 60000, MOST_SECTION_BYTES = 8000, MOST_DIFF_BYTES = 12000, LONGEST_LINE = 400 };
enum { OPEN_DIFFS = 3 };

/* Longer than any run of backticks in text. */
static char *fence_for(const char *text, size_t least)
{
    size_t longest = 0;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    size_t len = MAX(longest + 1, least);
    return memset(xcalloc(len + 1, 1), '`', len);
}

/* A line's mark comes first, where a diff's colours are chosen by it. */
static void add_line(const char *line, size_t len, bool is_diff, Buf *out)
{
    size_t indent = strspn(line, " "), fits = text_fit(line, LONGEST_LINE);
    bool has_mark = is_diff && indent < len && strchr("+-~!", line[indent]);
    if (has_mark)
        buf_addf(out, "%c%*s", line[indent] == '~' ? '!' : line[indent],
                 (int)MIN(indent, LONGEST_LINE), "");
    else
        buf_adds(out, *line == ' ' ? "" : " ");
    size_t from = has_mark ? indent + 1 : 0, to = MAX(MIN(MIN(len, fits), 4 * LONGEST_LINE), from);
    buf_add(out, line + from, to - from);
    buf_adds(out, to < len ? "...\n" : "\n");
}

static void add_block(const char *text, bool is_diff, size_t most, Buf *out)
{
    AUTO_BUF Buf lines = {0};
    while (*text && lines.len < most) {
        size_t len = strcspn(text, "\n");
        add_line(text, len, is_diff, &lines);
        text += len + (text[len] == '\n');
    }
    if (*text)
        buf_adds(&lines, " (cut here; `convoy plan` shows the rest)\n");
    str_make_printable(lines.data ?: (char[]){0});
    AUTO_FREE char *fence = fence_for(buf_text(&lines), 3);
    buf_addf(out, "%s%s\n%s%s\n\n", fence, is_diff ? "diff" : "text", buf_text(&lines), fence);
}

static void add_section(const char *title, void (*add)(const json_t *, Text *), bool is_diff,
                        const json_t *report, Buf *out)
{
    AUTO_TEXT Text text = {0};
    add(report, &text);
    if (text.buf.len == 0)
        return;
    buf_addf(out, "**%s**\n\n", title);
    add_block(buf_text(&text.buf), is_diff, MOST_SECTION_BYTES, out);
}

/* For a line of HTML, in which a code span is none. */
static void add_code(const char *text, Buf *out)
{
    buf_adds(out, "<code>");
    for (size_t i = 0; text[i] && i < LONGEST_LINE; i++) {
        unsigned char c = (unsigned char)text[i];
        bool is_plain = (isascii(c) && isalnum(c)) || strchr(" ,./-", c);
        if (is_plain)
            buf_add(out, &text[i], 1);
        else
            buf_addf(out, "&#%d;", c < ' ' || c > '~' ? '?' : c);
    }
    buf_adds(out, "</code>");
}

static void add_groups(const json_t *report, size_t most, Buf *out)
{
    CLEANUP(groups_free) Groups groups = groups_of(report, false);
    size_t shown = 0;
    for (; shown < groups.count; shown++) {
        const Group *group = &groups.items[shown];
        AUTO_FREE char *title = group_title(group);
        AUTO_BUF Buf block = {0};
        buf_addf(&block, "<details%s><summary>",
                 groups.count <= OPEN_DIFFS || group->is_odd ? " open" : "");
        add_code(title, &block);
        buf_adds(&block, "</summary>\n\n");
        add_block(buf_text(&group->steps.buf), true, MOST_DIFF_BYTES, &block);
        buf_adds(&block, "</details>\n\n");
        if (out->len + block.len > most)
            break;
        buf_adds(out, buf_text(&block));
    }
    if (shown < groups.count)
        buf_addf(out, "%zu more diffs do not fit here. `convoy plan` shows them.\n\n",
                 groups.count - shown);
}

static void add_times(const json_t *report, Text *out)
{
    AUTO_FREE char *sentence = plan_times_sentence(report);
    if (sentence)
        text_line(out, PLAIN, "%s\n", sentence);
    plan_add_timeline(report, out);
}

char *plan_markdown(const json_t *report)
{
    Buf out = {0};
    AUTO_FREE char *headline = plan_headline(report);
    /* By the first line, a job finds its earlier comment. */
    buf_addf(&out, "<!-- convoy plan -->\n### convoy plan: %s\n\n", headline);
    add_section("Stopped or not checked", plan_add_verdicts, true, report, &out);
    add_section("Look at this first", plan_add_warnings, true, report, &out);
    add_section("When", add_times, false, report, &out);
    AUTO_BUF Buf last = {0};
    add_section("Assumed", plan_add_assumptions, false, report, &last);
    add_groups(report, MOST_BYTES - last.len, &out);
    buf_adds(&out, buf_text(&last));
    return buf_take(&out);
}
