/* Which of a host's Syncs have an object, without a look at each. */
#pragma once

#include "sync/state/engine.h"

/* Once its items are final. */
void holders_add(Sync *sync);
void holders_remove(Sync *sync);
