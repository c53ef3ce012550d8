/* How kinds hear of each other. A kind never names a higher one: the higher one refers to single
 * objects, or listens to the whole kind. */
#pragma once

#include "control/runtime/reconciler.h"

/* From one object to another, which need not exist. Part of the former; zero refers to nothing. */
typedef struct Reference {
    LIST_ENTRY(Reference) link;
    Managed *from;
    Reconciler *kind;
    const char *key; /* valid until the reference changes */
} Reference;

/* The key of the object that ref ({name, namespace?}) names from object. The caller frees it. */
char *reference_key(const json_t *object, const json_t *ref);
/* kube_get of the metadata of the object with that key; for a Namespace, of its namespace. */
bool metadata_by_key(Kube *kube, const Resource *resource, const char *key, json_t **out, Err *err);
/* Points it at that object of the kind, or at nothing if key is NULL. */
void reference_set(Reference *reference, Managed *from, Reconciler *kind, const char *key);
void reference_clear(Reference *reference);

/* Visits the references to an object, from those that are not gone. The body must not wait. */
#define REFERRERS_EACH(referent, reference)                                                        \
    for (Reference * (reference)NO_WAIT_GUARD = NO_WAIT_BEGIN("a loop over referrers");            \
         ((reference) = referrer_next(referent, reference));)
Reference *referrer_next(const Managed *referent, const Reference *after);

/* Hears the notices of every object of a kind, and must not wait. The caller owns it. */
typedef struct KindListener {
    void (*notice)(void *context, const Managed *object, Notice notice);
    void *context;
    LIST_ENTRY(KindListener) link;
} KindListener;

void kind_listen(Reconciler *kind, KindListener *listener);
/* Not needed for one that lasts until the reconcilers have stopped. */
void kind_unlisten(KindListener *listener);

/* The runtime sends NOTICE_EDITED; a kind sends the others. */
void managed_notify(const Managed *managed, Notice notice);
