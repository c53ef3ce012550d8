/* What an API server remarks on a request, such as a deprecation, in its Warning headers. */
#pragma once

#include "base/str.h"

/* Appends the text of each to out, as far as the list is well-formed. header may be NULL. */
void warnings_parse(const char *header, StrList *out);
