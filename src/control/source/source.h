/* The objects of every kind of source. Each is listed once per interval, for all of its Releases.
 */
#pragma once

#include "base/str.h"
#include "control/runtime/state.h"
#include "source/kinds.h"

typedef struct {
    Managed managed;
    char *url;
    char *ignore;
    json_t *selector; /* for Releases that name no revision, or NULL */
    int64_t generation;
    Digest access;    /* of the parts of its spec that say where it is and how to read it */
    Remote *remote;   /* with the credentials as last read; never NULL while there is a listing */
    Listing *listing; /* the last good one with this access, or NULL */
    char *failure;    /* of the last try, or NULL */
    unsigned failures;
    unsigned epoch;           /* a listing that began in an earlier one is thrown away */
    uint64_t asked, answered; /* tickets; see source_ask */
    bool is_listing;
    bool is_silent; /* that listing has had no answer for a while */
    uint64_t sifts; /* the number of its last, among those of all sources */
    bool is_sifting, tells_of_sifted;
    uint64_t stale_until; /* the ticket that its Releases were told to wait for */
    Millis tried_at;      /* steady clock; 0 if never */
    Millis min_interval, due_in;
    char *request; /* the last value of the sync annotation that was seen */
    StrList allowed_namespaces;
    char *push; /* likewise, of the annotation by which replicas relay a push */
    bool owes_relay;
    char *webhook_secret, *webhook_failure;
    bool reports_commits;
    json_t *commit_status; /* for its status; NULL until the leader's reporter has set it */
    json_t *wanted;        /* if its server has no index: selectors, by the key of their Release */
    json_t *readers; /* its keys are Releases that have taken values from it since its last news */
} Source;

/* The objects of one kind. They send NOTICE_CONTENT when what they offer has changed, NOTICE_STATE
 * when they have only answered, and NOTICE_STALE when their Releases have to wait for the ticket in
 * `asked`. */
typedef struct SourceSet {
    KindOps ops;
    const SourceKind *kind;
    Reconciler *reconciler;
    /* Optional, and set by a higher kind. It gets a new listing before anyone is told of it, may
     * wait, and may be cancelled. */
    void (*sift)(Source *source, const Remote *remote, const Listing *listing);
} SourceSet;

#define SOURCE_SETS_EACH(controller, set)                                                          \
    for (SourceSet * (set) = (controller)->sources; (set)->kind; (set)++)

/* Makes a reconciler for each row of source_kinds. */
void sources_open(Controller *controller);
Reconciler *sources_of_kind(const Controller *controller, const SourceKind *kind);
Source *source_find(const Controller *controller, const SourceKind *kind, const char *key);
const SourceKind *source_kind_of(const Source *source);
/* What a Release has asked for, or else the source's default. Both may be NULL. */
json_t *source_selector(const Source *source, json_t *declared);

/* Asks for a listing that begins after now. It is there once `answered` reaches the ticket. */
uint64_t source_ask(Source *source);
/* The newest ticket of any source. */
uint64_t source_last_ticket(void);
/* Like source_ask, but any listing will do that was asked for after that ticket was given. */
uint64_t source_ask_after(Source *source, uint64_t ticket);
/* Every Release waits for a listing that begins after now. */
void sources_forget(const Controller *controller);
/* A webhook has reported a push, which all replicas have to hear of. */
void source_note_push(Source *source);
/* Lists it in this task, for a source that is not reconciled. Writes no status. */
void source_list_now(Source *source, const json_t *object);
/* Whether minSyncInterval would hold such a listing back. */
bool source_is_resting(const Source *source);
/* Has later listings cover that Release's selector. True if they would not have: then ask. */
bool source_want(Source *source, const char *release_key, json_t *selector);
/* Has that Release rendered again at the next news, though this is not its spec.source. */
void source_add_reader(Source *source, const char *release_key);
