/* The faults of a render that show without a cluster. No I/O. */
#pragma once

#include "manifest/render.h"

/* The error is ERR_INPUT, and names the place of the first fault. */
bool offline_check(const Render *render, Err *err);
