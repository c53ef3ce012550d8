/* Posts commit statuses for the GitRepositories that have spec.commitStatus, while this replica
 * leads. Each has a task of its own, so a slow forge holds nothing else up. */
#pragma once

#include "control/runtime/state.h"

typedef struct Reporter Reporter;

Reporter *reporter_start(Controller *controller);
void reporter_stop(Reporter *reporter);
