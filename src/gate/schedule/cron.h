/* Cron lines, and the local times that they match. Nothing here knows of daylight saving. */
#pragma once

#include "base/time.h"

/* Bit n of a set stands for the value n. */
typedef struct {
    uint64_t minutes, hours, days, months, weekdays;
    bool either_day; /* both day fields are restricted */
    /* The longest wait from one match to the next within an hour, and within a day. */
    Millis widest_in_hour, widest_in_day;
} Cron;

enum { CRON_ZONE_SIZE = 65 };

/* zone gets the name after CRON_TZ=, or "". A line that can never match is an ERR_INPUT too. */
bool cron_parse(const char *line, Cron *out, char zone[CRON_ZONE_SIZE], Err *err);

/* The first match after that local time. */
Millis cron_next(const Cron *cron, Millis after);
/* Follows the matches from `first`, which is one, while each is within `reach` of the one before.
 * Gives the last of them that is before `limit`. */
Millis cron_run_end(const Cron *cron, Millis first, Millis reach, Millis limit);
/* Whether every week has the same matches. */
bool cron_is_weekly(const Cron *cron);
