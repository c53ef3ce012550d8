/* Sending one object, and the cases where server-side apply needs a hand. */
#pragma once

#include "sync/state/engine.h"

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

/* replace.c */
/* *err holds the server's refusal of the item. Succeeds if that calls for a replacement, the new
 * object would be accepted, and the old one is gone or, in a dry run, could go. */
bool replace_old_object(Sync *sync, const Item *item, bool dry_run, Err *err);

/* holder.c. What only one object can have: a node port, a cluster IP, or whatever a webhook keeps
 * unique. */
bool holder_may_explain(const Err *refusal);
/* *err holds the refusal of a Service's successor. Succeeds if all that is wrong with it is that
 * the old one still has its ports or addresses. */
bool holder_is_predecessor(Sync *sync, const Item *item, Err *err);
/* *err holds that refusal of the item. Succeeds if the holder was about to be pruned and is gone,
 * or gives it up in this sync; in a dry run, if it would. Otherwise *err names the holder. */
bool holder_make_way(Sync *sync, const Item *item, bool dry_run, Err *err);
