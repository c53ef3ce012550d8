/* Sending one object, and the cases where server-side apply needs a hand. */
#pragma once

#include "sync/engine.h"

typedef struct {
    Sync *sync;
    const Item *item;
    bool dry_run;
    json_t *body;  /* where it is not the item's own */
    int64_t count; /* an autoscaler's, or REPLICAS_UNKNOWN */
    bool created, replaced, met_holder;
    StrList notes; /* what was removed or kept beyond the manifest */
} Write;

/* left (optional) is a set of fields to leave to another writer. Gives the object as stored. */
json_t *write_object(Write *write, const json_t *left, Err *err);
json_t *write_dry_run(Write *write, Err *err);
/* Changes *result, which write_dry_run gave, to what an adoption would go on to make of it. */
void write_dry_adoption(Write *write, json_t **result);
void write_clear(Write *write);
