/* Durations and instants as text. Both are counted in milliseconds; an instant since 1970, UTC. */
#pragma once

#include "base/err.h"

typedef int64_t Millis;

#define SECOND ((Millis)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define NEVER INT64_MAX

/* Returned by value, for use as an argument: printf("%s", duration_text(d).text). */
typedef struct {
    char text[32];
} TimeText;

/* Go's syntax ("90s", "1h30m", "1.5h", "0"), rounded up to a millisecond; not negative. */
bool duration_parse(const char *text, Millis *out, Err *err);
/* "250ms", "1.5s", "2m", "1h30m". */
TimeText duration_text(Millis duration);

/* RFC 3339, with any fraction and offset. */
bool time_parse(const char *text, Millis *out);
/* RFC 3339 in UTC, in whole seconds. */
TimeText time_text(Millis instant);
