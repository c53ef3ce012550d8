#include "kube/apply_body.h"

#include <string.h>

/* The server reads an apply as YAML, which forbids or folds these where JSON allows them raw. */
char *apply_body(const json_t *object)
{
    AUTO_FREE char *json = json_to_text(object);
    Buf text = {0};
    const unsigned char *at = (const unsigned char *)json;
    for (;;) {
        size_t len = strcspn((const char *)at, "\x7f\xc2\xe2\xef");
        buf_add(&text, at, len);
        at += len;
        if (!*at)
            return buf_take(&text);
        len = *at == 0x7f ? 1 : *at == 0xc2 ? 2 : 3;
        unsigned code =
            len < 3 ? at[len - 1] : (at[0] & 15U) << 12 | (at[1] & 63U) << 6 | (at[2] & 63U);
        if (code < 0xa0 || code == 0x2028 || code == 0x2029 || code == 0xfeff || code >= 0xfffe)
            buf_addf(&text, "\\u%04x", code);
        else
            buf_add(&text, at, len);
        at += len;
    }
}
