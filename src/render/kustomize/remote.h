/* What a kustomization names by an https URL. It is fetched without credentials, and only from a
 * server with a trusted certificate, so it reaches nothing that is private to the cluster. */
#pragma once

#include "source/fetch.h"

/* Zero is empty. */
typedef struct {
    char *url;        /* of the repository, or of the file */
    char *path, *ref; /* in the repository; NULL for a file */
} RemoteBase;

/* As kustomize reads it. No I/O. Errors do not quote the URL. Free *out in either case. */
bool remote_base_parse(const char *entry, RemoteBase *out, Err *err);
void remote_base_free(RemoteBase *base);
#define AUTO_REMOTE_BASE CLEANUP(remote_base_free)

/* For one that has a path. The caller releases it. */
Checkout *remote_base_checkout(SourceCache *cache, const RemoteBase *base, Err *err);
