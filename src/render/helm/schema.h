/* helm loads whatever a values.schema.json refers to, from the network or from any file. No I/O. */
#pragma once

#include "base/err.h"

/* Fails unless every reference stays inside the schema itself. */
bool chart_schema_check(const char *text, size_t len, Err *err);
