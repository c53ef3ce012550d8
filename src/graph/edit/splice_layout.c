#include "graph/edit/splice_layout.h"

#include "base/bom.h"
#include "base/str.h"

static size_t line_start(const Draft *draft, size_t at)
{
    size_t first = bom_length(draft->text.data, draft->text.len);
    while (at > first && !strchr("\r\n", draft->text.data[at - 1]))
        at--;
    return at;
}

static size_t line_end(const Draft *draft, size_t at)
{
    return at + strcspn(draft->text.data + at, "\r\n");
}

static size_t next_line(const Draft *draft, size_t at)
{
    at = line_end(draft, at);
    return at + (str_starts(draft->text.data + at, "\r\n") ? 2 : at < draft->text.len);
}

static size_t skip_blanks(const Draft *draft, size_t at)
{
    return at + strspn(draft->text.data + at, " \t");
}

/* Between values, where "#" can only begin a comment. */
static size_t next_token(const Draft *draft, size_t at)
{
    while (at += strspn(draft->text.data + at, " \t\r\n"), draft->text.data[at] == '#')
        at = line_end(draft, at);
    return at;
}

static bool begins_line(const Draft *draft, size_t at)
{
    return skip_blanks(draft, line_start(draft, at)) == at;
}

static size_t column(const Draft *draft, size_t at)
{
    return at - line_start(draft, at);
}

/* The indentation of the line that holds at. */
static char *margin_of(const Draft *draft, size_t at)
{
    size_t start = line_start(draft, at);
    return xstrndup(draft->text.data + start, skip_blanks(draft, start) - start);
}

/* text has LF for each line end. */
static void replace(Draft *draft, size_t start, size_t end, const char *text)
{
    const char *first = draft->text.data + line_end(draft, 0);
    const char *newline = str_starts(first, "\r\n") ? "\r\n" : *first == '\r' ? "\r" : "\n";
    end = MIN(end, draft->text.len);
    start = MIN(start, end);
    Buf changed = {0};
    buf_add(&changed, draft->text.data, start);
    for (; *text; text++)
        if (*text == '\n')
            buf_adds(&changed, newline);
        else
            buf_add(&changed, text, 1);
    buf_add(&changed, draft->text.data + end, draft->text.len - end);
    buf_free(&draft->text);
    draft->text = changed;
}

static FlowStyle one_line_style(const Draft *draft)
{
    const Outline *top = &draft->top;
    bool json = top->flow && (top->count == 0 || draft->text.data[top->items[0].start] == '"');
    return (FlowStyle){.json = json,
                       .tight = json && top->count && top->items[1].start == top->items[0].end + 1};
}

/* What the first entry of a flow value is indented by, or NULL if it shares the bracket's line. */
static char *step_within(const Draft *draft, const Outline *value)
{
    if (!value->flow || value->count == 0 || !begins_line(draft, value->items[0].start))
        return NULL;
    AUTO_FREE char *outer = margin_of(draft, value->start);
    AUTO_FREE char *inner = margin_of(draft, value->items[0].start);
    return xstrdup(inner + (str_starts(inner, outer) ? strlen(outer) : 0));
}

static void write_entry(const char *key, const json_t *value, const FlowStyle *style,
                        const char *margin, Buf *out)
{
    if (key)
        splice_write_member(key, value, style, margin, out);
    else
        splice_write_flow(value, style, margin, out);
}

static void add_to_empty_flow(Draft *draft, const Outline *parent, const char *key,
                              const json_t *value)
{
    FlowStyle style = one_line_style(draft);
    AUTO_FREE char *step = style.json ? step_within(draft, &draft->top) : NULL;
    AUTO_FREE char *outer = margin_of(draft, parent->start);
    AUTO_FREE char *inner = xasprintf("%s%s", outer, str_or(step, ""));
    style.step = step;
    AUTO_BUF Buf text = {0};
    if (step)
        buf_addf(&text, "\n%s", inner);
    write_entry(key, value, &style, inner, &text);
    if (step && !begins_line(draft, parent->end - 1))
        buf_addf(&text, "\n%s", outer);
    replace(draft, parent->start + 1, parent->start + 1, text.data);
}

static void add_to_flow(Draft *draft, const Outline *parent, const char *key, const json_t *value)
{
    const Outline *last = &parent->items[parent->count - 1], *entry = key ? last - 1 : last;
    FlowStyle style = one_line_style(draft);
    AUTO_FREE char *step = step_within(draft, last), *margin = margin_of(draft, entry->start);
    style.step = step;
    size_t after = next_token(draft, last->end);
    bool trailing_comma = draft->text.data[after] == ',';
    size_t rest = line_end(draft, trailing_comma ? after : last->end);
    /* A comment after the last entry stays with it. */
    bool on_new_line = begins_line(draft, entry->start),
         after_line = on_new_line && rest < parent->end;
    AUTO_BUF Buf text = {0};
    buf_addf(&text, "%s%s%s", after_line ? "" : ",",
             on_new_line   ? "\n"
             : style.tight ? ""
                           : " ",
             on_new_line ? margin : "");
    write_entry(key, value, &style, margin, &text);
    buf_adds(&text, after_line && trailing_comma ? "," : "");
    replace(draft, after_line ? rest : last->end, after_line ? rest : last->end, text.data);
    if (after_line && !trailing_comma)
        replace(draft, last->end, last->end, ",");
}

/* The end of the line that holds at, and of the comments after it that are indented past depth. */
static size_t end_of_block(const Draft *draft, size_t at, size_t depth)
{
    for (;;) {
        size_t next = skip_blanks(draft, next_line(draft, at));
        if (draft->text.data[next] != '#' || column(draft, next) <= depth)
            return line_end(draft, at);
        at = next;
    }
}

static size_t dash_of(const Draft *draft, const Outline *list, const Outline *item)
{
    return item == list->items ? list->start : next_token(draft, item[-1].end);
}

static bool follows_blank_line(const Draft *draft, const Outline *list, const Outline *item)
{
    size_t dash = dash_of(draft, list, item);
    size_t at = item == list->items ? dash : next_line(draft, item[-1].end);
    for (; at < dash; at = next_line(draft, at))
        if (skip_blanks(draft, at) == line_end(draft, at))
            return true;
    return false;
}

static void add_to_block_list(Draft *draft, const Outline *list, const json_t *item)
{
    const Outline *last = &list->items[list->count - 1];
    FlowStyle style = one_line_style(draft);
    int dash = (int)column(draft, dash_of(draft, list, last));
    int keys = MAX((int)column(draft, last->start), dash + 2);
    AUTO_BUF Buf text = {0};
    buf_addf(&text, "%s\n%*s-%*s", follows_blank_line(draft, list, last) ? "\n" : "", dash, "",
             keys - dash - 1, "");
    if (last->kind == OUTLINE_MAPPING && !last->flow) {
        const char *key;
        json_t *value;
        size_t written = 0;
        json_object_foreach ((json_t *)item, key, value) {
            if (written++ > 0)
                buf_addf(&text, "\n%*s", keys, "");
            splice_write_member(key, value, &style, "", &text);
        }
    } else {
        splice_write_flow(item, &style, "", &text);
    }
    size_t at = end_of_block(draft, last->end, (size_t)dash);
    replace(draft, at, at, text.data);
}

static void add_to_block_mapping(Draft *draft, const Outline *mapping, const char *entry)
{
    size_t depth = column(draft, mapping->items[mapping->count - 2].start);
    AUTO_FREE char *text = xasprintf("\n%*s%s", (int)depth, "", entry);
    size_t at = end_of_block(draft, mapping->end, depth);
    replace(draft, at, at, text);
}

void draft_add(Draft *draft, const Outline *parent, const char *key, const json_t *value)
{
    if (parent->count == 0) {
        add_to_empty_flow(draft, parent, key, value);
    } else if (parent->flow) {
        add_to_flow(draft, parent, key, value);
    } else if (!key) {
        add_to_block_list(draft, parent, value);
    } else {
        AUTO_BUF Buf entry = {0};
        splice_write_member(key, value, &(FlowStyle){0}, "", &entry);
        add_to_block_mapping(draft, parent, entry.data);
    }
}

void draft_insert(Draft *draft, const Outline *next, const json_t *value)
{
    FlowStyle style = one_line_style(draft);
    AUTO_FREE char *step = step_within(draft, next), *margin = margin_of(draft, next->start);
    style.step = step;
    AUTO_BUF Buf text = {0};
    splice_write_flow(value, &style, margin, &text);
    if (begins_line(draft, next->start))
        buf_addf(&text, ",\n%s", margin);
    else
        buf_adds(&text, style.tight ? "," : ", ");
    replace(draft, next->start, next->start, text.data);
}

void draft_replace(Draft *draft, const Outline *old, const json_t *value)
{
    FlowStyle style = one_line_style(draft);
    bool block = !old->flow && old->count > 0;
    size_t start = block ? next_token(draft, old[-1].end) + 1 : old->start;
    AUTO_BUF Buf text = {0};
    buf_adds(&text, block || old->start == old->end ? " " : "");
    splice_write_flow(value, &style, "", &text);
    replace(draft, start, old->end, text.data);
}

void draft_start_list(Draft *draft, const Outline *old, const char *key, const json_t *item)
{
    AUTO_BUF Buf text = {0};
    if (!old)
        buf_addf(&text, "%s:", key);
    buf_addf(&text, "\n%*s- ", (int)column(draft, draft->top.items[0].start) + 2, "");
    splice_write_flow(item, &(FlowStyle){0}, "", &text);
    if (!old) {
        add_to_block_mapping(draft, &draft->top, text.data);
        return;
    }
    size_t at = line_end(draft, old->end), start = old->start;
    replace(draft, at, at, text.data);
    while (start < old->end && start > old[-1].end && draft->text.data[start - 1] == ' ')
        start--;
    replace(draft, start, old->end, "");
}

/* Takes whole lines where nothing else is on them. */
static void cut(Draft *draft, size_t start, size_t end)
{
    size_t rest = skip_blanks(draft, end);
    bool ends_line = rest == line_end(draft, rest) || draft->text.data[rest] == '#';
    if (begins_line(draft, start) && ends_line)
        replace(draft, line_start(draft, start), next_line(draft, end), "");
    else
        replace(draft, start, ends_line ? end : rest, "");
}

void draft_remove(Draft *draft, const Outline *parent, const Outline *first)
{
    const Outline *last = parent->kind == OUTLINE_MAPPING ? first + 1 : first;
    size_t after = next_token(draft, last->end);
    if (!parent->flow) {
        size_t start = parent->kind == OUTLINE_LIST ? dash_of(draft, parent, first) : first->start;
        cut(draft, start, begins_line(draft, start) ? last->end : after);
    } else if (draft->text.data[after] == ',') {
        cut(draft, first->start, after + 1);
    } else if (first == parent->items) {
        cut(draft, first->start, last->end);
    } else {
        size_t comma = next_token(draft, first[-1].end);
        if (first->start <= line_end(draft, comma)) {
            replace(draft, comma, last->end, "");
            return;
        }
        cut(draft, first->start, last->end);
        replace(draft, comma, comma + 1, "");
    }
}
