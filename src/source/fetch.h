/* Fetching sources into a disk cache. All of it runs in tasks, and may be called by many at once:
 * work on one URL is shared or queued, and different URLs do not wait for each other. */
#pragma once

#include "base/json.h"

typedef struct SourceCache SourceCache;

SourceCache *source_cache_open(const char *dir, Err *err);
/* Every Checkout must have been released. */
void source_cache_close(SourceCache *cache);

typedef enum { SOURCE_GIT, SOURCE_HELM } SourceType;

typedef struct {
    SourceType type;
    const char *url;
} Remote;

/* What a remote offered at one moment: a repository's refs, or a registry's chart versions. */
typedef struct Listing Listing;

/* One round trip. previous (or NULL) lets an unchanged index be skipped. */
Listing *source_list(SourceCache *cache, const Remote *remote, const Listing *previous, Err *err);
/* Listings never change, and are counted: each ref needs one unref. NULL is allowed. */
Listing *listing_ref(Listing *listing);
void listing_unref(Listing *listing);
bool listing_equal(const Listing *a, const Listing *b);

/* A pinned revision. The caller frees it with revision_free. */
typedef struct {
    char *id;           /* a commit's full hash, or a chart's version */
    char *name;         /* the branch or tag (NULL for a bare commit), or the chart's name */
    char *label;        /* for people: "main@1a2b3c4", "podinfo-6.1.0" */
    char *url, *sha256; /* of a chart's archive */
} Revision;

/* No I/O. selector is a Release's gitRepository.ref ({branch | tag | commit | semver}; NULL or
 * empty means the default branch) or its helmRegistry.chart ({name, version}; a version or a range,
 * by default the newest stable one). */
bool listing_resolve(const Listing *listing, const json_t *selector, Revision *out, Err *err);
void revision_free(Revision *revision);

/* A revision's files on disk, read-only. A chart's Chart.yaml is at the top of its folder. */
typedef struct Checkout Checkout;

/* Fetches only what the cache lacks. */
Checkout *source_checkout(SourceCache *cache, const Remote *remote, const Revision *revision,
                          Err *err);
const char *checkout_dir(const Checkout *checkout);
/* The cache keeps only a few revisions of a remote that nobody holds. */
void checkout_release(Checkout *checkout);
