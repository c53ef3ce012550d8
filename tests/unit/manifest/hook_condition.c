#include "manifest/hook.h"
#include "manifest/testing.h"

static const struct Case {
    const char *name, *condition;
    bool runs;
    const char *warning, *error;
} cases[] = {
    {"none", "", .runs = true},
    {"true", "cluster.tier == 'prod' && release.name == 'app'", .runs = true},
    {"false", "cluster.tier == 'test'", .runs = false},
    {"a missing key skips, and says so", "cluster.zone == 'a'",
     .warning = "the preSync hook h is skipped: if: line 1, column 9: no such key: zone"},
    {"not a bool", "cluster.tier", .error = "lifecycle.preSync[0]: if: line 1, column 9: expected"},
    {"a wrong type", "cluster.tier > 1", .error = "does not take"},
    {"an unknown variable is no missing key", "self.name == 'app'",
     .error = "use cluster, release"},
    {"bad syntax", "cluster.tier = 'prod'", .error = "column 14"},
};

static bool note_hook(void *runs, json_t *object, const HookRule *rule, const char *position UNUSED,
                      Err *err UNUSED)
{
    *(bool *)runs = rule->occasions[HOOK_PRE_SYNC] != 0;
    json_decref(object);
    return true;
}

static void check(void **state)
{
    const struct Case *c = *state;
    AUTO_JSON json_t *lifecycle = json_pack("{s:[{s:s,s:s,s:{s:{}}}]}", "preSync", "name", "h",
                                            "if", c->condition, "podTemplate", "spec");
    AUTO_JSON json_t *cluster = parse_yaml("{tier: prod}"), *release = parse_yaml("{name: app}");
    AUTO_JSON json_t *decided = lifecycle_decide(lifecycle, cluster, release);
    Err err = {0};
    bool runs = false;
    assert_int_equal(lifecycle_each(decided, "app", note_hook, &runs, &err), !c->error);
    assert_contains(err.text, c->error);
    assert_int_equal(runs, c->runs);
    /* So a hook that runs has the fingerprint of its text alone. */
    assert_int_equal(json_equal(decided, lifecycle), c->runs);
    AUTO_STRLIST StrList warnings = {0};
    lifecycle_warnings(decided, &warnings);
    if (!c->error)
        assert_string_equal(warnings.count ? warnings.items[0] : "", str_or(c->warning, ""));
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
