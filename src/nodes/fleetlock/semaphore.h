/* The slots of one FleetLock group, in the form in which they are stored. No I/O.
 *
 *   {format: 1, group, slots, paused?: {reason},
 *    holders: [{id, ticket, state, since, node?, waitingFor?}],
 *    resting: [{id, node, until, cause}]}
 *
 * A ticket names one taking of a slot and never returns, so whatever carries a ticket that is not
 * among the holders may be cleared away without any lock. */
#pragma once

#include "nodes/fleetlock/config.h"

#define HOLDER_DRAINING "draining"
#define HOLDER_GRANTED "granted"     /* it has been told that it may reboot */
#define HOLDER_RETURNING "returning" /* it has reported back, and its Node is not Ready yet */

json_t *semaphore_new(const char *group);
/* Fails on another format, and on anything that it could misread. */
json_t *semaphore_parse(const char *text, Err *err);

/* The holder whose field (id, ticket or node) has that value, or NULL. */
json_t *semaphore_holder(const json_t *semaphore, const char *field, const char *value);
bool holder_is(const json_t *holder, const char *state);

/* Pauses, windows and freezes. */
Gate semaphore_time_gate(const json_t *semaphore, const LockGroup *group, ZoneFn *zones,
                         Millis now);
/* Whether there is a slot for a client that has none. The message names Nodes and never ids, as an
 * id is all it takes to free a slot. */
Gate semaphore_room_gate(const json_t *semaphore, const LockGroup *group, const char *id,
                         Millis now);

/* Without a node there is nothing to drain, so it is granted at once. */
json_t *semaphore_take(json_t *semaphore, const char *id, const char *node, const char *ticket,
                       Millis now);
void semaphore_release(json_t *semaphore, const char *ticket);
/* Releases, and keeps that client out until then, so that others get a turn. */
void semaphore_rest(json_t *semaphore, const char *ticket, const char *cause, Millis until,
                    Millis now);
void semaphore_forget_rested(json_t *semaphore, Millis now);
