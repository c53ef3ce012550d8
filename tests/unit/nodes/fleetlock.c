#include "io/zones.h"
#include "nodes/fleetlock/identity.h"
#include "nodes/fleetlock/store.h"
#include "nodes/yaml.h"

/* group is the rest of the default group, and begins on line 4. */
static json_t *config_with(const char *group, Err *err)
{
    AUTO_BUF Buf text = {0};
    buf_addf(&text, "format: 1\ngroups:\n- name: default\n  %s\n", group);
    return lock_config_parse("groups.yaml", &text, zone_load, err);
}

#define PERIODIC(days, start, length)                                                              \
    "periodic: {window: [{days: [" days "], start_time: '" start "', length_minutes: " length "}]" \
    "}"

static const struct FaultCase {
    const char *name, *group, *error;
} faults[] = {
    {"no slots", "slots: 0", "groups.yaml:4: slots: 0 is less than 1"},
    {"too many", "slots: 101", "groups.yaml:4: slots: more than 100"},
    {"a misspelt field", "slot: 2", "groups.yaml:4: slot"},
    {"a group twice", "\n- name: default", "groups.yaml:5: name: there is another"},
    {"a name", "\n- name: a_b", "groups.yaml:5: name"},
    {"a method", "method: drain", "groups.yaml:4: method"},
    {"a flag", "paused: maybe", "groups.yaml:4: paused"},
    {"a period", "drainTimeout: 5", "groups.yaml:4: drainTimeout"},
    {"no time to drain", "drainTimeout: 0s", "groups.yaml:4: drainTimeout: must be more"},
    {"a label's values", "ignorePodsLabels: {a: [1]}", "groups.yaml:4: a: entry 1"},
    {"a day", PERIODIC("Tues", "01:00", "1"), "days: \"Tues\" is not a day"},
    {"an hour", PERIODIC("Tue", "24:00", "1"), "start_time"},
    {"a length", PERIODIC("Tue", "01:00", "10081"), "length_minutes"},
    {"no window is not always open", "periodic: {}", "window: needs at least one"},
};

static void check_fault(void **state)
{
    const struct FaultCase *row = *state;
    Err err;
    assert_null(config_with(row->group, &err));
    assert_contains(err.text, row->error);
}

static bool is_open(const char *group_text, const char *at)
{
    Err err;
    Millis now = 0;
    LockGroup group;
    AUTO_JSON json_t *config = config_with(group_text, &err);
    assert_true(lock_config_group(config, "default", &group) && time_parse(at, &now));
    return semaphore_time_gate(NULL, &group, zone_load, now).answer == GATE_GO;
}

static void every_day_name_opens_its_own_day(void **state)
{
    (void)state;
    const char *names[] = {"Monday", "Tuesday",  "WEDNESDAY", "thursday",
                           "Friday", "Saturday", "Sunday"};
    for (int name = 0; name < 14; name++) {
        AUTO_FREE char *group =
            xasprintf(PERIODIC("%.*s", "12:00", "5"), name < 7 ? 9 : 3, names[name % 7]);
        for (int day = 0; day < 7; day++) {
            AUTO_FREE char *at = xasprintf("2027-02-0%dT12:01:00Z", day + 1);
            assert_int_equal(is_open(group, at), day == name % 7);
        }
    }
}

static void a_periodic_window_wraps_the_week_and_includes_its_last_minute(void **state)
{
    (void)state;
    const char *group = PERIODIC("Sun", "23:30", "60");
    assert_false(is_open(group, "2027-02-07T23:29:59Z"));
    assert_true(is_open(group, "2027-02-08T00:30:59Z"));
    assert_false(is_open(group, "2027-02-08T00:31:00Z"));
}

static void a_node_is_found_by_one_id_only(void **state)
{
    (void)state;
    AUTO_JSON json_t *nodes =
        from_yaml("[{metadata: {name: a}, status: {nodeInfo: {systemUUID: "
                  "00112233-4455-6677-8899-AABBCCDDEEFF}}},"
                  " {metadata: {name: b, annotations: {" ANNOTATION_LOCK_ID ": own}}}]");
    const char *id = "eee0097b460c4b2dbf94510d0330626c";
    Err err;
    assert_string_equal(json_text(lock_find_node(nodes, id, &err), "metadata.name"), "a");
    assert_string_equal(json_text(lock_find_node(nodes, "own", &err), "metadata.name"), "b");
    assert_null(lock_find_node(nodes, "a", &err));
    assert_null(lock_find_node(nodes, "", &err));
    json_array_append(nodes, json_array_get(nodes, 0));
    assert_null(lock_find_node(nodes, id, &err));
    assert_contains(err.text, "both have this id");
    assert_string_equal(zincati_id("00112233445566778899aabbccddeeff00").hex, "");
}

static void the_first_stored_format_stays_readable(void **state)
{
    (void)state;
    Err err;
    AUTO_JSON json_t *semaphore =
        semaphore_parse("{\"format\":1,\"group\":\"g\",\"slots\":1,\"paused\":{\"reason\":\"why\"},"
                        "\"resting\":[],\"holders\":"
                        "[{\"id\":\"a\",\"node\":\"n\",\"since\":\"2027-01-01T00:00:00Z\","
                        "\"state\":\"granted\",\"ticket\":\"t\"}]}",
                        &err);
    assert_true(holder_is(semaphore_holder(semaphore, "id", "a"), HOLDER_GRANTED));
    assert_contains(semaphore_time_gate(semaphore, &(LockGroup){.name = "g"}, zone_load, 0).message,
                    "why");
    assert_null(
        semaphore_parse("{\"format\":1,\"group\":\"g\",\"resting\":[],\"holders\":[{}]}", &err));
    AUTO_FREE char *plain = lock_lease_name("a-b"), *other = lock_lease_name("A.b");
    assert_string_equal(plain, "convoy-fleetlock-a-b");
    assert_string_equal(other, "convoy-fleetlock-a-bx.4ff54a775f90577e");
}

/* Against a model: who holds a slot, and until when each rests. */
static void slots_and_rests_hold_through_any_history(void **state)
{
    (void)state;
    enum { CLIENTS = 8 };
    LockGroup group = {.name = "g", .slots = 3};
    AUTO_JSON json_t *semaphore = semaphore_new("g");
    bool holds[CLIENTS] = {0};
    Millis rests_until[CLIENTS] = {0};
    uint64_t seed = 1;
    int64_t taken = 0;
    for (Millis now = SECOND; now < 3000 * SECOND; now += SECOND) {
        size_t client = random_below(&seed, CLIENTS);
        char id[] = {(char)('a' + client), '\0'};
        if (!holds[client]) {
            holds[client] = semaphore_room_gate(semaphore, &group, id, now).answer == GATE_GO;
            assert_int_equal(holds[client], taken < group.slots && now >= rests_until[client]);
            taken += holds[client] && semaphore_take(semaphore, id, "node", id, now);
        } else {
            rests_until[client] = now + (Millis)random_below(&seed, 3) * 10 * SECOND;
            semaphore_rest(semaphore, id, "why", rests_until[client], now);
            holds[client] = false;
            taken--;
        }
        Err err;
        AUTO_FREE char *stored = json_to_text(semaphore);
        json_decref(semaphore);
        semaphore = semaphore_parse(stored, &err);
        assert_int_equal(json_array_size(json_at(semaphore, "holders")), taken);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_name_opens_its_own_day),
        cmocka_unit_test(a_periodic_window_wraps_the_week_and_includes_its_last_minute),
        cmocka_unit_test(a_node_is_found_by_one_id_only),
        cmocka_unit_test(the_first_stored_format_stays_readable),
        cmocka_unit_test(slots_and_rests_hold_through_any_history),
    };
    return RUN_TABLE(faults, check_fault) + cmocka_run_group_tests(tests, NULL, NULL);
}
