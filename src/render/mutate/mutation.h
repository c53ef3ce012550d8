/* Mutations: changes that a Release makes to its render. */
#pragma once

#include "base/json.h"

/* Checks a list (NULL is empty). Errors are ERR_INPUT and begin with "mutations[2].field: ". */
bool mutations_check(const json_t *mutations, Err *err);
bool mutations_check_one(const json_t *mutations, size_t index, Err *err);
/* Applies a checked list in order, and sets matched[i] where mutation i's target matched.
 * namespace is the one that object will have: "" if it is cluster-scoped. Errors are ERR_INPUT,
 * name the mutation and a path, quote no value, and may leave object half changed. */
bool mutations_apply(const json_t *mutations, json_t *object, const char *namespace, bool *matched,
                     Err *err);
/* One line each for people: "Service web", and "wave 1, waitForHealthy". */
void mutation_describe_target(const json_t *mutation, Buf *out);
void mutation_describe_change(const json_t *mutation, Buf *out);
