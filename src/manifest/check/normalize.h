/* Checks and rewrites one object before it is applied. */
#pragma once

#include "base/json.h"

/* Checks what can be checked without a cluster, and rewrites object in place so that server-side
 * apply owns exactly the fields that its author meant. Errors are ERR_INPUT and name the field. */
bool object_normalize(json_t *object, Err *err);

/* The rest are its steps. */
/* Checks that each value of the mapping at path is a string. Null becomes "", as for kubectl. */
bool normalize_string_map(json_t *root, const char *path, Err *err);
/* Identity, labels and annotations of any object. */
bool normalize_metadata(json_t *object, Err *err);
/* Removes the nulls of a built-in kind, where null and absent mean the same. */
void normalize_nulls(json_t *object);
/* The Pod or the Pod template of a built-in kind, if it has one. */
bool normalize_pod(json_t *object, Err *err);
/* A list of ports that are told apart by number_key and protocol. */
bool normalize_ports(json_t *ports, const char *number_key, Err *err);
