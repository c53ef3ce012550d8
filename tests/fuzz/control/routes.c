/* Whatever reads as routes names one receiver in each, and can be asked about any message. */
#include "control/runtime/routes.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Err err;
    AUTO_BUF Buf text = {0};
    buf_add(&text, data, size);
    AUTO_JSON json_t *routes = routes_read("input", &text, &err);
    AUTO_JSON json_t *object =
        json_pack("{s{sss{ss}}}", "metadata", "namespace", "a", "labels", "team", "a");
    size_t i;
    json_t *route;
    json_array_foreach (routes, i, route) {
        assert(!json_str(route, "slack") != !json_str(route, "webhook"));
        route_takes(route, object, "failure");
        assert(!route_takes(route, object, "no category"));
    }
    return 0;
}
