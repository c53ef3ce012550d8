/* The moment from which this process may change nothing outside itself, as its Leases end then. */
#pragma once

#include "base/err.h"
#include "base/time.h"

/* On the steady clock. At first it is NEVER. */
void fence_set(Millis from);
/* Ask as each request leaves, so that it holds also for a process that was frozen meanwhile. */
bool fence_allows(Err *err);
