/* Sets of fields in the form of managedFields' fieldsV1: a tree whose names are "f:" and a field,
 * "k:" and the keys of a list's element, "v:" and its value, or "." for the node itself. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* Whether name, a "k:" or "v:", stands for that element. */
bool field_set_names_element(const char *name, const json_t *element);
/* The name under which set has that element, or NULL. */
const char *field_set_name_of(const json_t *set, const json_t *element);
/* Whether its children are the elements of a list. */
bool field_set_is_list(const json_t *set);

/* Both give a new set, or NULL for the empty one. */
json_t *field_set_minus(const json_t *set, const json_t *other);
json_t *field_set_common(const json_t *set, const json_t *other);

/* Removes from value the fields that are in dropped and not in kept. */
void field_set_drop(json_t *value, const json_t *dropped, const json_t *kept);

/* Adds one name to a path such as "spec.ports[port=80]". */
void field_path_add(Buf *path, const char *name);
/* Adds the path of each field. What was set as a whole, such as a probe, counts as one. */
void field_set_paths(const json_t *set, StrList *out);
/* "a, b, c and 2 more". The caller frees it. */
char *field_set_describe(const json_t *set) NEVER_NULL;
