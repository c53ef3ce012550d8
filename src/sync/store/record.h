/* The content of an inventory. No I/O. */
#pragma once

#include "base/map.h"
#include "base/squeeze.h"
#include "manifest/hook.h"
#include "manifest/object.h"
#include "sync/object/identity.h"

enum { REPLICAS_UNKNOWN = -1, RENDER_REF_DIGITS = 12 };

/* What becomes of a hook's object when no hook has its name any more. */
typedef enum {
    LEFTOVER_UNKNOWN,
    LEFTOVER_PRUNED,
    LEFTOVER_UNTIL_DELETION, /* of the Release */
    LEFTOVER_ORPHANED,       /* it stays, and leaves the inventory */
} Leftover;

typedef struct {
    ObjectId *id;
    char *uid;      /* NULL until it has been written */
    Digest hash;    /* of what was applied; none from when a write is intended until it is done */
    Digest fields;  /* the fingerprint that the apply left */
    Digest ignored; /* of the rules that let the object differ from what was rendered, if any do */
    int32_t wave;
    Phase phase;
    int32_t replicas; /* as last seen, if it has a floor or may be replaced */
    uint32_t since;   /* the number of the run that created or adopted it */
    bool adopted;
    bool orphaned; /* no longer rendered */
    bool deferred; /* a sync would have pruned it, but it was still in use */
    bool hook;
    bool expires;      /* a Job or a node cycle, which may be removed when it has finished */
    bool failed;       /* such a Job was seen to fail */
    Leftover leftover; /* not stored */
} Entry;

typedef enum { WAVE_IN_PROGRESS, WAVE_COMPLETED, WAVE_FAILED, WAVE_TIMED_OUT } WaveState;

typedef struct {
    int32_t number;
    WaveState state;
    Millis started_at, completed_at;
    char *message;
} WaveRecord;

typedef enum { HOOK_INTENDED, HOOK_RUNNING, HOOK_SUCCEEDED, HOOK_FAILED } HookState;

/* One hook at one point of one run. */
typedef struct {
    Digest hook;
    HookPoint point;
    HookState state;
    char token[9]; /* on its object, which tells it from that of an earlier run */
    Millis started_at;
    char *object, *message;
    bool timed_out, cleaned;
} HookRecord;

typedef struct {
    Millis from, to; /* to is 0 while it lasts */
} PauseRecord;

/* Bytes that are split over Secrets, or with no parts lie in the inventory's own. */
typedef struct {
    Digest digest;
    size_t parts;
} BlobRef;

static inline bool blob_ref_eq(const BlobRef *a, const BlobRef *b)
{
    return digest_eq(&a->digest, &b->digest) && a->parts == b->parts;
}

typedef enum { RUN_NONE, RUN_GOING, RUN_APPLIED, RUN_FAILED, RUN_REMOVING } RunState;
typedef enum { RUN_SYNC, RUN_ROLLBACK, RUN_PIN } RunKind;

/* The commit at which a render was made. All may be NULL. */
typedef struct {
    char *id, *subject, *author, *url;
} CommitNote;

/* A sync that has begun. */
typedef struct {
    uint32_t number;
    Digest id; /* of its objects and hooks as applied */
    RunKind kind;
    RunState state;
    char *revision;
    CommitNote commit;
    BlobRef bundle;
    Digest inputs;
    bool bundle_stored; /* false: it was about to be written, and may be missing */
    bool masks_nothing; /* a chart's, whose bundle is known to name no secret values */
    bool masks_values;  /* its bundle is known to name some */
    bool assessed;      /* it counts as good only once it has been healthy */
    bool has_delete_hooks, mass_prune_allowed;
    bool repairs_only;   /* a command that found its render applied, and so runs no hooks */
    uint32_t undo_after; /* a rollback deletes what later runs than this created */
    Millis started_at, applied_at, healthy_at;

    unsigned retries;
    Millis tried_at, failed_at;
    char *request; /* the annotation's value, if a person asked for it */
    char *requested_by, *override;
    char *approved_by;
    char *reason, *message; /* of its failure */

    /* These are not kept in the history. */
    size_t wave_count;
    WaveRecord *waves; /* those that have started */
    size_t waves_started;
    HookRecord *hooks;
    size_t hook_count;
    PauseRecord *pauses;
    size_t pause_count;
} Run;

typedef struct {
    Map entries; /* by ObjectId.key */
    Run run;
    Run *history; /* oldest first; or, while it rests, the next. Read it with record_history */
    Squeezed *resting_history;
    size_t history_count;
    char *cluster;           /* where its objects are, if that is not where it is stored */
    bool installed;          /* it has been deployed before, by convoy or by another tool */
    uint32_t chart_revision; /* the highest .Release.Revision that a sync has had */
    bool of_release;         /* the controller wrote it last, and has not orphaned it */
    bool disowned;           /* its Release was deleted with keepWorkloads */
    Digest rejected;         /* the id that was rolled back */
    char *rejection;         /* why, for people */
    BlobRef *garbage;        /* not stored: renders that were named, to delete once that is saved */
    size_t garbage_count;
} Record;

Entry *record_find(const Record *record, const ObjectId *id);
Entry *record_ensure(Record *record, const ObjectId *id);
void record_remove(Record *record, Entry *entry);
/* Age 0 is the current run, and history_count the oldest. */
const Run *record_run(const Record *record, size_t age);
Run *record_history(Record *record);
/* Keeps the history small until it is next read. Pointers into it are void from then on. */
void record_rest(Record *record);
void record_clear(Record *record);

void hook_record_clear(HookRecord *hook);
void run_clear_waves(Run *run);
void run_clear_hooks(Run *run);
void run_clear(Run *run);

const char *wave_state_name(WaveState state);
const char *hook_state_name(HookState state);
const char *run_kind_name(RunKind kind);

/* record_codec.c: the stored form (docs/operations/storage.md). */
enum { RECORD_VERSION = 2 };

void record_encode(const Record *record, Buf *out);
/* Refuses a version that it does not know, and anything damaged: a guess could delete. */
bool record_decode(const char *text, size_t len, Record *out, Err *err);
/* The caller frees the text. Only what the first gives may be given to the second. */
char *runs_encode(const Run *runs, size_t count);
Run *runs_decode(const char *text);
