/* The API server's refusals as errors. */
#pragma once

#include "base/json.h"

/* status is a Status object, or NULL where the body was something else. Returns false. */
bool status_to_error(int code, const json_t *status, const char *body, Err *err);
/* Whether a 404 is about the resource (an API version that is not served), not about an object. */
bool status_is_unserved(const Err *err);
