/* A tree object of Git. No I/O. */
#pragma once

#include "source/files/mount.h"

typedef struct {
    const char *name; /* in the object; its hash follows its NUL */
    EntryType type;
    bool is_submodule; /* a folder, whose hash is that of a commit */
} GitEntry;

typedef struct {
    Buf bytes;
    size_t hash_len;
    GitEntry *entries; /* in order of name */
    size_t count;
} GitFolder;

/* Takes over *bytes. It refuses names that could lead out of the folder. */
GitFolder *git_folder_parse(Buf *bytes, size_t hash_len, Err *err);
void git_folder_free(GitFolder *folder);
const GitEntry *git_folder_find(const GitFolder *folder, const char *name);
ContentId git_entry_id(const GitFolder *folder, const GitEntry *entry);
ContentId git_id_of(const unsigned char *hash, size_t len);
