/* Any text gives a result that is valid JSON, or an error with its position. */
#include "base/str.h"
#include "expr/expr.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_JSON json_t *variables =
        json_pack("{s:{s:i,s:f,s:n},s:[{s:s,s:b}],s:s}", "m", "i", 3, "d", 0.5, "n", "l", "type",
                  "Ready", "ok", true, "s", "h\xc3\xa9llo");
    Err err;
    assert(expr_check(text, (const char *const[]){"m", "l", "s", NULL}, &err) ||
           str_starts(err.text, "line "));
    AUTO_JSON json_t *result = expr_eval(text, variables, &err);
    assert(result || str_starts(err.text, "line "));
    AUTO_JSON json_t *wrapped = json_pack("[O*]", result);
    AUTO_FREE char *written = json_to_text(wrapped);
    AUTO_JSON json_t *again = json_parse(written, strlen(written), &err);
    assert(json_equal(wrapped, again));
    return 0;
}
