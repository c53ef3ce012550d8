/* Takes the in-use finalizer (sync/store/in_use.h) off the Secrets that nothing needs any more,
 * however their Release or Cluster went. */
#pragma once

#include "control/runtime/state.h"

/* Once every kind has been listed. */
void secrets_in_use_start(Controller *controller);
void secrets_in_use_stop(Controller *controller);
/* A Release has gone, or a Cluster has changed. */
void secrets_in_use_recheck(Controller *controller);
