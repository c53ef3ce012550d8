/* Local copies of Git repositories, which show `import` what a folder holds. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* checkouts are "URL=DIR". ERR_INPUT unless each DIR is a folder. */
bool checkouts_check(const StrList *checkouts, Err *err);
/* An ImportLookFn; its context is the checkouts. */
json_t *checkouts_look(void *context, const char *url, const char *path);
