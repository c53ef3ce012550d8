/* Reads a reply of the API server: its body, its refusal, its warnings and its date. */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "base/str.h"
#include "base/time.h"

/* As json_parse, but other tasks get to run meanwhile: a listing of megabytes would otherwise hold
 * up the whole process for a good part of a second. */
json_t *reply_parse(const Buf *body, Err *err);

/* status is a Status object, or NULL where the body was something else. Returns false. */
bool status_to_error(int code, const json_t *status, const char *body, Err *err);
/* Whether a 404 is about the resource (an API version that is not served), not about an object. */
bool status_is_unserved(const Err *err);

/* What an API server remarks on a request, such as a deprecation, in its Warning headers. */
/* Appends the text of each to out, as far as the list is well-formed. header may be NULL. */
void warnings_parse(const char *header, StrList *out);

/* The server's time is the steady clock plus an offset. Returns that offset after a reply with this
 * date, to a request that lasted from sent_at to ended_at by the steady clock. An offset that is
 * about right is kept exactly, so the time neither jitters nor goes back. */
Millis server_clock_offset(Millis offset, Millis date, Millis sent_at, Millis ended_at);
