/* A Release may deploy itself, and what it runs on: its Fleet, its Cluster and its source. It
 * neither waits for itself, nor deletes any of that from under itself. */
#pragma once

#include "sync/engine.h"

/* Sets is_self on the items that are not ready until this Release is. */
bool self_observe(Sync *sync, Span span, Err *err);
/* *why (to be freed) is set if this Release must not delete the object, or wait for it to go. */
bool self_holdings(Sync *sync, const ObjectId *id, char **why, Err *err);
