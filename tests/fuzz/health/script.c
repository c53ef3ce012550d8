/* Any script ends within its caps, with a message that can go into JSON. */
#include "health/rules.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_JSON json_t *source = json_stringn_nocheck(size ? (const char *)data : "", size);
    AUTO_JSON json_t *object =
        json_pack("{s{sss[ifn]}}", "status", "phase", "a (b) 1", "list", 1, .5);
    Verdict verdict = script_assess(source, object);
    AUTO_JSON json_t *message = json_string(verdict.message);
    assert(message);
    return 0;
}
