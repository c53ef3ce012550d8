/* A registry's login, from Docker's config.json. No I/O. */
#pragma once

#include "source/remote/remote.h"

/* Gives a remote from remote_copy the login of the entry that fits its URL best, if any does.
 * Errors are ERR_INPUT, and quote nothing but the name of an entry. */
bool docker_config_apply(const char *text, Remote *remote, Err *err);
