/* Aligned columns, as kubectl prints them. */
#pragma once

#include "base/json.h"
#include "base/text.h"

/* Zero is empty. The first row is the heading. */
typedef struct {
    struct Cell *cells;
    size_t count, columns;
} Table;

/* names are separated by spaces. */
void table_heading(Table *table, const char *names);
/* Rows fill from left to right. */
void table_add(Table *table, Style style, const char *format, ...) PRINTF(3, 4);
/* A plain cell for each text or whole number of object that keys names, between spaces. */
void table_add_fields(Table *table, const json_t *object, const char *keys);
/* On a terminal the last column is wrapped, beside its row or under it. */
void table_render(const Table *table, Text *out);
/* After an empty line. A table with no rows shows nothing. */
void table_render_below(const Table *table, Text *out);
void table_free(Table *table);
#define AUTO_TABLE CLEANUP(table_free)
