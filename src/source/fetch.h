/* Fetching sources into a disk cache. All of it runs in tasks, and may be called by many at once:
 * work on one URL is shared or queued, and different URLs do not wait for each other. */
#pragma once

#include "base/str.h"
#include "source/remote.h"

typedef struct SourceCache SourceCache;

SourceCache *source_cache_open(const char *dir, Err *err);
/* Every Checkout must have been released. */
void source_cache_close(SourceCache *cache);
/* For temporary folders, which then do not outlast a killed process. It is made again if it has
 * been removed. */
const char *source_cache_dir(SourceCache *cache);

/* What a remote offered at one moment: a repository's refs, or a registry's versions. */
typedef struct Listing Listing;

/* One round trip. previous (or NULL) lets an unchanged index be skipped. */
Listing *source_list(SourceCache *cache, const Remote *remote, const Listing *previous, Err *err);
/* Listings never change, and are counted: each ref needs one unref. NULL is allowed. */
Listing *listing_ref(Listing *listing);
void listing_unref(Listing *listing);
bool listing_equal(const Listing *a, const Listing *b);
/* False if it is of an OCI registry, and the selector was not among Remote.wanted. */
bool listing_covers(const Listing *listing, const json_t *selector);

/* A pinned revision. The caller frees it with revision_free. */
typedef struct {
    char *id;           /* a commit's full hash, a chart's version, or an OCI digest */
    char *name;         /* the branch or tag (NULL for a bare commit), or the name in a registry */
    char *label;        /* for people: "main@1a2b3c4", "podinfo-6.1.0" */
    char *url, *sha256; /* of a chart's archive */
} Revision;

/* No I/O. selector is a Release's gitRepository.ref ({branch | tag | commit | semver}; NULL or
 * empty means the default branch), or its helmRegistry.chart or ociRegistry.artifact
 * ({name, version}). */
bool listing_resolve(const Listing *listing, const json_t *selector, Revision *out, Err *err);
void revision_free(Revision *revision);

/* A revision's files on disk, read-only. A chart's Chart.yaml is at the top of its folder. */
typedef struct Checkout Checkout;

/* May be called again, and must then drop what it made before. */
typedef bool CheckoutReadFn(void *context, const Checkout *checkout, Err *err);
/* Calls read with the revision's files, unless they cannot be fetched. If anything that it found
 * through tree.h, there or in a further checkout that it took, is no longer as it was fetched, that
 * revision is fetched again and read is repeated. After a failure, drop what read made. */
bool source_read(SourceCache *cache, const Remote *remote, const Revision *revision,
                 CheckoutReadFn *read, void *context, Err *err);

/* Fetches only what the cache lacks. Outside source_read, nothing checks the files but
 * checkout_verify. */
Checkout *source_checkout(SourceCache *cache, const Remote *remote, const Revision *revision,
                          Err *err);
/* Checks every file. After a failure, release it and ask for the revision again. */
bool checkout_verify(Checkout *checkout, Err *err);
const char *checkout_dir(const Checkout *checkout);
/* Whether it was a chart's archive. NULL was not. */
bool checkout_is_packaged_chart(const Checkout *checkout);
/* fleet_files_in its top, which every Release looks at and which may hold a folder for each. */
const StrList *checkout_fleet_files(const Checkout *checkout);
/* The cache keeps only a few revisions of a remote that nobody holds. */
void checkout_release(Checkout *checkout);
