/* For a JSON pair, a difference is shown exactly when there is one, and it holds no escape. */
#include "ops/diff/difference.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Err err;
    AUTO_JSON json_t *pair = json_parse((const char *)data, size, &err);
    if (json_array_size(pair) != 2)
        return 0;
    const json_t *before = json_array_get(pair, 0), *after = json_array_get(pair, 1);
    AUTO_TEXT Text text = {0};
    difference_render(before, after, 2, &text);
    assert((text.buf.len == 0) == json_equal(before, after));
    assert(!strchr(buf_text(&text.buf), '\033'));
    return 0;
}
