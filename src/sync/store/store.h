/* The inside of an Inventory, for the engine: the record, saving it, and the lock.
 *
 * The lock is two annotations on the Secret that holds the record, so the write that records an
 * intent also takes the lock, and the one that records the result gives it up. It is held while a
 * step writes, not while a sync waits at a gate: that is how a newer sync replaces a waiting one.
 */
#pragma once

#include "gate/gate.h"
#include "io/task.h"
#include "kube/watch.h"
#include "sync/store/blob.h"
#include "sync/store/bundle.h"
#include "sync/store/inventory.h"

#define LABEL_INVENTORY "convoy.kumodo.io/inventory"

struct Inventory {
    Target *target;
    char *namespace, *name;
    char *release; /* "namespace/name" */
    Digest owner;
    Record record;
    bool dirty;      /* record has changes that are not stored */
    bool loaded;     /* false: the next load reads it again */
    bool conflicted; /* a save found that someone else had written; until the next load */
    Map deferrals; /* for deferred.c: why each deferred entry waits; the values are freed with it */

    /* Private to the files named inventory*.c. */
    char *secret_version; /* NULL if there is no Secret */
    BlobRef overflow;     /* where the record is, if it outgrew its Secret */
    json_t *renders; /* the small ones in its Secret, by their key; NULL if they are not at hand */
    char writer[17]; /* our mark on each write */
    char *other_holder;
    Millis other_until; /* by the server's clock */
    bool sweep_owed;
    bool has_release, release_is_gone;
    bool in_use, deleted; /* its Secret has our finalizer; and a deletionTimestamp */
    bool namespace_ends;
    Millis held_until; /* by the steady clock; 0 if we do not hold the lock */
    Task *renewer;
    Mutex writing;
};

/* inventory_home.c */
BlobHome inventory_home(const Inventory *inventory);
/* Whether its Secret is to have the in-use finalizer, with the record as it is. */
bool inventory_wants_finalizer(const Inventory *inventory);
/* Does to the parts that exist what the next write does to the Secret. */
bool inventory_mark_parts(const Inventory *inventory, Err *err);

/* inventory_renders.c. A small render lies in the inventory's own Secret, and has no parts. */
BlobRef inventory_render_ref(const Buf *packed);
/* Has the next save store a small render, if the record names it. */
bool inventory_add_render(Inventory *inventory, const BlobRef *ref, const Buf *packed, Err *err);
/* Of any size. One that is missing gives HTTP_NOT_FOUND. */
bool inventory_read_render(Inventory *inventory, const BlobRef *ref, Buf *out, Err *err);
/* From its Secret as that was just read; NULL if there is none. */
void inventory_take_renders(Inventory *inventory, const json_t *secret);
/* Adds those that the record names to a new version of its Secret. */
bool inventory_put_renders(Inventory *inventory, json_t *secret, Err *err);

/* inventory.c */
/* The caller frees it. */
char *inventory_path(const Inventory *inventory);
/* Go, unless someone else holds the lock. */
Gate inventory_lock_gate(Inventory *inventory);
/* Both store the record. If someone else wrote first, they fail and set `conflicted`. */
bool inventory_save_locked(Inventory *inventory, Err *err);
bool inventory_save_unlocked(Inventory *inventory, Err *err);
bool inventory_is_locked(const Inventory *inventory);
/* Ask before each write to the cluster: the lock may have run out. */
bool inventory_may_write(const Inventory *inventory, Err *err);

/* Deletes the record, and leaves what it lists in place. */
bool inventory_forget(Inventory *inventory, Err *err);

/* bundle.c. out->revision stays NULL if the run's render is not stored. */
bool inventory_load_bundle(Inventory *inventory, const Run *run, Bundle *out, Err *err);

/* Watches the Secret's metadata; read it with inventory_sync_of. */
Watch *inventory_watch(const Inventory *inventory, const WatchHandlers *handlers);
/* The id of the sync that this metadata records. */
Digest inventory_sync_of(const json_t *secret);
