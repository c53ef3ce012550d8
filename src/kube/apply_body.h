/* An object as the body of a server-side apply. */
#pragma once

#include "base/json.h"

/* The caller frees it. */
char *apply_body(const json_t *object);
