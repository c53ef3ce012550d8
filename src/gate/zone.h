/* A time zone's offsets from UTC. */
#pragma once

#include "base/time.h"

typedef struct Zone Zone;

/* Gives a zone that lives as long as the process, or NULL with an ERR_INPUT. See io/zones.h. */
typedef const Zone *ZoneFn(const char *name, Err *err);
