/* What a Sync has to learn about custom kinds: whether they are served yet, and what their CRDs
 * say about their resources. */
#pragma once

#include "sync/state/engine.h"

/* kind_resolver.c */
typedef struct {
    Discovery *discovery;
    bool may_wait; /* an object may ask to wait for a kind that is not served */
    bool all_wait; /* and need not ask */
    bool discovery_is_fresh;
    Map rendered_kinds;  /* "apiVersion/kind" to the Resource that a CRD of the render will serve */
    Map reporting_kinds; /* those of them that have a status subresource */
} KindResolver;

void resolver_expect(KindResolver *resolver, const json_t *crd);
/* Also sets the item's awaits_kind and has_status. */
const Resource *resolver_find(KindResolver *resolver, const json_t *object, Item *item, Err *err);
void resolver_clear(KindResolver *resolver);

/* kinds.c */
/* A stand-in for the kind of object, which the cluster does not serve yet. */
const Resource *kind_guess(Discovery *discovery, const json_t *object);
/* Gives the items that wait for their kind the real one, if discovery has it. No I/O. */
void kinds_settle(Sync *sync, Span span);
/* Asks the cluster first, if any item waits. */
bool kinds_look(Sync *sync, Span span, Err *err);
/* Go if no item waits for its kind. */
Gate kinds_gate(const Sync *sync, Span span);
/* Both, for a hook that has not begun. It may change the hook's hash. */
Gate hook_await_kind(Sync *sync, const Hook *hook);

/* definitions.c */
typedef enum { PREDEPLOY_UNSET, PREDEPLOY_YES, PREDEPLOY_NO } Predeploy;

/* krane's annotations on a CRD. */
typedef struct Definition {
    json_t *health_rule; /* or NULL */
    Millis timeout;      /* or 0 */
    Predeploy predeploy;
} Definition;

/* Sets the definition of each item whose kind is custom and served, reading each CRD once. */
bool definitions_read(Sync *sync, Span span, Err *err);
const Definition *definition_find(const Sync *sync, const ObjectId *id);
void definitions_clear(Sync *sync);

/* The order among the workloads of one wave. */
typedef enum { STEP_RESOURCES, STEP_WORKLOADS, STEP_TASKS, STEP_REST } PredeployStep;

Predeploy object_predeploy(const json_t *object);
PredeployStep item_step(const Sync *sync, const Item *item);
/* Whether the next step waits for it to be healthy. */
bool item_is_awaited(const Sync *sync, const Item *item);
