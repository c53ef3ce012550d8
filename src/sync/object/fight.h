/* When to stop taking back a field that another writer keeps changing. No I/O and no clock. */
#pragma once

#include "base/time.h"

typedef struct {
    unsigned rounds; /* repairs of the same field, each soon after the last */
    unsigned holds;
    Millis repaired_at;
    Millis held_until; /* 0 once the field has been taken back */
} Fight;

/* Whether a change by that manager (NULL if unknown) would be the next round. */
bool fight_goes_on(const Fight *fight, const char *writer, Millis now);
/* The field has been changed again. Gives the time until which it is left so, or 0. */
Millis fight_hold(const Fight *fight, const char *writer, Millis now);
