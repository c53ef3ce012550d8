/* What a Release remembers beyond its inventory. It is stored in the status. No I/O and no clock.
 */
#pragma once

#include "base/digest.h"
#include "gate/release/decide.h"

/* Content as it renders without a cluster. */
typedef struct {
    bool known;
    Digest objects; /* none if that render fails */
    Digest chart;   /* of its files and values; none for other content */
} Fingerprint;

/* The newest render, and what holds only for as long as that stays the same. */
typedef struct {
    /* Any of these identifies it: a commit may leave the objects as they are, and a chart may
     * render equal files and values differently each time. */
    Digest inputs, render, chart;
    bool approved;        /* the pending request was made for it */
    Millis waiting_since; /* for its cluster wave */
    bool admitted;        /* its turn in its Fleet has come once */
    MemberState verdict;  /* MEMBER_FAILED; MEMBER_SYNCING until it is healthy; or MEMBER_UNKNOWN */
    Fingerprint content;  /* that the verdict is about */
    bool replaced;        /* the content has changed while the cluster is down; not stored */
} Candidate;

/* Its part in its Fleet's rollout. */
typedef struct {
    MemberState state;
    Millis healthy_since; /* 0 after a failure or an outage, so that the soak starts again */
    Millis soaked_at;
    uint32_t sync; /* the number of the last one that this accounts for */
} Membership;

typedef struct {
    char *sync_request, *rollback_request; /* the last that were taken up */
    bool sync_pending;                     /* no sync has begun since the former */
    char *approved_revision; /* from a status of the first release, until it has rendered */
    char *broken_by;         /* the revision with which its renders began to fail */
    Candidate candidate;
    Membership membership;
} ReleaseState;

/* state.c */
void release_state_read(ReleaseState *state, const json_t *release);
void release_state_write(const ReleaseState *state, json_t *status);
void release_state_clear(ReleaseState *state);
/* A render has been tried; render is none if that failed. */
void candidate_offer(Candidate *candidate, const Digest *inputs, const Digest *render);
/* The same for a chart, with the digest of its files and values. */
void candidate_offer_chart(Candidate *candidate, const Digest *inputs, const Digest *render,
                           const Digest *chart);
/* Starts or ends the limit of its cluster wave, by a decision about MOVE_SYNC. */
void candidate_note_wait(Candidate *candidate, const ReleaseFacts *facts, const Gate *gate,
                         Millis now);

/* request.c. A request is an annotation. Its options are others that have the same value. */

/* The value of a request that has not been taken up, or NULL. */
const char *sync_request_open(const ReleaseState *state, const json_t *release);
const char *rollback_request_open(const ReleaseState *state, const json_t *release);
/* Binds it to the candidate, which has those inputs. */
void sync_request_take(ReleaseState *state, const char *request, const Digest *inputs);
/* Makes its deletion the candidate. True if a request has come for that. */
bool deletion_take_request(ReleaseState *state, const json_t *release);
/* No sync will begin for it: there is nothing to render, or one has begun already. */
void sync_request_end(ReleaseState *state, const char *request);
/* Whether a sync was asked for while that rollback waited. It would undo the fix. */
bool rollback_is_overruled(const json_t *release, const char *request);

typedef struct {
    const char *request; /* NULL if none is pending */
    bool approved, rerender, allow_mass_prune;
    const char *override;     /* why it need not wait for a window, or NULL */
    const char *by, *content; /* who has asked, and the only content that they mean; or NULL */
} RequestOptions;

/* What that request asks for, if it is for a render of that revision. */
RequestOptions request_options(const json_t *release, const char *request, const char *revision);
/* What the pending request allows the candidate. */
RequestOptions pending_request(const ReleaseState *state, const json_t *release,
                               const char *revision);

/* member.c */

typedef struct {
    const Gate *gate; /* of its Applied condition */
    bool in_fleet, pinned;
    bool deployed;  /* a sync of it is being looked after, so its health is known */
    bool has_begun; /* that is of its newest render */
    bool assessed, healthy, unhealthy;
    Millis soak; /* of its stage; NEVER while its Fleet has no plan */

    /* The last sync in its inventory. */
    uint32_t sync;
    Digest render;
    bool sync_failed, rolled_back;
    Millis applied_at, healthy_at;
} MemberFacts;

/* Brings the membership and the candidate's verdict up to date. */
void member_decide(ReleaseState *state, const MemberFacts *facts, Millis now);
/* It is about to begin, and so has one of its stage's slots. */
void member_take_slot(ReleaseState *state);
/* Whether its next sync is another try at what has failed after its turn came. */
bool member_tries_again(const ReleaseState *state);
/* An unreachable cluster cannot be rendered for. So that its verdict lasts until the content
 * changes, and no longer, the caller supplies fingerprints while this is true. */
bool member_needs_fingerprint(const ReleaseState *state, const Gate *gate);
void member_compare(ReleaseState *state, const Fingerprint *content);
/* The content may have changed again, even back. True if that brings its verdict back until the
 * next fingerprint. */
bool member_doubt(ReleaseState *state);
/* How its Fleet counts it. current: it is applied with what its source and its Fleet offer now. */
MemberState member_counts_as(MemberState state, bool current, bool needs_health);
