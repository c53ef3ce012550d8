/* Input: an encrypted file in any of SOPS's formats. */
#include "render/inputs/sops_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF Buf text = {0};
    AUTO_BUF Buf out = {0};
    Err err;
    buf_add(&text, data, size);
    if (!sops_keep_local_keys(&text, &out, &err) || sops_format_found(&text) != SOPS_JSON)
        return 0;
    AUTO_JSON json_t *file = json_loads(buf_text(&out), 0, NULL);
    if (!file || json_is_array(json_at(file, "sops.kms")))
        abort();
    return 0;
}
