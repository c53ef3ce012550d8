/* Which fields an object has, and of what types. */
#pragma once

#include "base/json.h"
#include "base/map.h"

/* Adds a key for each field's kind, path and type to fields, unless known has it. True if any was
 * in neither. Objects that add nothing are well typed if those before them are. */
bool shape_add(const json_t *object, const Map *known, Map *fields);

/* Compact JSON with the types of its values, and none of their text. Objects of one kind with one
 * outline have the same fields, which this tells at a fraction of the cost of parsing them. */
void shape_outline(const char *json, Buf *out);

/* Whether object has only the fields that a CRD's openAPIV3Schema declares, with their types. The
 * error is ERR_INPUT, begins with the field's path and quotes no value. */
bool shape_check(const json_t *object, const json_t *schema, Err *err);
