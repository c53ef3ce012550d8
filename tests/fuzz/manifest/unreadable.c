/* Input: a file, which is also read as values, as a fleet.yaml and as a program's complaint. */
#include "manifest/unreadable.h"
#include "base/codec.h"
#include "base/complaint.h"
#include "base/str.h"
#include "manifest/check/fleet_keys.h"
#include "manifest/values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool refuse(void *context, const UnreadableField *found, Err *err)
{
    (void)context;
    return unreadable_refuse(found->kind, found->field, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF Buf text = {0};
    AUTO_BUF Buf encoded = {0};
    buf_add(&text, data, size);
    base64_encode(buf_text(&text), size, &encoded);
    AUTO_JSON json_t *secret = json_pack("{s:s}", "k", buf_text(&encoded));
    Err err;
    /* A file that is refused as such is also refused inside a Secret. */
    if (unreadable_file(buf_text(&text), size) != UNREADABLE_NO &&
        unreadable_each_field(secret, refuse, NULL, &err))
        abort();
    AUTO_JSON json_t *document = values_read("file", &text, &err);
    const char *key;
    const json_t *value;
    if (json_is_object(document)) {
        unreadable_each_field(document, refuse, NULL, &err);
        fleet_keys_check(document, &key, &value, &err);
    }
    AUTO_FREE char *shortened = complaint_shorten(buf_text(&text));
    if (strlen(shortened) > COMPLAINT_MAX)
        abort();
    return 0;
}
