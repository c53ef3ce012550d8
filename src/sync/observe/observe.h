/* A Sync's view of the cluster. */
#pragma once

#include "sync/state/engine.h"

/* Loads the inventory, and has a current view of every kind in it and in the render. */
bool observe_all(Sync *sync, Err *err);
bool observe_span(Sync *sync, Span span, Err *err);
/* Starts the watches that only a wait needs; by one, a command learns that it was replaced. */
void observe_while_waiting(Sync *sync);
void observe_begin(Sync *sync);
void observe_end(Sync *sync);
void drop_tracks(Sync *sync);

/* self.c. A Release may deploy itself, and what it runs on: its Fleet, its Cluster and its source.
 * It neither waits for itself, nor deletes any of that from under itself. */
/* Sets is_self on the items that are not ready until this Release is. */
bool self_observe(Sync *sync, Span span, Err *err);
/* *why (to be freed) is set if this Release must not delete the object, or wait for it to go. */
bool self_holdings(Sync *sync, const ObjectId *id, char **why, Err *err);
