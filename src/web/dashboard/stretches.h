/* Schedules as the pages draw them. */
#pragma once

#include "ops/schedule/schedule.h"
#include "web/dashboard/model.h"

/* In milliseconds; NEVER is null. */
json_t *instant_for_page(Millis at) NEVER_NULL;
json_t *window_for_page(Window window) NEVER_NULL;
/* {open, frozen, cut}, or {error}. */
json_t *stretches_for_page(const Schedules *schedules, Window extent) NEVER_NULL;
/* As schedule_owners, from the model. */
json_t *owners_in_sight(Sight sight, json_t *object) NEVER_NULL;
