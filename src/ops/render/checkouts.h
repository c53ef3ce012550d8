/* The user's copies of repositories and charts, each given as URL=DIR. */
#pragma once

#include "base/err.h"
#include "base/str.h"

bool checkouts_check(const StrList *checkouts, Err *err);
/* The folder for a URL, or NULL. Its scheme, its user and a ".git" at its end do not count. */
const char *checkout_for(const StrList *checkouts, const char *url);
/* Whether it holds a password or a token. */
bool url_has_login(const char *url);
