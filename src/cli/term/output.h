/* Standard output and standard error, and what kind of terminal is behind them. */
#pragma once

#include "base/json.h"
#include "base/text.h"

#include <stdio.h>

/* Empty text, with the colour and width of the stream. */
Text output_text(FILE *stream);
/* Writes at once, and empties text. */
void output_write(FILE *stream, Text *text);
/* One line on standard output. */
void output_line(const char *format, ...) PRINTF(1, 2);
/* A document for standard output, as it is: nothing is made printable. */
void output_raw(const char *document);
void output_json(const json_t *value);
/* As JSON, or as the text that render makes of it. */
void output_result(bool as_json, const json_t *value,
                   void (*render)(const json_t *value, Text *out));
/* False if any write to standard output failed. */
bool output_check(Err *err);

typedef struct {
    size_t columns, rows;
} ScreenSize;

/* Whether it is a terminal that can move its cursor. */
bool output_is_live(FILE *stream);
ScreenSize output_size(FILE *stream);
bool output_has_unicode(void);
