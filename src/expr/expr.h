/* The Common Expression Language over JSON values (docs/apps/expressions.md).
 * Errors are ERR_INPUT, begin with "line 1, column 7: " and quote no value. Their `absent` is set
 * where the cause is a variable, key or item that is not there. */
#pragma once

#include "base/json.h"

/* Checks its syntax, and that its functions and variables exist. variables ends with NULL; without
 * that list any variable may exist. */
bool expr_check(const char *text, const char *const *variables, Err *err);
/* variables is a mapping. The result shares nothing with it. */
json_t *expr_eval(const char *text, const json_t *variables, Err *err);
/* For an expression that must give a bool. */
bool expr_test(const char *text, const json_t *variables, bool *out, Err *err);
