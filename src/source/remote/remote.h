/* Where a source is, and what it takes to read it. No I/O. */
#pragma once

#include "base/digest.h"
#include "base/json.h"

typedef struct SourceKind SourceKind;

/* Stands beside a token where a server wants a user and a password. */
#define TOKEN_USERNAME "x-access-token"

/* All but kind and url are optional. */
typedef struct {
    const SourceKind *kind;
    const char *url;
    const char *username, *password, *token;
    const char *token_service; /* another origin at which a login may be traded for a token */
    const char *ssh_key, *known_hosts;
    const char *app_id, *app_key, *app_installation, *app_api; /* of a GitHub App */
    const char *ca_pem;          /* trusted beside the system's roots */
    const char *allowed_signers; /* every commit must be signed by one of them */
    bool insecure, plain_http, skip_submodules, allow_file;
    /* For a server without an index: the selectors (an array) that a listing is to cover. */
    const json_t *wanted;
} Remote;

/* Owns its strings, and wants nothing. */
Remote *remote_copy(const Remote *remote) NEVER_NULL;
/* For what remote_copy gave, or NULL. Clears *remote. */
void remote_free(Remote **remote);
#define AUTO_REMOTE CLEANUP(remote_free)

/* Covers the credentials, so that what one login fetched is never handed to another. */
Digest remote_key(const Remote *remote);
/* Covers only what decides a revision's files, and whether they are accepted. */
Digest remote_content_key(const Remote *remote);
/* Masks its credentials in err, as a server may repeat what it was sent. */
void remote_redact(const Remote *remote, Err *err);
