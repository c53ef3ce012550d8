/* Backing off from drift that keeps coming back, so as not to fight a controller. */
#pragma once

#include "gate/gate.h"
#include "sync/decide.h"

struct Item;
struct Sync;

/* Of one object. */
typedef struct {
    Millis last_at;
    unsigned count; /* of those that came in quick succession */
} Repairs;

/* Notes that the item's drift is about to be corrected. */
void repair_count(struct Item *item);
/* The time before which this item's drift is left alone, or 0. */
Millis repair_held_until(const struct Item *item, ObjectState state);
/* Go, unless the repair of some object is held back. */
Gate held_repair_gate(const struct Sync *sync);
