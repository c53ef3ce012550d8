/* The statuses that a repository's commits should have, by the status of its Releases. Each Fleet
 * has one context, and the Releases outside Fleets share another. Nothing here waits. */
#pragma once

#include "control/source/source.h"
#include "source/forge.h"

/* By "COMMIT CONTEXT": {commit, context, state, description, unsure?}, where state is a
 * CommitState, and unsure says that more Releases may come to have content of that commit. open is
 * an array of {commit, context} that were told to wait, and are due an answer even if later commits
 * have replaced all that they brought. *is_settled: no Release has more to say yet. */
json_t *commits_tally(const Source *source, const char *name, const json_t *open,
                      bool *is_settled) NEVER_NULL;
