/* Gives a placeholder's text a type, as in {{ .Cluster.metadata.debug | bool }}. */
#pragma once

#include "base/json.h"

/* name is bool, int, float or fromYaml. Errors are ERR_INPUT, and do not quote text. */
json_t *conversion_apply(const char *name, const char *text, Err *err);
