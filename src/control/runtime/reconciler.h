/* What all kinds share: a watched copy of each object, a work queue, and status and events. */
#pragma once

#include "base/digest.h"
#include "base/map.h"
#include "base/squeeze.h"
#include "io/queue.h"
#include "kube/watch.h"

typedef struct Controller Controller;
typedef struct Reconciler Reconciler;

/* One object. A kind's own state is a struct that begins with this. */
typedef struct Tracked {
    Job job;
    LIST_ENTRY(Tracked) link;
    Reconciler *reconciler;
    Controller *controller;
    char *key; /* "namespace/name" */
    char *uid;
    Squeezed *text; /* the object, as a tree would be far larger; NULL once it is gone */
    uint64_t version;
    Digest intent; /* of all but its status */
    unsigned listing;
    bool foreign; /* another replica writes it, so the writes of publish.h do nothing */
} Tracked;

typedef struct {
    const Resource *resource;
    size_t size; /* of the kind's state */
    size_t workers;
    /* Anything but its status has changed; object is NULL if it is gone. Runs at once, before any
     * other task can see the change, and must not wait. */
    void (*changed)(Tracked *tracked, const json_t *object);
    /* After that, for every version, also one that differs only in status. Optional. */
    void (*seen)(Tracked *tracked, const json_t *object);
    /* Optional. Only the holder of this shard reconciles it. Without it, every replica that holds
     * any shard does, and all but the leader find it foreign. */
    size_t (*shard)(const Tracked *tracked);
    /* Gives the wall time at which to run again, or NEVER. Optional. */
    Millis (*reconcile)(Tracked *tracked, json_t *object);
    /* Frees the kind's state. Optional. */
    void (*clear)(Tracked *tracked);
    /* The controller starts without its CRD, or the right to list it, as an older install has. */
    bool optional;
    bool runs_on_standby; /* also on a replica that holds no shard */
} KindOps;

struct Reconciler {
    const KindOps *ops;
    Controller *controller;
    Kube *kube;
    Watch *watch;
    Queue *queue;
    Map objects;              /* by key */
    LIST_HEAD(, Tracked) all; /* also those that are gone and not yet freed */
};

/* Starts to watch. Nothing is reconciled before reconciler_run. */
Reconciler *reconciler_new(const KindOps *ops, Controller *controller, Kube *kube);
/* One that knows only the objects that it is given, and is never run. */
Reconciler *reconciler_new_unwatched(const KindOps *ops, Controller *controller, Kube *kube);
Tracked *reconciler_take(Reconciler *reconciler, json_t *object);
void reconciler_run(Reconciler *reconciler);
/* What this replica holds, or where objects belong, has changed. True if it has taken any over. */
bool reconciler_reassign(Reconciler *reconciler);
void reconciler_stop(Reconciler *reconciler);
void reconciler_free(Reconciler *reconciler);

/* A new tree of one that is not gone. */
json_t *tracked_object(const Tracked *tracked);
/* By key. */
void tracked_sort(Tracked **objects, size_t count);
void tracked_wake(Tracked *tracked);
/* Takes in a newer state of it, such as the reply to a write. */
void tracked_update(Tracked *tracked, json_t *object);
/* The key of the object that ref ({name, namespace?}) names from object. The caller frees it. */
char *reference_key(const json_t *object, const json_t *ref);

/* The duration at path, or fallback if it is absent. */
bool duration_at(const json_t *object, const char *path, Millis fallback, Millis *out, Err *err);
