/* The input is a schedule in YAML, or else a cron line. An invalid one is closed, and for a valid
 * one the gate and the list of windows agree. */
#include "gate/schedule/window.h"
#include "io/zones.h"
#include "manifest/yaml/yaml.h"

#include <assert.h>

/* Half an hour before New York puts its clocks back in 2027. */
#define NOW ((Millis)1825565400 * SECOND)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static json_t *schedule_of(const char *text)
{
    Err err;
    AUTO_JSON json_t *value = yaml_read_one("input", text, strlen(text), &err);
    if (json_is_object(value))
        return TAKE(value);
    return json_pack("{soss}", "cron", json_string_nocheck(text), "duration", "7m");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO_JSON json_t *schedule = schedule_of(text);
    Schedules schedules = {schedule, .zones = zone_load};
    Err err;
    Window window;
    bool valid = schedule_check(schedule, zone_load, &err);
    bool listed = window_next(&schedules, NOW, &window, &err);
    Gate gate = window_gate(&schedules, 0, false, NOW);
    assert(listed == valid);
    if (!valid || window.start == NEVER) {
        assert(gate.answer == GATE_STOP);
        return 0;
    }
    assert(window.start < window.end && window.end > NOW);
    assert(window.start <= NOW ? gate.answer == GATE_GO : gate.look_again == window.start);
    assert(window_gate(&schedules, 0, true, MAX(window.start, NOW)).answer == GATE_GO);
    Gate reserving = window_gate(&schedules, HOUR, false, NOW);
    assert(reserving.answer != GATE_GO || (window.start <= NOW && window.end >= NOW + HOUR));
    assert(reserving.look_again > NOW);
    return 0;
}
