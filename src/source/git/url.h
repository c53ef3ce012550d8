/* The URLs that git may be given. No I/O. */
#pragma once

#include "source/remote/address.h"

/* http, https, ssh, git and user@host:path. */
UrlParser git_url_parse;
/* Also file URLs, if the remote allows them. */
bool git_locate(const Remote *remote, Address *out, Err *err);
/* address_reached_from for a submodule, whose URL may be a file only if that of home is. */
bool git_locate_submodule(const Address *home, const char *url, Address *out, Err *err);
/* "./" and "../" mark a reference that is relative to the repository. NULL if there is no such URL.
 */
char *url_of_submodule(const char *repository, const char *reference);
/* "example.com/team/shop", also for "git@example.com:team/shop.git". A "#REVISION" stays. */
char *git_url_bare(const char *url, size_t len) NEVER_NULL;
