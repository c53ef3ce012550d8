/* The part of jq that picks fields: .a, ."a", .["a"], .[0], .[], ?, |, the comma, parentheses, and
 * select() with ==, !=, and, or, not, length, has, startswith, endswith, contains and test.
 * libjq is not used, as nothing limits the time or the memory that one of its programs takes. */
#pragma once

#include "base/json.h"

/* The program, as a tree. The error is ERR_INPUT, and shows where the text cannot be read. */
json_t *jq_parse(const char *text, Err *err);
/* As jq's [path(program)]: a list of lists of keys and indexes. A step that does not fit the type
 * of a value gives nothing. It fails if it takes too many steps. */
json_t *jq_paths(const json_t *program, const json_t *value, Err *err);
