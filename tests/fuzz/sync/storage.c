/* Inventories and stored renders lie in Secrets that others can edit. */
#include "base/codec.h"
#include "sync/plan/plan.h"
#include "sync/store/bundle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Err err;
    Record record, again;
    if (record_decode((const char *)data, size, &record, &err)) {
        AUTO_BUF Buf text = {0};
        record_encode(&record, &text);
        if (!record_decode(text.data, text.len, &again, &err) ||
            again.entries.count != record.entries.count)
            abort();
        plan_fallback(&record);
        plan_find_run(&record, "1");
        plan_retry_at(&record.run, &(RetryPolicy){SECOND, MINUTE, 2});
        plan_retry(&record, 0);
        record_clear(&again);
        record_clear(&record);
    }
    AUTO_BUF Buf packed = {0};
    AUTO_BUNDLE Bundle bundle = {0};
    gzip_compress(data, size, &packed);
    bundle_decode(&packed, &bundle, &err);
    return 0;
}
