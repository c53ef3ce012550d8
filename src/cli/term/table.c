#include "cli/term/table.h"

enum { GAP = 3, LEAST_ROOM = 40, INDENT_UNDER_ROW = 4 };

typedef struct Cell {
    char *text;
    Style style;
} Cell;

void table_heading(Table *table, const char *names)
{
    while (*names) {
        size_t len = strcspn(names, " ");
        table_add(table, BOLD, "%.*s", (int)len, names);
        table->columns++;
        names += len + (names[len] == ' ');
    }
}

void table_add(Table *table, Style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    str_make_printable(text);
    text_flatten(text);
    *ARRAY_PUSH(table->cells, table->count) = (Cell){text, style};
}

void table_add_fields(Table *table, const json_t *object, const char *keys)
{
    AUTO_FREE char *copy = xstrdup(keys);
    for (char *rest = copy; rest;) {
        const char *key = strsep(&rest, " ");
        if (json_is_integer(json_at(object, key)))
            table_add(table, PLAIN, "%lld", (long long)json_int(object, key, 0));
        else
            table_add(table, PLAIN, "%s", json_text(object, key));
    }
}

/* Ends a row that has reached column `at`, with a cell that belongs at column `start`. */
static void add_last_cell(const Cell *cell, size_t at, size_t start, Text *out)
{
    if (!*cell->text) {
        text_add(out, PLAIN, "\n");
        return;
    }
    if (out->columns && start + MIN(text_width(cell->text), LEAST_ROOM) > out->columns) {
        text_add(out, PLAIN, "\n");
        at = 0;
        start = INDENT_UNDER_ROW;
    }
    text_add(out, PLAIN, "%*s", (int)(start - at), "");
    text_add_wrapped(out, cell->style, cell->text, start, out->columns);
}

static void add_row(const Cell *cells, const size_t *widths, size_t count, Text *out)
{
    size_t at = 0, start = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        text_add(out, PLAIN, "%*s", (int)(start - at), "");
        text_add(out, cells[i].style, "%s", cells[i].text);
        at = start + text_width(cells[i].text);
        start += widths[i] + GAP;
    }
    add_last_cell(&cells[count - 1], at, start, out);
}

void table_render(const Table *table, Text *out)
{
    AUTO_FREE size_t *widths = xcalloc(table->columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++) {
        size_t width = text_width(table->cells[i].text);
        widths[i % table->columns] = MAX(widths[i % table->columns], width);
    }
    for (size_t i = 0; i < table->count; i += table->columns)
        add_row(&table->cells[i], widths, table->columns, out);
}

void table_render_below(const Table *table, Text *out)
{
    if (table->count == table->columns)
        return;
    text_add(out, PLAIN, "\n");
    table_render(table, out);
}

void table_free(Table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i].text);
    free(table->cells);
    *table = (Table){0};
}
