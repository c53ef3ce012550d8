/* The gates of a staged rollout: one template going out over a Fleet's clusters. */
#pragma once

#include "gate/gate.h"

/* Where one Release stands with what its source and its template offer now. */
typedef enum {
    MEMBER_UNKNOWN, /* it has not been looked at since the controller started */
    MEMBER_PENDING,
    MEMBER_SYNCING,
    MEMBER_HEALTHY,
    MEMBER_FAILED,
    MEMBER_SKIPPED,  /* pinned, or its cluster went down before this rollout reached it */
    MEMBER_RETRYING, /* it is syncing, and still counts as a failure */
    MEMBER_STATES,
} MemberState;

/* As in a status: "pending", "syncing", ... */
const char *member_state_name(MemberState state);
bool member_is_syncing(MemberState state);
bool member_has_failed(MemberState state);

/* A replica's part of a stage's slots, where several share the stage. Zero has them all. */
typedef struct {
    size_t wanted, held;
    size_t syncing_elsewhere;
    size_t withheld; /* neither held nor in use */
} Share;

typedef struct {
    const char *name;
    size_t max_concurrent; /* 0 for any number */
    Millis soak;
    bool needs_approval;
    Share share;

    /* Filled by stage_count. */
    size_t members[MEMBER_STATES];
    Millis healthy_since; /* of the member that became healthy last */
} Stage;

void stage_count(Stage *stage, MemberState state, Millis healthy_since);
size_t stage_size(const Stage *stage);
size_t stage_syncing(const Stage *stage);
/* How many more may start; SIZE_MAX for any number. */
size_t stage_free_slots(const Stage *stage);

typedef struct {
    size_t syncing, asking; /* of this replica's members */
    size_t spare_elsewhere; /* reserved by others, and not in use */
    bool keeps_spare;       /* what it holds and does not use is about to be used */
} Demand;

/* How many of a shared stage's slots to hold, those in use included. */
size_t stage_slots_wanted(const Stage *stage, const Demand *demand);

/* When all of its members have settled, one at least is healthy, and they have soaked; or NEVER.
 * Members that failed or are skipped do not hold it: the former count against the budget. */
Millis stage_passes_at(const Stage *stage);

/* The last answer to the query that must hold between stages. */
typedef struct {
    bool required, holds;
    Millis asked_at, answered_at, interval;
    const char *trouble;
} QueryResult;

typedef struct {
    const char *fleet;
    const Stage *stages;
    size_t stage_count;
    size_t max_failures; /* SIZE_MAX for no budget */
    QueryResult query;
    /* How the member that asks is counted, as it must not wait for itself. NULL for none. */
    const MemberState *asker;
} Rollout;

/* Whether that stage's turn has come. The message names no member and no count, so it stays the
 * same for as long as the stage waits for the same thing. If all but the query allows it,
 * *query_due (optional) is set to when that should next be asked. */
Gate rollout_gate(const Rollout *rollout, size_t stage, Millis now, Millis *query_due);
/* Whether one more of that stage may start. */
Gate rollout_slot_gate(const Rollout *rollout, size_t stage);
size_t rollout_failures(const Rollout *rollout);
