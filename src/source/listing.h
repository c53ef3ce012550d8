/* What a Listing holds, for those who fill and search it. No I/O. */
#pragma once

#include "source/fetch.h"

enum { LISTING_MAX_ENTRIES = 1000000 };

/* A full ref name and its commit, or a chart's name and version. Absent parts are "".
 * For OCI: name is a selector's key, id its tag, and sha256 its digest; or else url says why there
 * is none. */
typedef struct {
    char *name; /* owns the memory of all four */
    const char *id, *url, *sha256;
} ListingEntry;

struct Listing {
    size_t holders;
    SourceType type;
    char *base_url;       /* what the URLs of charts are relative to */
    char *default_branch; /* a full ref name, or NULL */
    char *etag;
    ListingEntry *entries;
    size_t count;
};

Listing *listing_new(SourceType type, const char *base_url);
bool listing_add(Listing *listing, const char *name, const char *id, const char *url,
                 const char *sha256, Err *err);

/* Of an OCI selector, {name, version}. The caller frees it. */
char *listing_selector_key(const json_t *selector) NEVER_NULL;

/* 40 or 64 digits of lower-case hex. */
bool is_commit_hash(const char *text);
/* Whether text can stand after refs/heads/ or refs/tags/, and be given to git. */
bool is_ref_name(const char *text);
