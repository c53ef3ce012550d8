/* Time zones from the system's tzdata. */
#pragma once

#include "gate/schedule/zone.h"

/* A ZoneFn. Each zone is read once. */
const Zone *zone_load(const char *name, Err *err);
