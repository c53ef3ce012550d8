/* Checks an object of convoy's own against its CRD, as far as that needs no API server. */
#pragma once

#include "base/json.h"

/* The error is ERR_INPUT, begins with the field, and quotes no value. Other kinds pass. */
bool own_schema_check(const json_t *object, Err *err);
