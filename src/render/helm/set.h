/* One value at a name such as ingress.hosts[0].name, as helm's --set has them. No I/O. */
#pragma once

#include "base/json.h"

enum { SET_MAX_INDEX = 1000, SET_MAX_DEPTH = 30 };

/* The value that --set or --set-string makes of the text. Commas are text, except in {a,b}. */
json_t *helm_set_value(const char *text, bool force_string) NEVER_NULL;
/* Makes the mappings and lists on the way. Errors never quote the value. */
bool helm_set(json_t *values, const char *name, json_t *value, Err *err);
