/* Reads what `git ls-remote --symref` prints, and chooses among those refs. No I/O. */
#pragma once

#include "source/remote/listing.h"

/* Adds HEAD, the branches and the tags, each with its commit. Other lines are passed over. */
bool git_refs_read(const char *output, Listing *listing, Err *err);
/* selector is {branch | tag | commit | semver}. NULL or empty means the default branch. */
bool git_refs_resolve(const Listing *listing, const json_t *selector, Revision *out, Err *err);

/* 40 or 64 digits of lower-case hex. */
bool is_commit_hash(const char *text);
/* Whether text can stand after refs/heads/ or refs/tags/, and be given to git. */
bool is_ref_name(const char *text);
/* The listing as it would be with that branch at another commit. */
Listing *git_refs_with_branch_at(const Listing *listing, const char *branch, const Revision *at);
