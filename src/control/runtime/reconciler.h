/* What all kinds share: a watched copy of each object, a work queue, and status and events. */
#pragma once

#include "base/digest.h"
#include "base/map.h"
#include "base/squeeze.h"
#include "io/queue.h"
#include "kube/informer.h"

typedef struct Controller Controller;
typedef struct Reconciler Reconciler;

/* One object. A kind's own state is a struct that begins with this. */
typedef struct Managed {
    InformerItem item;
    Job job;
    LIST_ENTRY(Managed) link;
    Reconciler *reconciler;
    Controller *controller;
    char *key; /* "namespace/name" */
    char *uid;
    Squeezed *text; /* the object, as a tree would be far larger; NULL if the informer has one */
    Digest intent;  /* of all but its status */
    bool gone;
    bool deleting; /* or gone */
    bool foreign;  /* another replica writes it, so the writes of publish.h do nothing */
} Managed;

/* What an object tells those that refer to it, and the listeners of its kind. */
typedef enum {
    NOTICE_EDITED,  /* it has come or gone, or anything but its status has changed */
    NOTICE_STATE,   /* it has connected, answered or failed */
    NOTICE_CONTENT, /* what it offers has changed */
    NOTICE_STALE,   /* what it offers is out of date, and is being read again */
} Notice;

typedef struct {
    const Resource *resource;
    size_t size;        /* of an object's state */
    size_t shared_size; /* of Reconciler.shared */
    size_t workers;
    /* Optional, for a kind whose generation also counts its status: the paths that are an edit. */
    const char *const *intent;
    /* Anything but its status has changed; object is NULL if it is gone. Runs at once, before any
     * other task can see the change, and must not wait. Optional. */
    void (*changed)(Managed *managed, const json_t *object);
    /* After that, for every version, also one that differs only in status. Optional. */
    void (*seen)(Managed *managed, const json_t *object);
    /* An object that it refers to has news. Must not wait. Needed by kinds that have References. */
    void (*notice)(Managed *managed, const Managed *referent, Notice notice);
    /* Optional. Only the holder of this shard reconciles it. Without it, every replica that holds
     * any shard does, and all but the leader find it foreign. */
    size_t (*shard)(const Managed *managed);
    /* Gives the wall time at which to run again, or NEVER. Optional. */
    Millis (*reconcile)(Managed *managed, json_t *object);
    /* Frees an object's state. Optional. */
    void (*clear)(Managed *managed);
    /* Before the first object, when the lower kinds exist, and after the last. Optional. */
    void (*open)(Reconciler *reconciler);
    void (*close)(Reconciler *reconciler);
    /* Shards have changed hands; gained: this replica has taken objects over. Optional. */
    void (*reassigned)(Reconciler *reconciler, bool gained);
    bool runs_on_standby; /* also on a replica that holds no shard */
} KindOps;

struct Reconciler {
    SLIST_ENTRY(Reconciler) link;
    const KindOps *ops;
    Controller *controller;
    Kube *kube;
    Informer *informer; /* NULL unless it watches */
    Queue *queue;
    Map objects;              /* by key */
    LIST_HEAD(, Managed) all; /* also those that are gone and not yet freed */
    void *shared;             /* the kind's own */
    Map referrers;            /* by the key that they refer to */
    LIST_HEAD(, KindListener) listeners;
};

Reconciler *reconciler_new(const KindOps *ops, Controller *controller);
/* Nothing is reconciled before reconciler_run. namespace is NULL for all. With options (optional)
 * that have a keep, others can read the informer's trees. */
void reconciler_watch(Reconciler *reconciler, const char *namespace,
                      const InformerOptions *options);
/* For one that does not watch. */
Managed *reconciler_take(Reconciler *reconciler, json_t *object);
void reconciler_drop(Reconciler *reconciler, const char *key);
void reconciler_run(Reconciler *reconciler);
/* What this replica holds, or where objects belong, has changed. */
void reconciler_reassign(Reconciler *reconciler);
void reconciler_stop(Reconciler *reconciler);
void reconciler_free(Reconciler *reconciler);

/* A tree of one that is not gone, which the caller frees. */
json_t *managed_object(const Managed *managed);
/* By key. */
void managed_sort(Managed **objects, size_t count);
void managed_wake(Managed *managed);

/* The duration at path, or fallback if it is absent. */
bool duration_at(const json_t *object, const char *path, Millis fallback, Millis *out, Err *err);
