/* Which notifications go where. A route is {slack | webhook: FILE, categories?, namespaces?,
 * selector?}. No I/O. */
#pragma once

#include "base/json.h"

enum { ROUTES_VERSION = 1, MOST_ROUTES = 100 };

/* The array of routes in the text of a routes file. Errors name the file, the line and the field.
 */
json_t *routes_read(const char *file, const Buf *text, Err *err);
/* An array of categories, from their names between commas. */
json_t *categories_parse(const char *names, Err *err);
bool route_takes(const json_t *route, const json_t *object, const char *category);
