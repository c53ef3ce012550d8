/* The values of a wave rule, as annotations and mutations spell them. Private to this folder. */
#pragma once

#include "gate/gate.h"

#define ARGO_WAVE "argocd.argoproj.io/sync-wave"

bool wave_read_timeout(const char *text, Millis *out, Err *err);
