/* The input is an endpoint's template, and a pattern that is matched against itself. */
#include "base/regex.h"
#include "base/str.h"
#include "nodes/cycle/probe.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    Err err;
    AUTO_FREE char *url = check_endpoint(text, "::1", &err);
    assert(!url || (str_contains(url, "://") && !str_contains(url, "{{")));
    bool found;
    if (regex_search(text, text, strlen(text), &found, &err))
        assert(regex_validate(text, &err));
    return 0;
}
