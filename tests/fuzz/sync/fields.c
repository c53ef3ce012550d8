/* The first line is a live object, the second a manifest, and the rest the text of a refusal. A
 * merge meets the same extras whatever is chosen, and changes neither object. */
#include "sync/object/fields.h"
#include "sync/object/field_set.h"
#include "sync/object/merge.h"
#include "sync/object/refusal.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *rest = (const char *)data;
    Err err;
    AUTO_JSON json_t *live = json_next_line(&rest, &size, &err);
    AUTO_JSON json_t *desired = live ? json_next_line(&rest, &size, &err) : NULL;
    if (!json_is_object(live) || !json_is_object(desired))
        return 0;
    AUTO_JSON json_t *untouched = json_deep_copy(live);
    CLEANUP(extras_free) Extras extras = {0};
    json_decref(merge_manifest(live, desired, &extras));
    size_t count = extras.count;
    for (size_t i = 0; i < count; i++)
        extras.items[i].reversed = true;
    AUTO_JSON json_t *merged = merge_manifest(live, desired, &extras);
    assert(extras.count == count);
    json_decref(merge_patch(live, merged));

    json_decref(fields_added(live));
    fields_fingerprint_with_replicas(live);
    field_set_drop(merged, fields_of_ours(live), NULL);
    AUTO_FREE char *text = xstrndup(rest, size);
    AUTO_BUF Buf owners = {0};
    refusal_name_owners(text, live, &owners);
    assert(json_equal(live, untouched));
    return 0;
}
