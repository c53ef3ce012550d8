/* Which workloads an autoscaler looks after, by the render and by one listing for each namespace.
 */
#pragma once

#include "sync/engine.h"

typedef struct {
    Map by_target;
    StrList unlisted; /* namespaces in which this account may not list them */
} Autoscalers;

bool autoscalers_find(Sync *sync, Item *const *items, size_t count, Autoscalers *out, Err *err);
Autoscaler autoscaler_of(const Autoscalers *autoscalers, const ObjectId *id);
void autoscalers_free(Autoscalers *autoscalers);
