/* What `nodes cycle --dry` foresees. */
#pragma once

#include "kube/client.h"

/* nodes is an array of all Nodes. */
void cycle_predict(Kube *kube, const json_t *requests, const json_t *nodes);
