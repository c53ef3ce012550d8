/* HTTP requests on behalf of a source. */
#pragma once

#include "base/str.h"
#include "source/remote/kind.h"

enum { STATUS_OK = 200, STATUS_NOT_MODIFIED = 304 };
enum { STATUS_UNAUTHORIZED = 401, STATUS_FORBIDDEN = 403, STATUS_NOT_FOUND = 404 };
enum { STATUS_TOO_MANY_REQUESTS = 429, STATUS_UNAVAILABLE = 503 };

/* ca_pem followed by the system's roots. The caller frees it. */
char *download_roots(const char *ca_pem) NEVER_NULL;

/* Adds nothing if the address has no login. */
void download_add_basic_login(StrList *headers, const Address *address);
/* Basic for a password, Bearer for a token. */
void download_add_login(StrList *headers, const Address *address);

/* http_send, and a few more tries while the server asks for a short pause. */
bool download_patiently(HttpClient *http, const HttpRequest *request, HttpReply *reply, Err *err);
/* Sends request, whose URL lies at address, with the source's TLS settings and time limits. After a
 * Retry-After that is not waited out, this source's requests to that server fail at once until
 * then. */
bool download(const FetchJob *job, const Address *address, HttpRequest request, HttpReply *reply,
              Err *err);
/* Sets err->status unless the answer is 200. */
bool download_succeeded(const HttpReply *reply, Err *err);
void download_holds_free(Map *holds);
