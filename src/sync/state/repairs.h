/* Backing off from drift that keeps coming back, so as not to fight a controller. */
#pragma once

#include "gate/gate.h"
#include "sync/object/fight.h"
#include "sync/plan/decide.h"

struct Item;
struct Sync;

/* What is remembered of the other writers of one object. */
typedef struct {
    Millis last_at;
    unsigned count; /* of repairs of any kind that came in quick succession */

    Fight fight;
    json_t *contested; /* the set of fields that the fight is about; NULL if not known yet */
    char *writer;      /* who last took them; NULL if not known */
    Digest tolerated;  /* during a hold: the fingerprint with only those fields amiss */
} Repairs;

/* One write that corrects drift. */
typedef struct {
    json_t *before; /* the object's metadata; NULL unless it was repaired a short while ago */
    json_t *left;   /* the set of fields to leave to the other writer, or NULL */
} Repair;

void repairs_free(Repairs *repairs);
/* Notes that the item's drift is about to be corrected. */
void repair_count(struct Item *item);
bool repair_begin(struct Sync *sync, struct Item *item, Repair *repair, Err *err);
/* After item_written. False if the write had nothing to correct but what it left. */
bool repair_end(struct Sync *sync, struct Item *item, const Repair *repair, const json_t *result);
void repair_clear(Repair *repair);
/* The time before which this item's drift is left alone, or 0. */
Millis repair_held_until(const struct Item *item, ObjectState state);
/* Go, unless the repair of some object is held back. */
Gate held_repair_gate(const struct Sync *sync);
