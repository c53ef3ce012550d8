/* What a Zone holds: zone_file.c fills it in, and zone.c reads it. */
#pragma once

#include "gate/schedule/zone_rule.h"

typedef struct {
    Millis at, offset;
} ZoneChange;

struct Zone {
    char *name;
    Millis first_offset;
    ZoneChange *changes; /* in order */
    size_t change_count;
    ZoneRule rule; /* from the last change on */
};
