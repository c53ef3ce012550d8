/* The actions that can work on an object now, with what each would do. No I/O. */
#pragma once

#include "base/json.h"
#include "base/time.h"

typedef struct {
    const json_t *owners;   /* as schedule_owners gives them: the object first */
    const json_t *history;  /* of a Release, if it could be read */
    const json_t *releases; /* for a Fleet: at least those of its own that wait for an approval */
    const json_t *requests; /* for a NodeGroup: all CycleNodeRequests */
} Standing;

/* [{id, action, label, effect, command, reason?, diff?, override?, massPrune?, to?, stage?,
 *   template?, revision?, content?}]
 * action: sync, update, rollback, pin, unpin, pause, resume, approve, prune or cycle.
 * id changes with whatever the effect rests on, and so once the action has been taken.
 * command: the words after `convoy` that do the same.
 * reason: "required" or "optional", if one can be given.
 * diff: the Release whose diff, to the render `to` if there is one, shows more. */
json_t *offers_of(const Standing *standing, Millis now) NEVER_NULL;
