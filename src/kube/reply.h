/* Parses a reply of the API server. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/* As json_parse, but other tasks get to run meanwhile: a listing of megabytes would otherwise hold
 * up the whole process for a good part of a second. */
json_t *reply_parse(const Buf *body, Err *err);
