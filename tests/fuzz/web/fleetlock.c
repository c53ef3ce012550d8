/* The input is a FleetLock configuration, a request's body and a stored semaphore at once. */
#include "io/zones.h"
#include "nodes/fleetlock/identity.h"
#include "nodes/fleetlock/store.h"
#include "web/fleetlock_routes.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_BUF Buf text = {0};
    buf_add(&text, data, size);
    Err err;
    LockGroup group;
    AUTO_JSON json_t *config = lock_config_parse("input", &text, zone_load, &err);
    if (lock_config_group(config, "default", &group))
        assert(group.slots > 0 && schedule_check(group.schedule, zone_load, &err));

    AUTO_JSON json_t *params = fleetlock_read_params(buf_text(&text), size, &err);
    assert(!params ||
           (*json_text(params, "id") && lock_group_name_is_valid(json_text(params, "group"))));
    zincati_id(buf_text(&text));

    AUTO_JSON json_t *semaphore = semaphore_parse(buf_text(&text), &err);
    if (!semaphore)
        return 0;
    semaphore_room_gate(semaphore, &group, "a", SECOND);
    semaphore_take(semaphore, "a", "node", "t", SECOND);
    semaphore_rest(semaphore, "t", "why", HOUR, SECOND);
    AUTO_FREE char *stored = json_to_text(semaphore);
    AUTO_JSON json_t *again = semaphore_parse(stored, &err);
    assert(again);
    return 0;
}
