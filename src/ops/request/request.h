/* Asking the controller for something by an annotation on a Release, and following the answer. */
#pragma once

#include "ops/kube/follower.h"
#include "ops/kube/release.h"

typedef struct {
    const char *noun, *verb; /* "sync", "Syncing" */
    const char *annotation;  /* gets the token */
    const char *echo;        /* the path at which the controller repeats the token */
    const char *held;        /* optional: where it does so while the request cannot start */
    /* Asked once it has. The message of a Go says what was reached. */
    Gate (*judge)(const json_t *release, const char *goal);
} RequestKind;

/* The caller fills in the first part. It must not move once it is sent. */
typedef struct {
    Connection *connection;
    const char *name;
    const char *override; /* why the window is ignored, or NULL */
    const char *content;  /* of a sync: the only one that it is for, or NULL */
    bool follows, waits_for_window;

    const RequestKind *kind; /* set once it is sent and can be followed */
    char *token, *goal;
    json_t *read, *patched; /* the Release before and after we asked */
    Follower release;
    json_t *seen; /* the status at the last look */
    bool begun;   /* a wave or a hook has started since we asked */
} Request;

/* A Go says that it is requested, or why it need not be. Gates borrow from the request. */
Gate request_sync(Request *request, bool rerender, bool allow_mass_prune);
/* to is a whole version, or NULL for the one on offer. */
Gate request_update(Request *request, const char *to);
Gate request_rollback(Request *request, const char *render_ref);

typedef struct {
    void *context;
    void (*changed)(void *context, const Change *change);
    void (*awaits)(void *context, const char *what); /* "" for nothing worth saying */
} RequestObserver;

/* Returns when it has succeeded or failed. */
Gate request_follow(Request *request, const RequestObserver *observer);
void request_free(Request *request);

/* For the kinds. The token is made on first use. with holds more annotations, and is taken over. */
const char *request_token(Request *request);
Gate request_send(Request *request, const RequestKind *kind, json_t *with);
