/* Unpacks charts and artifacts. Links, devices and paths that could leave the folder are
 * ERR_INPUT, so nothing unpacked can redirect what is unpacked after it. */
#pragma once

#include "source/files/seal.h"

enum { UNPACK_MAX_FILES = 20000 };
#define UNPACK_MAX_BYTES (100 * MIB)

/* What has been written so far; the limits hold for all that shares one. Zero is nothing. */
typedef struct {
    size_t files, bytes; /* folders count as files */
    FileTotal on_disk;   /* without those that a later entry replaced */
} Unpacked;

/* A tar archive, gzipped or not, into dir. */
bool unpack_archive(const void *archive, size_t len, const char *dir, Unpacked *total, Err *err);
/* The same for what is in the archive's top folder, which must hold a Chart.yaml. */
bool unpack_chart(const void *archive, size_t len, const char *dir, Unpacked *total, Err *err);
/* One file, whose name is as little trusted as those in an archive. */
bool unpack_file(const char *name, const void *bytes, size_t len, const char *dir, Unpacked *total,
                 Err *err);
size_t unpacked_disk_bytes(const Unpacked *total);
