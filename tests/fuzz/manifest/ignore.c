/* The text is a jq expression, a pointer and a selector. What is accepted picks paths. */
#include "base/str.h"
#include "manifest/ignore/rules.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_JSON json_t *object = json_pack("{s:[{s:s},i,n],s:{s:{s:s}}}", "l", "name", "one", 2,
                                         "metadata", "labels", "a", "b");
    AUTO_JSON json_t *all =
        json_pack("[[{s:[s]}],[{s:[s]}],[{s:[s],s:{s:s}}]]", "jqPathExpressions", text,
                  "jsonPointers", text, "jsonPointers", "/l", "target", "labelSelector", text);
    for (size_t i = 0; i < json_array_size(all); i++) {
        Err err;
        bool valid = ignore_rules_check(json_array_get(all, i), &err);
        AUTO_JSON json_t *rules =
            valid ? ignore_rules_for(json_array_get(all, i), object, false, &err) : NULL;
        assert(!valid || rules);
        AUTO_JSON json_t *marks = rules ? ignore_rules_mark(rules, object, &err) : NULL;
        assert(marks ? json_is_object(marks) || json_is_true(marks) : err.kind == ERR_INPUT);
    }
    return 0;
}
