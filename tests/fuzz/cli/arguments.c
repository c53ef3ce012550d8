/* Any command line, one word per line, is either understood or refused as bad input. */
#include "cli/arguments.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_STRLIST StrList words = {0};
    for (char *rest = text; !str_empty(rest);)
        strlist_add(&words, strsep(&rest, "\n"));
    CLEANUP(invocation_free) Invocation invocation = {0};
    Err err;
    if (!arguments_parse((const char *const *)words.items, words.count, &invocation, &err))
        assert(err.kind == ERR_INPUT && *err.text);
    else if (invocation.command && invocation.command->name == NAME_REQUIRED)
        assert(invocation.help || !str_empty(invocation.args->name));
    return 0;
}
