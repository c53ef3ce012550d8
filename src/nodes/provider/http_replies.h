/* Reading the replies of the HTTP provider. A reply that lacks something is an error and never an
 * empty result, for "does not exist" gets a Node deleted. */
#pragma once

#include "base/json.h"
#include "nodes/provider/cloud.h"

/* Both ignore what was not asked for. */
bool replies_read_groups(const json_t *reply, const StrList *asked, CloudGroups *out, Err *err);
bool replies_read_existing(const json_t *reply, const StrList *asked, StrList *out, Err *err);
