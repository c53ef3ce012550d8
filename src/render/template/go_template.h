/* Go templates, which helm runs. */
#pragma once

#include "base/json.h"

/* What Go prints for a key that is missing. */
#define GO_NO_VALUE "<no value>"

typedef struct {
    const char *name; /* for errors */
    const char *text;
} GoTemplate;

/* Runs every template with every mapping of the array data, from a task. The result is an array of
 * strings for each mapping. Sprig's and helm's functions are there, and whole numbers are integers.
 * A bad template is ERR_INPUT, which begins with "name:line" where helm tells the line. */
json_t *go_templates_run(const GoTemplate *templates, size_t count, const json_t *data, Err *err);
