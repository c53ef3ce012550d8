#include "ops/diff/difference.h"

#include "base/map.h"
#include "manifest/yaml/yaml.h"
#include "ops/diff/align.h"

enum { CONTEXT_LINES = 2, WIDEST_LINE = 90, SHORT_PAIR = 24 };

typedef struct {
    Text *out;
    int indent;
    Buf path;
} Differ;

static void compare(Differ *differ, const json_t *before, const json_t *after);

static Style style_of(char mark)
{
    return mark == '+' ? GREEN : mark == '-' ? RED : mark == '~' ? YELLOW : DIM;
}

/* Begins a line about the present field. */
static void add_path(const Differ *differ, char mark)
{
    text_add(differ->out, style_of(mark), "%*s%c %s:", differ->indent, "", mark,
             str_or(differ->path.data, "."));
}

/* A whole line under a field; at the top there is no field to stand under. */
static void add_detail(const Differ *differ, char mark, const char *line)
{
    int indent = differ->indent + (differ->path.len ? 4 : 0);
    text_line(differ->out, style_of(mark), "%*s%c%s%s", indent, "", mark, *line ? " " : "", line);
}

static void split_lines(const char *text, StrList *lines)
{
    while (*text) {
        size_t len = strcspn(text, "\n");
        AUTO_FREE char *line = xstrndup(text, len);
        strlist_add(lines, line);
        text += len + (text[len] == '\n');
    }
}

/* A string that is better shown by line. One with a NUL is left to JSON's escapes. */
static bool is_lines(const json_t *value)
{
    const char *text = json_string_value(value);
    return text && strchr(text, '\n') && strlen(text) == json_string_length(value);
}

/* A value that only one side has. */
static void add_whole(const Differ *differ, char mark, const json_t *value)
{
    if (!is_lines(value) && json_object_size(value) == 0 && json_array_size(value) == 0) {
        AUTO_FREE char *text = json_to_text(value);
        add_path(differ, mark);
        text_add(differ->out, PLAIN, " %s\n", text);
        return;
    }
    if (differ->path.len) {
        add_path(differ, mark);
        text_add(differ->out, PLAIN, "\n");
    }
    AUTO_BUF Buf yaml = {0};
    if (!is_lines(value))
        yaml_write(value, &yaml);
    AUTO_STRLIST StrList lines = {0};
    split_lines(is_lines(value) ? json_string_value(value) : buf_text(&yaml), &lines);
    for (size_t i = 0; i < lines.count; i++)
        add_detail(differ, mark, lines.items[i]);
}

/* Lines from start to end are the same on both sides; those near a change are shown. */
static void add_context(const Differ *differ, const StrList *lines, size_t start, size_t end,
                        bool change_above, bool change_below)
{
    bool skipping = false;
    for (size_t i = start; i < end; i++) {
        bool shown = (change_above && i - start < CONTEXT_LINES) ||
                     (change_below && end - i <= CONTEXT_LINES);
        if (shown || !skipping)
            add_detail(differ, ' ', shown ? lines->items[i] : "...");
        skipping = !shown;
    }
}

static void compare_lines(const Differ *differ, const char *old_text, const char *new_text)
{
    AUTO_STRLIST StrList before = {0};
    AUTO_STRLIST StrList after = {0};
    split_lines(old_text, &before);
    split_lines(new_text, &after);
    AUTO_FREE size_t *matches = align(&before, &after);
    add_path(differ, '~');
    text_add(differ->out, PLAIN, "\n");
    for (size_t from = 0, to = 0; from < before.count || to < after.count;) {
        size_t same_since = from;
        bool change_above = from + to > 0;
        for (; from < before.count && matches[from] == to; from++)
            to++;
        add_context(differ, &before, same_since, from, change_above,
                    from < before.count || to < after.count);
        for (; from < before.count && matches[from] == UNMATCHED; from++)
            add_detail(differ, '-', before.items[from]);
        for (; to < after.count && (from == before.count || to < matches[from]); to++)
            add_detail(differ, '+', after.items[to]);
    }
    if (str_ends(old_text, "\n") != str_ends(new_text, "\n"))
        add_detail(differ, str_ends(new_text, "\n") ? '+' : '-', "(a final line break)");
}

static void compare_leaves(const Differ *differ, const json_t *before, const json_t *after)
{
    AUTO_FREE char *old_text = json_to_text(before);
    AUTO_FREE char *new_text = json_to_text(after);
    add_path(differ, '~');
    size_t pair = strlen(old_text) + strlen(new_text);
    if (pair > SHORT_PAIR && differ->path.len + pair > WIDEST_LINE) {
        text_add(differ->out, PLAIN, "\n");
        add_detail(differ, '-', old_text);
        add_detail(differ, '+', new_text);
        return;
    }
    text_add(differ->out, RED, " %s", old_text);
    text_add(differ->out, PLAIN, " -> ");
    text_line(differ->out, GREEN, "%s", new_text);
}

/* Compares one step further down the path. */
PRINTF(4, 5)
static void compare_at(Differ *differ, const json_t *before, const json_t *after,
                       const char *format, ...)
{
    size_t parent = differ->path.len;
    va_list args;
    va_start(args, format);
    AUTO_FREE char *step = xvasprintf(format, args);
    va_end(args);
    text_flatten(step);
    buf_adds(&differ->path, step);
    compare(differ, before, after);
    buf_resize(&differ->path, parent);
}

static void compare_objects(Differ *differ, const json_t *before, const json_t *after)
{
    AUTO_STRLIST StrList keys = {0};
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)before, key, value)
        strlist_add(&keys, key);
    json_object_foreach ((json_t *)after, key, value)
        if (!json_object_get(before, key))
            strlist_add(&keys, key);
    strlist_sort(&keys);
    for (size_t i = 0; i < keys.count; i++) {
        key = keys.items[i];
        const json_t *old = json_object_get(before, key), *new = json_object_get(after, key);
        if (!*key || strpbrk(key, ".[]: \n\t"))
            compare_at(differ, old, new, "[\"%s\"]", key);
        else
            compare_at(differ, old, new, "%s%s", differ->path.len ? "." : "", key);
    }
}

/* False unless each element has a name of its own. */
static bool index_by_name(const json_t *list, Map *by_name)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *element = json_array_get(list, i);
        const char *name = json_str(element, "name");
        if (!name || map_put(by_name, name, element))
            return false;
    }
    return true;
}

/* The names that the other list has too, in this list's order. */
static json_t *shared_names(const json_t *list, const Map *other)
{
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(list); i++)
        if (map_get(other, json_text(json_array_get(list, i), "name")))
            json_array_append(names, json_at(json_array_get(list, i), "name"));
    return names;
}

static bool compare_by_name(Differ *differ, const json_t *before, const json_t *after)
{
    AUTO_MAP Map old = {0};
    AUTO_MAP Map new = {0};
    if (!index_by_name(before, &old) || !index_by_name(after, &new))
        return false;
    for (size_t i = 0; i < json_array_size(before); i++) {
        const char *name = json_text(json_array_get(before, i), "name");
        compare_at(differ, json_array_get(before, i), map_get(&new, name), "[name=%s]", name);
    }
    for (size_t i = 0; i < json_array_size(after); i++) {
        const char *name = json_text(json_array_get(after, i), "name");
        if (!map_get(&old, name))
            compare_at(differ, NULL, json_array_get(after, i), "[name=%s]", name);
    }
    /* Order matters to init containers and to variables that refer to each other. */
    AUTO_JSON json_t *old_order = shared_names(before, &new);
    AUTO_JSON json_t *new_order = shared_names(after, &old);
    if (!json_equal(old_order, new_order)) {
        size_t parent = differ->path.len;
        buf_adds(&differ->path, " (order)");
        compare_leaves(differ, old_order, new_order);
        buf_resize(&differ->path, parent);
    }
    return true;
}

static void elements_as_text(const json_t *list, StrList *out)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        AUTO_FREE char *text = json_to_text(json_array_get(list, i));
        strlist_add(out, text);
    }
}

/* Equal elements are lined up first, so that one insertion is one change. */
static void compare_by_index(Differ *differ, const json_t *before, const json_t *after)
{
    AUTO_STRLIST StrList old = {0};
    AUTO_STRLIST StrList new = {0};
    elements_as_text(before, &old);
    elements_as_text(after, &new);
    AUTO_FREE size_t *matches = align(&old, &new);
    for (size_t from = 0, to = 0; from < old.count || to < new.count; from++, to++) {
        size_t from_end = from;
        while (from_end < old.count && matches[from_end] == UNMATCHED)
            from_end++;
        size_t to_end = from_end < old.count ? matches[from_end] : new.count;
        while (from < from_end || to < to_end) {
            size_t index = to < to_end ? to : from;
            const json_t *was = from < from_end ? json_array_get(before, from++) : NULL;
            const json_t *is = to < to_end ? json_array_get(after, to++) : NULL;
            compare_at(differ, was, is, "[%zu]", index);
        }
    }
}

static bool is_plain_string(const json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

static void compare(Differ *differ, const json_t *before, const json_t *after)
{
    if (!before || !after) {
        if (before || after)
            add_whole(differ, after ? '+' : '-', after ? after : before);
    } else if (json_is_object(before) && json_is_object(after)) {
        compare_objects(differ, before, after);
    } else if (json_equal(before, after)) {
        return;
    } else if (json_is_array(before) && json_is_array(after)) {
        if (!compare_by_name(differ, before, after))
            compare_by_index(differ, before, after);
    } else if (is_plain_string(before) && is_plain_string(after) &&
               (is_lines(before) || is_lines(after))) {
        compare_lines(differ, json_string_value(before), json_string_value(after));
    } else {
        compare_leaves(differ, before, after);
    }
}

void difference_render(const json_t *before, const json_t *after, int indent, Text *out)
{
    Differ differ = {.out = out, .indent = indent};
    compare(&differ, before, after);
    buf_free(&differ.path);
}
