/* The values of a wave rule, as annotations and mutations spell them. Private to this folder. */
#pragma once

#include "gate/gate.h"

bool wave_read_timeout(const char *text, Millis *out, Err *err);
