/* The first line is a key. The rest is its value, the value of krane's annotations, and a path. */
#include "manifest/json_path.h"
#include "manifest/krane.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const parsed[] = {KRANE_PREFIX "timeout-override",
                                         KRANE_PREFIX "required-rollout",
                                         KRANE_PREFIX "instance-rollout-conditions"};
    AUTO_FREE char *key = xstrndup((const char *)data, size);
    str_make_printable(key);
    char *value = key;
    strsep(&value, "\n");
    if (!value)
        return 0;
    AUTO_JSON json_t *object = json_pack("{s:{s:{s:s}},s:{s:[{s:s}]}}", "metadata", "annotations",
                                         key, value, "status", "conditions", "type", "Ready");
    AUTO_STRLIST StrList lines = {0};
    annotations_check(object, &lines, &lines);
    for (size_t i = 0; i < lines.count; i++)
        assert(str_contains(lines.items[i], key));
    Err err;
    for (size_t i = 0; i < COUNT(parsed); i++) {
        AUTO_JSON json_t *one =
            json_pack("{s:{s:{s:s}}}", "metadata", "annotations", parsed[i], value);
        assert(krane_check(one, &err) || str_starts(err.text, "annotation "));
    }
    assert(!*value || json_path_check(value, &err) || !json_path_first(object, value));
    return 0;
}
