/* The Prometheus query of a Fleet, or of a cycle of nodes. */
#pragma once

#include "kube/client.h"

/* settings is {url, query, tokenRef}, whose Secret is in that namespace. True if the query gives at
 * least one sample, as an alert's does when it fires, from complete data; otherwise *err says why
 * it does not hold. */
bool prometheus_holds(Kube *kube, const char *namespace, const json_t *settings, Err *err);
