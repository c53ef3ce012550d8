/* Fetching sources into a disk cache. All of it runs in tasks, and may be called by many at once:
 * work on one URL is shared or queued, and different URLs do not wait for each other. */
#pragma once

#include "base/str.h"
#include "source/remote/listing.h"

typedef struct SourceCache SourceCache;

/* With a NULL dir it is in a temporary folder, which goes with it. */
SourceCache *source_cache_open(const char *dir, Err *err);
/* Every Checkout must have been released. */
void source_cache_close(SourceCache *cache);
/* For temporary folders, which then do not outlast a killed process. It is made again if it has
 * been removed. */
const char *source_cache_dir(SourceCache *cache);

/* One round trip. previous (or NULL) lets an unchanged index be skipped. */
Listing *source_list(SourceCache *cache, const Remote *remote, const Listing *previous, Err *err);

/* One file by https, without credentials. It is not kept. */
bool source_download(SourceCache *cache, const char *url, size_t limit, Buf *out, Err *err);

/* A revision's files, read-only, for source/files/tree.h. A chart's Chart.yaml is at the top of its
 * folder. */
typedef struct Checkout Checkout;

/* May be called again, and must then drop what it made before. */
typedef bool CheckoutReadFn(void *context, const Checkout *checkout, Err *err);

typedef enum { READ_OK, READ_FETCH_FAILED, READ_FAILED } ReadOutcome;

/* Calls read with the revision's files, unless they cannot be fetched. If anything that it found
 * through tree.h, there or in a further checkout that it took, is no longer as it was fetched, that
 * revision is fetched again and read is repeated. After a failure, drop what read made. */
ReadOutcome source_read(SourceCache *cache, const Remote *remote, const Revision *revision,
                        CheckoutReadFn *read, void *context, Err *err);

/* Inside source_read: what has been read of it so far. False if more than files has counted. */
bool checkout_reads(const Checkout *checkout, Buf *out);
/* Whether all of that, from another revision, is the same in this one. False when in doubt. */
bool checkout_has_reads(const Checkout *checkout, const char *reads, size_t len);

/* Fetches only what the cache lacks. Outside source_read, nothing checks the files but
 * checkout_verify. */
Checkout *source_checkout(SourceCache *cache, const Remote *remote, const Revision *revision,
                          Err *err);
/* Checks every file. After a failure, release it and ask for the revision again. */
bool checkout_verify(Checkout *checkout, Err *err);
const char *checkout_dir(const Checkout *checkout);
/* {id, subject, author, url?} of a Git commit; otherwise NULL. */
json_t *checkout_commit(const Checkout *checkout);
/* Whether it was a chart's archive. NULL was not. */
bool checkout_is_packaged_chart(const Checkout *checkout);
/* fleet_files_in its top, which every Release looks at and which may hold a folder for each. */
const StrList *checkout_fleet_files(const Checkout *checkout);
/* The cache keeps only a few revisions of a remote that nobody holds. */
void checkout_release(Checkout *checkout);
