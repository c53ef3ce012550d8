/* The Go templates among the strings and keys of a value. Private to this folder. */
#pragma once

#include "base/json.h"

typedef enum {
    TEMPLATES_ALL,
    /* Those that use .cluster, .release, .self or .object. A patch may carry templates that are
     * meant for Prometheus or Vault. */
    TEMPLATES_OURS,
    TEMPLATES_OF_CONTEXT, /* likewise, where there is no .object */
} TemplateChoice;

bool templates_exist(const json_t *value, TemplateChoice choice);
bool templates_read_object(const json_t *value, TemplateChoice choice);
/* An array with a filled copy of value for each mapping in data. A missing key prints nothing.
 * Errors begin with name and the path in value. */
json_t *templates_fill(const json_t *value, const char *name, TemplateChoice choice,
                       const json_t *data, Err *err);
