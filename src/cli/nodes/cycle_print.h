/* Printing objects in kubectl's output formats. */
#pragma once

#include "base/json.h"
#include "cli/term/output.h"

typedef struct {
    const char *output;   /* the value of -o; NULL if there is only a template */
    const char *template; /* optional */
    bool allow_missing_keys;
} PrintFormat;

/* ERR_INPUT, with the formats that there are. */
bool print_format_check(const PrintFormat *format, Err *err);
/* Each of an array of requests in turn, on standard output. Templates are run by kubectl, which is
 * given no cluster. */
bool cycle_print(const json_t *requests, const PrintFormat *format, Err *err);

/* A line on standard error. Those that Cyclops has are in its words, as scripts read them. */
void cycle_say(Style style, const char *mark, const char *format, ...) PRINTF(3, 4);
