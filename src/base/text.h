/* Text for people: safe to show, coloured where that is wanted, and measured in columns. */
#pragma once

#include "base/buf.h"
#include "base/str.h"

typedef enum { PLAIN, BOLD, DIM, RED, GREEN, YELLOW, CYAN } Style;

typedef struct {
    Buf buf;
    bool colour;
    size_t columns; /* of the terminal that it is for; 0 if lines may have any length */
} Text;

/* What is added is made printable, so it may come from a cluster or a file. */
void text_add(Text *text, Style style, const char *format, ...) PRINTF(3, 4);
/* The same, and then a line break outside the colour. */
#define text_line(text, ...) (text_add(text, __VA_ARGS__), text_add(text, PLAIN, "\n"))
/* Adds words to a line that is at column `indent`, breaks them to fit, and ends the last line.
 * With 0 columns it breaks only where the words do. */
void text_add_wrapped(Text *text, Style style, const char *words, size_t indent, size_t columns);
void text_free(Text *text);
#define AUTO_TEXT CLEANUP(text_free)

/* Columns on a terminal. The escapes that text_add writes take none. */
size_t text_width(const char *line);
/* How many bytes of line fit in that many columns. It stops at a line break. */
size_t text_fit(const char *line, size_t columns);
/* Turns line breaks and tabs into spaces. */
void text_flatten(char *line);
