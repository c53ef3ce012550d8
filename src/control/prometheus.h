/* A Fleet's Prometheus query. */
#pragma once

#include "control/state.h"

/* settings is spec.rollout.prometheus of a Fleet in that namespace. True if the query gives at
 * least one sample, as an alert's does when it fires; otherwise *err says why it does not hold. */
bool prometheus_holds(const Controller *controller, const char *namespace, const json_t *settings,
                      Err *err);
