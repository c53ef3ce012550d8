/* Takes the in-use finalizer (sync/store/in_use.h) off the Secrets that nothing needs any more,
 * however their Release or Cluster went. */
#pragma once

#include "control/runtime/state.h"

typedef struct SecretsInUse SecretsInUse;

/* Once every kind has been listed. */
SecretsInUse *secrets_in_use_start(Controller *controller);
void secrets_in_use_stop(SecretsInUse *secrets);
