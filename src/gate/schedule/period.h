/* One window or freeze of a schedule, and the instants that it covers. */
#pragma once

#include "gate/schedule/cron.h"
#include "gate/schedule/window.h"

typedef struct {
    bool recurs;
    Cron cron; /* if it recurs */
    Millis duration;
    Window once; /* if it does not */
    const Zone *zone;
    const char *reason; /* borrowed from the schedule; may be NULL */
} Period;

/* A covered stretch that ends after `at`, with nothing covered between the two. What is covered
 * may go on before and after it. Both ends are NEVER if there is none. */
Window period_next(const Period *period, Millis at);
