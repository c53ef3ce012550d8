/* The content of an inventory, and its stored form (docs/storage.md). No I/O. */
#pragma once

#include "base/map.h"
#include "manifest/object.h"
#include "sync/identity.h"

enum { RECORD_VERSION = 1 };

typedef struct {
    ObjectId *id;
    /* An entry is stored before its object is written, with no hash, and with no uid unless the
     * object is known to be ours already. */
    char *uid;
    Digest hash;   /* of what was applied */
    Digest fields; /* the fingerprint that the apply left */
    int32_t wave;
    Phase phase;
    bool orphaned; /* no longer rendered */
    bool expires;  /* a Job that the cluster removes when it has finished */
    bool failed;   /* such a Job was seen to fail */
} Entry;

typedef enum { WAVE_IN_PROGRESS, WAVE_COMPLETED, WAVE_FAILED, WAVE_TIMED_OUT } WaveState;

typedef struct {
    int32_t number;
    WaveState state;
    Millis started_at, completed_at;
    char *message;
} WaveRecord;

typedef enum { RUN_NONE, RUN_GOING, RUN_APPLIED, RUN_FAILED, RUN_REMOVING } RunState;

/* The last sync that began. */
typedef struct {
    Digest id; /* of its objects as applied */
    RunState state;
    char *revision;
    Millis started_at, applied_at, healthy_at;
    size_t wave_count;
    WaveRecord *waves; /* those that have started */
    size_t waves_started;
} Run;

/* Bytes that are split over Secrets. */
typedef struct {
    Digest digest;
    size_t parts;
} BlobRef;

typedef struct {
    Map entries; /* by ObjectId.key */
    Run run;
    BlobRef bundle;
    Digest bundle_inputs;
    bool bundle_stored; /* false: it was about to be written, and may be missing */
} Record;

Entry *record_find(const Record *record, const ObjectId *id);
Entry *record_ensure(Record *record, const ObjectId *id);
void record_remove(Record *record, Entry *entry);
void run_clear(Run *run);
void record_clear(Record *record);

const char *wave_state_name(WaveState state);

void record_encode(const Record *record, Buf *out);
/* Refuses a version that it does not know, and anything damaged: a guess could delete. */
bool record_decode(const char *text, size_t len, Record *out, Err *err);
