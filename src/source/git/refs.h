/* Reads what `git ls-remote --symref` prints. No I/O. */
#pragma once

#include "source/listing.h"

/* Adds HEAD, the branches and the tags, each with its commit. Other lines are passed over. */
bool git_refs_read(const char *output, Listing *listing, Err *err);
