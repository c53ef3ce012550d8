/* The controller's kinds. */
#pragma once

#include "control/runtime/state.h"

/* Makes a reconciler for each, which does not watch or run yet. */
void kinds_open(Controller *controller);
void kinds_close(Controller *controller);
