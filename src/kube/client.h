/* Requests to one API server, from tasks. There is no rate limit, only a window of requests in
 * flight, which shrinks when the server answers 429. */
#pragma once

#include "io/http.h"
#include "kube/config.h"
#include "manifest/redact.h"

typedef struct Kube Kube;

enum { KUBE_WINDOW = 64 };

enum {
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_CONFLICT = 409,
    HTTP_GONE = 410,
    HTTP_UNPROCESSABLE = 422,
    HTTP_TOO_MANY_REQUESTS = 429,
};

#define CONTENT_APPLY "application/apply-patch+yaml"
#define CONTENT_MERGE_PATCH "application/merge-patch+json"
#define CONTENT_JSON_PATCH "application/json-patch+json"
#define ACCEPT_METADATA                                                                            \
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
#define ACCEPT_METADATA_LIST                                                                       \
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"

/* Any request may be sent twice, after a reply was lost. So creates carry a name, and other writes
 * are idempotent or carry a precondition. */
typedef struct {
    const char *method; /* default GET */
    const char *path;   /* with its query, escaped */
    const json_t *body;
    const char *body_text;    /* in place of body */
    const char *content_type; /* default JSON */
    const char *accept;       /* default JSON */
    Millis timeout;           /* default: the configuration's */
    bool once;                /* do not retry */
    bool urgent;              /* do not queue for the window */
    bool unfenced;            /* may be sent whatever io/fence.h says */
    const StrList *acting_as; /* the header lines of an impersonation; kube_new_as sets it */
    const Redactor *redactor; /* for the server's warnings, which are logged */
    bool *repeated;           /* set if it was sent again after the server may have acted on it */
} KubeRequest;

/* Takes over *config. */
Kube *kube_new(KubeConfig *config);
/* Makes every request as that user, over the connection of base, which it borrows. groups may be
 * NULL. If base impersonates too, its own user counts, so nobody gains rights by this. */
Kube *kube_new_as(Kube *base, const char *user, const StrList *groups);
void kube_free(Kube *kube);
/* Closes the connection; requests under way are tried again on a new one. */
void kube_reconnect(Kube *kube);
/* In between these two, all but urgent requests fail at once, also those under way. */
void kube_suspend(Kube *kube);
void kube_resume(Kube *kube);
/* The UID of the namespace kube-system; *out is NULL, and that is no failure, if we may not read
 * it. */
bool kube_cluster_uid(Kube *kube, char **out, Err *err);
/* From now on, all but urgent requests fail while the server shows another. NULL expects none.
 * seen_at is when, by the steady clock, it was asked for. */
void kube_expect_uid(Kube *kube, const char *uid, Millis seen_at);
/* How long the requests under way have heard nothing. */
Millis kube_silent_for(const Kube *kube);
const KubeConfig *kube_config(const Kube *kube);

/* Retries what may pass (a lost connection, 401, 429, 5xx), and succeeds only on 2xx. On a refusal
 * err->status is the code and the text is the server's. Free *reply in either case. */
bool kube_send(Kube *kube, const KubeRequest *request, HttpReply *reply, Err *err);
/* The same, giving the parsed reply or NULL. */
json_t *kube_call(Kube *kube, const KubeRequest *request, Err *err);
/* The same, for when only success matters. */
bool kube_do(Kube *kube, const KubeRequest *request, Err *err);
/* *out is NULL, and that is no failure, if the object does not exist. */
bool kube_get(Kube *kube, const char *path, const char *accept, json_t **out, Err *err);

/* One long request outside the window, never retried; see HttpRequest.on_data. *answered tells a
 * stream that broke from one that never began. */
bool kube_stream(Kube *kube, const KubeRequest *request,
                 bool (*on_data)(void *context, Buf *body, Err *err), void *context, bool *answered,
                 Err *err);

/* The server's clock, to about a second: one clock for all who share a lock. */
Millis kube_server_time(const Kube *kube);
