/* The Gregorian calendar, without time zones. Days are counted from 1970-01-01. */
#pragma once

#include "base/time.h"

#include <time.h>

#define DAY (24 * HOUR)

typedef struct {
    int year, month, day; /* January is 1 */
} Date;

/* Rounds down, also before 1970. divisor is positive. */
static inline int64_t floor_div(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

int days_in_month(int year, int month);
int64_t date_to_days(Date date);
Date date_of_days(int64_t days);
/* Sunday is 0. */
int weekday_of_days(int64_t days);
/* For strftime. The others are in the search's inner loop, where libc would be slower. */
struct tm local_fields(Millis local);
