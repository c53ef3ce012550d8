/* Input: a tree object of Git. */
#include "source/git/folder.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Buf bytes = {0};
    Err err;
    buf_add(&bytes, data, size);
    GitFolder *folder = git_folder_parse(&bytes, 20, &err);
    for (size_t i = 0; folder && i < folder->count; i++) {
        const GitEntry *entry = &folder->entries[i];
        if (git_folder_find(folder, entry->name) != entry || strchr(entry->name, '/') ||
            strlen(git_entry_id(folder, entry).hex) != 40)
            abort();
    }
    if (folder)
        git_folder_free(folder);
    return 0;
}
