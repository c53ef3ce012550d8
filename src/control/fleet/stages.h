/* A Fleet's spec.rollout, read without the controller. */
#pragma once

#include "base/json.h"
#include "gate/rollout.h"

/* With the last, which has the Clusters that no other selects. */
size_t stages_count(const json_t *rollout);
/* Fills in that many, which borrow their names. */
bool stages_read(const json_t *rollout, Stage *stages, Err *err);
size_t stage_of_cluster(const json_t *rollout, const json_t *cluster);
/* SIZE_MAX for no limit. */
size_t stages_max_failures(const json_t *rollout);
