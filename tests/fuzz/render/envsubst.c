/* Input: a text with variables, which is also the value of one of them. */
#include "render/inputs/envsubst.h"
#include "base/str.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
    AUTO_JSON json_t *values = json_pack("{ssssso}", "A", "a/b.c", "E", "", "T",
                                         json_stringn_nocheck(text, strnlen(text, 64)));
    Envsubst settings = {.values = values, .allow_unset = true};
    AUTO_BUF Buf out = {0};
    AUTO_BUF Buf escaped = {0};
    Err err;
    envsubst(&settings, text, &out, &err);
    /* Doubling each dollar protects any text. */
    for (const char *at = text; *at; at++)
        buf_addf(&escaped, *at == '$' ? "$%c" : "%c", *at);
    buf_resize(&out, 0);
    if (!envsubst(&settings, buf_text(&escaped), &out, &err) || !str_eq(buf_text(&out), text))
        abort();
    return 0;
}
