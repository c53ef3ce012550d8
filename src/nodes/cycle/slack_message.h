/* The bodies of Slack messages about a CycleNodeRequest, without channel or thread. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* The head of the thread. cluster is for a request that names none. */
json_t *slack_summary(const json_t *request, const char *cluster);
json_t *slack_phase_message(const char *phase);
json_t *slack_nodes_message(const StrList *nodes);
