#include "cli/table.h"

enum { GAP = 3 };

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

void table_render(const Table *table, Text *out)
{
    AUTO_FREE size_t *widths = xcalloc(table->columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++) {
        size_t width = text_width(table->cells[i].text);
        widths[i % table->columns] = MAX(widths[i % table->columns], width);
    }
    /* Padding waits for the next cell that has text, so that no line ends in spaces. */
    size_t padding = 0;
    for (size_t i = 0; i < table->count; i++) {
        const Cell *cell = &table->cells[i];
        if (*cell->text) {
            text_add(out, PLAIN, "%*s", (int)padding, "");
            text_add(out, cell->style, "%s", cell->text);
            padding = 0;
        }
        padding += widths[i % table->columns] - text_width(cell->text) + GAP;
        if ((i + 1) % table->columns == 0) {
            text_add(out, PLAIN, "\n");
            padding = 0;
        }
    }
}

void table_free(Table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i].text);
    free(table->cells);
    *table = (Table){0};
}
