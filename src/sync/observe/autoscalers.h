/* Which workloads an autoscaler looks after, by the render and by one listing for each namespace.
 */
#pragma once

#include "sync/state/engine.h"

typedef struct {
    Map by_target;
    StrList unlisted; /* namespaces in which this account may not list them */
} Autoscalers;

bool autoscalers_find(Sync *sync, Item *const *items, size_t count, Autoscalers *out, Err *err);
Autoscaler autoscaler_of(const Autoscalers *autoscalers, const ObjectId *id);
void autoscalers_free(Autoscalers *autoscalers);

/* autoscaled.c */
/* Finds out which counts are an autoscaler's, where that matters and is not known. */
bool autoscaled_observe(Sync *sync, Span span, Err *err);
/* A count that is not known is REPLICAS_UNKNOWN. */
bool autoscaler_has_count(Autoscaler autoscaler, int64_t rendered, int64_t present);
/* If the object exists and its count is an autoscaler's, gives that, and its UID (to be freed). */
bool autoscaled_count(Sync *sync, const Item *item, int64_t *count, char **uid, Err *err);

/* replicas.c */
/* Notes the counts that are live, and finds out who scales those that are under their floor. */
bool replicas_observe(Sync *sync, Err *err);
void replicas_note(Sync *sync, Entry *entry, const LiveObject *live);
int32_t replicas_to_create(const Item *item, const Entry *entry);
/* Brings *object up to its floor, unless an autoscaler looks after it. */
bool replicas_raise(Sync *sync, Item *item, json_t **object, Err *err);
