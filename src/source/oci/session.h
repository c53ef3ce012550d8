/* Requests to an OCI registry, which sign in when it asks for that. */
#pragma once

#include "source/remote/download.h"

typedef struct {
    const FetchJob *job;
    char *authorization; /* the header that was last accepted or granted, or NULL */
} OciSession;

/* url must be at the registry, and *reply empty. Succeeds only on 200; a refusal sets err->status.
 */
bool oci_get(OciSession *session, const char *url, size_t limit, HttpReply *reply, Err *err);
/* The manifest that a tag or digest names, and its own digest, which is computed here. */
json_t *oci_get_manifest(OciSession *session, const char *name, const char *reference,
                         char sha256[65], Err *err);
void oci_session_end(OciSession *session);
#define AUTO_OCI_SESSION CLEANUP(oci_session_end)
