/* Input: a jsonnet file. */
#include "render/jsonnet/imports.h"
#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool note_import(void *found, const char *path, bool is_code, Err *err)
{
    (void)is_code, (void)err;
    *(bool *)found = str_eq(path, "last");
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text =
        xasprintf("%.*s import 'last'", (int)size, size ? (const char *)data : "");
    bool found = false;
    Err err;
    /* Nothing that comes before an import can hide it. */
    if (jsonnet_each_import(text, strlen(text), note_import, &found, &err) && !found)
        abort();
    return 0;
}
