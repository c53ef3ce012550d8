/* Input: a policy.yaml, which gets each kind of edit. */
#include "graph/edit/splice.h"
#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_JSON json_t *rule = json_pack("{ss ss}", "action", "pause", "to", "1.10");
    for (int kind = 0; kind < 6; kind++) {
        AUTO_BUF Buf text = {0};
        buf_add(&text, data, size);
        Err err;
        Splice splice = {"file", &text, &err};
        bool done = kind == 0   ? splice_append(&splice, "rules", rule)
                    : kind <= 2 ? splice_remove(&splice, "rules", (size_t)kind - 1)
                    : kind == 3 ? splice_set(&splice, SPLICE_TOP, "serial", json_true())
                                : splice_set(&splice, (SplicePosition){"rules", 0}, "to",
                                             kind == 4 ? rule : NULL);
        if (!done && (text.len != size || memcmp(buf_text(&text), data, size) != 0))
            abort();
    }
    return 0;
}
