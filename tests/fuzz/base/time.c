/* Whatever parses as a duration or an instant prints as text that means the same. */
#include "base/time.h"

#include <assert.h>

#define END_OF_YEAR_9999 ((Millis)253402300800 * SECOND)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    Millis value, back = -1;
    Err err;
    if (duration_parse(text, &value, &err)) {
        bool parsed = duration_parse(duration_text(value).text, &back, &err);
        assert(parsed && value >= 0 && back == value);
    }
    if (time_parse(text, &value) && value >= 0 && value < END_OF_YEAR_9999) {
        bool parsed = time_parse(time_text(value).text, &back);
        assert(parsed && back == value - value % SECOND);
    }
    return 0;
}
