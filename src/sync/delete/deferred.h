/* For hosts: the prunes that a complete sync has left until their objects are no longer in use.
 * Later steps finish them. No I/O. */
#pragma once

#include "sync/state/host.h"

/* What the first of them waits for; "" if there is none. */
void deferred_describe(const Sync *sync, char out[MESSAGE_SIZE]);
/* Whether the users of any are being deleted, and should be gone before that time. */
bool deferred_end_by(const Sync *sync, Millis limit);
/* Has the next step look at all of them. False if there is none. */
bool deferred_look_again(Sync *sync);
/* Tells the host of each, as kept. A command calls it when it stops waiting. */
void deferred_report(const Sync *sync);
