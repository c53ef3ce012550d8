/* syncPolicy.ignoreDifferences: a list of rules, each of which picks fields of some objects. */
#pragma once

#include "base/json.h"

/* NULL is no rules. Errors are ERR_INPUT, and begin with "ignoreDifferences". */
bool ignore_rules_check(const json_t *rules, Err *err);

/* The rest takes rules that have been checked. */

/* A new list of those whose target is that object; with keeping_only, without onSync: Overwrite. */
json_t *ignore_rules_for(const json_t *rules, const json_t *object, bool keeping_only, Err *err);

/* Marks are a tree of keys and of indexes as text, in which true stands for a whole value. This
 * gives those that the rules' pointers and jq expressions pick in the object. */
json_t *ignore_rules_mark(const json_t *rules, const json_t *object, Err *err);
/* Adds a path, which is a list of keys and indexes, to *marks. */
void marks_add(json_t **marks, const json_t *path);
