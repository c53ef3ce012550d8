/* UpdateStream: an update graph, read from a GitRepository or a Cincinnati server, and the count of
 * the Releases that walk it. */
#pragma once

#include "control/source/source.h"
#include "control/stream/walk.h"
#include "gate/gate.h"
#include "source/graph/folder.h"
#include "source/graph/server.h"

typedef struct {
    Managed managed;

    /* From the spec, kept current by the watch. */
    Reference source;     /* to its GitRepository; to nothing if it asks a server */
    Digest origin;        /* of the parts that say where the graph is, and whom to trust */
    int64_t max_failures; /* negative for no limit */
    json_t *allowed_namespaces;
    bool automatic;

    uint64_t changes, changes_seen; /* the graph may be out of date while they differ */
    LoadedStream folder;
    char *name; /* of the stream that folder.serial is of */
    ServedGraph *served;
    char *revision;
    Gate *trouble;    /* with the last load, or NULL */
    Millis loaded_at; /* of the last try, by the steady clock; 0 if there was none */
    bool awaited;     /* a Release waits for the next try */

    json_t *failures;    /* the number of Clusters, by version; NULL until they are counted again */
    Millis published_at; /* steady clock */
} UpdateStream;

/* A Release as its stream sees it. Every reference to a stream is the start of one. */
typedef struct {
    Reference reference;
    const Reference *cluster;
    Walk published; /* in its status */
} StreamUser;

/* Sends NOTICE_STATE when its Releases have to decide again. */
extern const KindOps update_stream_ops;

/* key may be NULL. */
UpdateStream *update_stream_find(const Controller *controller, const char *key);
/* The last good one, or NULL. It may be replaced at any wait. */
const Graph *update_stream_graph(const UpdateStream *stream);
/* Whether its origin has been asked in the last few seconds. */
bool update_stream_is_fresh(const UpdateStream *stream);
/* Has it asked, and its Releases woken afterwards. */
void update_stream_refresh(UpdateStream *stream);

/* load.c. Go, or why the last good graph stays. Wait: its GitRepository is untried.
 */
Gate update_stream_load(UpdateStream *stream, const json_t *object);
/* Its part that reads the GitRepository, which has to be there, as of that listing. */
Gate update_stream_load_listed(UpdateStream *stream, const json_t *object, const Listing *listing);
void update_stream_forget(UpdateStream *stream);

/* status.c. All counts come from the status of Releases, as the watch shows it. */
size_t update_stream_failures(UpdateStream *stream, const char *version);
/* Stops a version on which too many Clusters have failed. */
Gate update_stream_failure_gate(UpdateStream *stream, const char *version);
/* One of its Releases has come, moved or gone. stream may be NULL. */
void update_stream_recount(UpdateStream *stream, bool failures_changed);
bool update_stream_publish(UpdateStream *stream, json_t *object, Err *err);
