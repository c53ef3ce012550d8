/* The groups of a FleetLock server, as its configuration file declares them. No I/O. */
#pragma once

#include "gate/schedule/window.h"
#include "nodes/drain/decide.h"

enum { LOCK_MOST_SLOTS = 100, LOCK_LONGEST_GROUP = 200 };
#define LOCK_DEFAULT_GROUP "default"

/* Borrows from the configuration. */
typedef struct {
    const char *name;
    int64_t slots;
    bool paused;
    const json_t *schedule; /* with the periodic windows in it; may be NULL */
    bool drain;
    DrainRules rules;
    Millis drain_timeout, retry_after, volume_timeout;
} LockGroup;

/* A configuration is a mapping by group. Errors are ERR_INPUT, with file, line and field. */
json_t *lock_config_parse(const char *file, const Buf *bytes, ZoneFn *zones, Err *err);
/* The default group alone. */
json_t *lock_config_default(int64_t slots);
/* False if there is no such group; *out then has the defaults. */
bool lock_config_group(const json_t *config, const char *name, LockGroup *out);

bool lock_group_name_is_valid(const char *name);
