/* The items of the generators `directories` and `files`. */
#pragma once

#include "base/json.h"

/* Gives a list of {name, item}, in order of path. spec is the generator's block, and root the top
 * of its source. A file that cannot be read gives {fault} instead, so that it hides no other. */
json_t *generator_find(const char *root, const json_t *spec, bool files, Err *err);

/* With only a-z, 0-9 and inner hyphens, for a Release's name. The caller frees it. */
char *generator_normalize(const char *text);
