/* The live state of the objects that carry our label, by list and watch. Of each it keeps only
 * what drift and health need, and it never sees other objects. */
#pragma once

#include "health/health.h"
#include "io/task.h"
#include "kube/informer.h"
#include "manifest/object.h"
#include "sync/object/identity.h"
#include "sync/object/target.h"

typedef struct {
    InformerItem item;
    char *uid;
    char *release; /* from ANNOTATION_RELEASE; may be NULL */
    char *message; /* of the verdict; may be NULL */
    Digest owner, fields;
    int32_t replicas;        /* negative if unknown */
    Millis unreported_since; /* its creation, while it is healthy only for want of a status */
    Health health;
    KeepRule keep;
    bool assessed, final, deleting, owns_replicas, floored;
    bool edited; /* someone else has written more than its status */
    bool hands_off, if_absent, allows_drift, prunes_last, ignores_health; /* by annotations */
} LiveObject;

/* As healthy, which is all that metadata can show. */
void live_object_read(LiveObject *out, const json_t *object);
void live_object_clear(LiveObject *object);

typedef struct Live Live;
/* One kind in one namespace, or in all; shared by all who ask for it. */
typedef struct Track Track;

Live *live_new(Kube *kube, LiveMode mode);
void live_free(Live *live);
bool live_is_watching(const Live *live);

/* Starts it if need be, without waiting. Each needs one track_release. A health rule (optional)
 * takes the place of the built-in one. */
Track *live_track(Live *live, const Resource *resource, const char *namespace, bool with_status,
                  const json_t *rule);
/* A track only lists, until this has it watch too; in LIVE_SNAPSHOT it never does. */
void track_follow(Track *track);
void track_release(Track *track);
/* Waits for the first listing. False while the kind cannot be read. */
bool track_ready(Track *track, Err *err);
bool track_reads_status(const Track *track);
bool track_has_rule(const Track *track);
const Resource *track_resource(const Track *track);
/* Valid until the task next waits. A NULL track holds nothing. */
const LiveObject *track_find(const Track *track, const ObjectId *id);
/* Takes in the reply to our own write, so that nothing older is believed after it. */
void track_note(Track *track, const json_t *object);

/* Hears of the objects of one owner. */
typedef struct Listener {
    LIST_ENTRY(Listener) link;
    void *context;
    /* object is the last state, and is NULL (as is id) when a track has failed or recovered. */
    void (*heard)(void *context, const ObjectId *id, const LiveObject *object, bool gone);
} Listener;

void live_listen(Live *live, const Digest *owner, Listener *listener);
void live_unlisten(Live *live, const Digest *owner, Listener *listener);
