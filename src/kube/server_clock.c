#include "kube/server_clock.h"

/* The replicas of a server differ a little, and proxies reuse a date for up to a second. */
#define TOLERANCE SECOND

Millis server_clock_offset(Millis offset, Millis date, Millis sent_at, Millis ended_at)
{
    /* The date is rounded down to a second, and was read at some point during the request. */
    Millis least = date - ended_at, most = date + SECOND - sent_at;
    return offset < least - TOLERANCE ? least : offset > most + TOLERANCE ? most : offset;
}
