/* All that a decision about a Release depends on. Each fact comes from an object in the cluster or
 * from the inventory, so a controller that has just started finds the same ones. */
#pragma once

#include "gate/order.h"
#include "gate/rollout.h"
#include "gate/schedule/window.h"

/* What the Release is about to do. */
typedef enum {
    MOVE_RECONCILE = 1 << 0,
    MOVE_FINALIZE = 1 << 1,  /* the same, while it is being deleted */
    MOVE_RENDER = 1 << 2,    /* a render is final only once lower cluster waves have their APIs */
    MOVE_SYNC = 1 << 3,      /* begin a sync of the newest render */
    MOVE_RESTORE = 1 << 4,   /* begin a pin, or a rollback that was asked for */
    MOVE_FALL_BACK = 1 << 5, /* begin an automatic rollback */
    MOVE_DELETE = 1 << 6,    /* begin to delete its objects */
    MOVE_RETRY = 1 << 7,
    MOVE_WAVE = 1 << 8,  /* start a wave or a hook */
    MOVE_WRITE = 1 << 9, /* in a wave that has started */
    MOVE_REPAIR = 1 << 10,
    MOVE_PRUNE = 1 << 11,
    MOVE_LATE_PRUNE = 1 << 12, /* of what a complete sync had to leave, as it was in use */
} Move;

#define MOVES_THAT_BEGIN (MOVE_SYNC | MOVE_RESTORE | MOVE_FALL_BACK | MOVE_DELETE)
#define MOVES_THAT_WRITE (~(MOVE_RECONCILE | MOVE_FINALIZE | MOVE_RENDER))

/* No object if key is NULL. */
typedef struct {
    const char *kind, *key;
} ObjectRef;

typedef struct {
    const char *key; /* NULL if it has no Fleet */
    bool gone;
    bool planned;     /* the Fleet has found the Release's spec to be what it wants */
    bool has_problem; /* with making its Releases */
    Rollout rollout;  /* without stages if no Release waits for another */
    size_t stage;
    Millis soak;                /* of that stage; NEVER while the Fleet has no plan */
    const char *approval_stage; /* its name, if it needs approval; for any move */
} FleetView;

typedef enum {
    DEPENDENCY_READY,
    DEPENDENCY_NOT_READY,
    DEPENDENCY_MISSING,
    DEPENDENCY_HIDDEN,     /* missing or not allowed: a tenant is not told which */
    DEPENDENCY_UNSELECTED, /* a selector matches nothing */
    DEPENDENCY_CYCLE,
} DependencyState;

/* The nearest of a Release's direct and indirect dependencies that holds it. */
typedef struct {
    DependencyState state;
    const char *key;
    const char *through;       /* the Release that names it; NULL if the asker does */
    char detail[MESSAGE_SIZE]; /* its trouble, the selector, or the path of the cycle */
} DependencyFacts;

/* One command deletes its Releases one by one, and may well name first the one that goes last. */
#define DELETED_TOGETHER (2 * SECOND)

typedef enum { UPDATE_CONFIRMED, UPDATE_UNCONFIRMED, UPDATE_WITHDRAWN } UpdateOffer;

/* The facts are borrowed. Those of a gate that does not guard the move may be left zero. */
typedef struct {
    Move move;

    /* Its spec, and the objects that it names. */
    const json_t *spec;
    const char *namespace;
    const char *invalid; /* what is wrong with the spec */
    ObjectRef denied_by; /* does not allow the namespace */
    const char *denied_field;
    const char *cluster;
    const char *cluster_trouble; /* NULL if it answers */
    bool cluster_missing;
    bool pinned;
    bool spec_is_stale; /* it has been edited since these facts were read */

    /* Deletion. */
    bool deleting, has_finalizer;
    bool keeps_workloads, abandons_unreachable;
    bool is_removal; /* the sync that asks is the one that deletes its objects */
    Millis deleted_at;
    const char *successor; /* a Release of a higher cluster wave on its Cluster */
    int32_t successor_wave;
    bool successor_deleting;
    const char *dependent; /* a Release that depends on it */
    bool dependent_deleting;

    /* Its newest render. */
    const char *revision;
    bool approved;       /* a person asked to sync it */
    bool rendered_early; /* before its turn, so it may lack APIs or values that others deploy */
    UpdateOffer update;
    const char *update_to, *stream;

    /* Set if the sync that asks is an older one: why the newest has not begun. */
    const Gate *newest;
    bool newest_is_rendered;
    bool rolled_back; /* the last sync that began is a rollback */

    /* Time. */
    ObjectRef paused_by;
    const char *pause_reason;
    Schedules schedules;
    Millis timeout;
    bool ignores_window;

    /* Other Releases. */
    const DependencyFacts *dependency; /* NULL without spec.dependsOn */
    WaveRule wave;
    const Predecessor *predecessors;
    size_t predecessor_count;
    Millis waiting_since;   /* for them; 0 if it has not begun to wait */
    const char *unrendered; /* one to which an object may have moved */
    bool unrendered_is_broken;
    FleetView fleet;
    bool stage_approved; /* by a person, for the content of its newest render */
    bool tries_again;    /* see member_tries_again */
} ReleaseFacts;
