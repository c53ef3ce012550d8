/* Which Node a FleetLock client is. No I/O. */
#pragma once

#include "base/json.h"

/* On a Node whose client sends some other id than Zincati derives. */
#define ANNOTATION_LOCK_ID "convoy.kumodo.io/fleetlock-id"

typedef struct {
    char hex[33];
} ZincatiId;

/* systemd's app-specific id for Zincati; "" unless machine_id is 32 hex digits, hyphens aside. */
ZincatiId zincati_id(const char *machine_id);
/* The one Node of the array that has this id. NULL if there is none, or more than one. */
json_t *lock_find_node(const json_t *nodes, const char *id, Err *err);
