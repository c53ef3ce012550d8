/* The reconciler of NodeGroups, which takes those with a target to it. Its controller is that of a
 * CyclingWork. */
#pragma once

#include "control/runtime/reconciler.h"

extern const KindOps node_group_ops;

/* Whether there is anything to do for it. */
bool node_group_is_managed(const json_t *group);
