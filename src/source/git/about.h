/* What people want to know of a commit. No I/O. */
#pragma once

#include "base/json.h"

/* {id, subject, author, url?}. object is the commit as git stores it, and repository a URL without
 * credentials. url is where forges show that commit. */
json_t *commit_about(const char *id, const char *object, const char *repository) NEVER_NULL;
