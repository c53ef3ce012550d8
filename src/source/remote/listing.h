/* What a remote offered at one moment: a repository's refs, or a registry's versions. No I/O. */
#pragma once

#include "source/remote/remote.h"

enum { LISTING_MAX_ENTRIES = 1000000 };

/* What the parts mean is up to the kind of source. Absent ones are "". */
typedef struct {
    char *name; /* owns the memory of all four */
    const char *id, *url, *sha256;
} ListingEntry;

typedef struct Listing {
    size_t holders;
    const SourceKind *kind; /* that made it */
    char *base_url;         /* what the URLs of charts are relative to */
    char *default_branch;   /* a full ref name, or NULL */
    char *etag;
    ListingEntry *entries;
    size_t count;
} Listing;

/* A pinned revision. The caller frees it with revision_free. */
typedef struct {
    char *id;           /* a commit's full hash, a chart's version, or a digest */
    char *name;         /* the branch or tag (NULL for a bare commit), or the name in a registry */
    char *label;        /* for people: "main@1a2b3c4", "podinfo-6.1.0" */
    char *url, *sha256; /* of a chart's archive; a commit has a URL if it is the user's own */
} Revision;

/* Listings never change, and are counted: each ref needs one unref. NULL is allowed. */
Listing *listing_ref(Listing *listing);
void listing_unref(Listing *listing);
bool listing_equal(const Listing *a, const Listing *b);

/* selector is what a Release has at SourceKind.selector_path. */
bool listing_resolve(const Listing *listing, const json_t *selector, Revision *out, Err *err);
/* False if it has only what was in Remote.wanted, and the selector was not. */
bool listing_covers(const Listing *listing, const json_t *selector);
void revision_free(Revision *revision);

/* The rest is for the kinds of source. */
Listing *listing_new(const SourceKind *kind, const char *base_url);
bool listing_add(Listing *listing, const char *name, const char *id, const char *url,
                 const char *sha256, Err *err);
const ListingEntry *listing_find(const Listing *listing, const char *name);

/* The version that an entry offers to this search, or NULL. */
typedef const char *VersionOfFn(const ListingEntry *entry, const char *chart);
/* *out is NULL if nothing matches. A chart's version that is spelled just as asked wins, as in
 * helm. */
bool listing_find_newest(const Listing *listing, VersionOfFn *version_of, const char *chart,
                         const char *wanted, const ListingEntry **out, Err *err);
