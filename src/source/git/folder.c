#include "source/git/folder.h"

#include <strings.h>
#include <sys/stat.h>

enum { MODE_SUBMODULE = 0160000 };

static int by_name(const void *left, const void *right)
{
    return strcmp(((const GitEntry *)left)->name, ((const GitEntry *)right)->name);
}

static bool is_plain_name(const char *name)
{
    return *name && !strchr(name, '/') && !str_eq(name, ".") && !str_eq(name, "..") &&
           strcasecmp(name, ".git") != 0;
}

static bool read_entries(GitFolder *folder, Err *err)
{
    const char *at = buf_text(&folder->bytes), *end = at + folder->bytes.len;
    while (at < end) {
        char *space;
        unsigned long format = strtoul(at, &space, 8) & S_IFMT;
        size_t len = strlen(at) + 1 + folder->hash_len;
        if (*space != ' ' || len > (size_t)(end - at) || !is_plain_name(space + 1))
            return err_input(err, "the commit has a folder with an invalid name in it");
        EntryType type = format == S_IFREG   ? ENTRY_FILE
                         : format == S_IFLNK ? ENTRY_LINK
                                             : ENTRY_FOLDER;
        *ARRAY_PUSH(folder->entries, folder->count) =
            (GitEntry){space + 1, type, format == MODE_SUBMODULE};
        at += len;
    }
    if (folder->count)
        qsort(folder->entries, folder->count, sizeof(GitEntry), by_name);
    for (size_t i = 1; i < folder->count; i++)
        if (by_name(&folder->entries[i - 1], &folder->entries[i]) == 0)
            return err_input(err, "the commit has a folder with the same name twice in it");
    return true;
}

GitFolder *git_folder_parse(Buf *bytes, size_t hash_len, Err *err)
{
    GitFolder *folder = NEW(GitFolder);
    *folder = (GitFolder){.bytes = *bytes, .hash_len = hash_len};
    *bytes = (Buf){0};
    if (read_entries(folder, err))
        return folder;
    git_folder_free(folder);
    return NULL;
}

void git_folder_free(GitFolder *folder)
{
    buf_free(&folder->bytes);
    free(folder->entries);
    free(folder);
}

const GitEntry *git_folder_find(const GitFolder *folder, const char *name)
{
    return folder->count ? bsearch(&(GitEntry){.name = name}, folder->entries, folder->count,
                                   sizeof(GitEntry), by_name)
                         : NULL;
}

ContentId git_entry_id(const GitFolder *folder, const GitEntry *entry)
{
    return git_id_of((const unsigned char *)entry->name + strlen(entry->name) + 1,
                     folder->hash_len);
}

ContentId git_id_of(const unsigned char *hash, size_t len)
{
    static const char digits[] = "0123456789abcdef";
    ContentId id = {""};
    for (size_t i = 0; i < len; i++) {
        id.hex[2 * i] = digits[hash[i] >> 4];
        id.hex[2 * i + 1] = digits[hash[i] & 15];
    }
    return id;
}
