/* Bytes split over immutable Secrets, which are named after their content. */
#pragma once

#include "kube/client.h"
#include "sync/store/record.h"

#define LABEL_PART_OF "convoy.kumodo.io/part-of"
/* Half of what a Secret may hold. */
#define BLOB_PART_SIZE (512 * KIB)
/* Of an inventory or a stored render, uncompressed. */
#define BLOB_MAX_EXPANDED (512 * MIB)

/* Whose Secrets, and where. */
typedef struct {
    Kube *kube;
    const char *namespace;
    const Digest *owner;
    const char *in_use_by; /* the Release, if new parts are to outlast their namespace's deletion */
} BlobHome;

BlobRef blob_ref(const Buf *bytes);
bool blob_write(const BlobHome *home, const BlobRef *ref, const Buf *bytes, Err *err);
/* The error's status is 404 if a part is missing. */
bool blob_read(const BlobHome *home, const BlobRef *ref, Buf *out, Err *err);
bool blob_delete(const BlobHome *home, const BlobRef *ref, Err *err);
/* Gives all of the owner's parts the in-use finalizer, or takes it off, as in_use_by says. */
bool blob_mark_all(const BlobHome *home, Err *err);
/* Deletes all of the owner's blobs but those given. */
bool blob_sweep(const BlobHome *home, const BlobRef *keep, size_t keep_count, Err *err);
