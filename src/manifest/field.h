/* Type checks on the fields of a manifest. Errors name the field and never quote its value.
 * Private to the modules without I/O. */
#pragma once

#include "base/json.h"

/* "a number", "a list". */
const char *field_type_name(const json_t *value);
/* Absent or null. */
bool field_is_unset(const json_t *value);
/* Passes if value is unset or of that type. */
bool field_expect(const json_t *value, json_type type, const char *name, Err *err);
/* Passes if value is a string that is not empty and holds no control character. */
bool field_require_word(const json_t *value, const char *name, Err *err);
/* Passes if object has only known fields. prefix goes before the name of one that is not. */
bool field_check_names(const json_t *object, const char *prefix, const char *const *known,
                       size_t count, Err *err);
