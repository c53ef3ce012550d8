#include "health/lua/sandbox.h"
#include "health/rules.h"
#include "manifest/testing.h"

#include <lualib.h>
#include <pthread.h>

static Verdict run(const char *script)
{
    AUTO_JSON json_t *source = json_string(script);
    AUTO_JSON json_t *object =
        parse_yaml("{count: 3, list: [a, null, b], map: {z: 1, a: 2, m: 3}}");
    json_object_set_new(object, "whole", json_real(2));
    return script_assess(source, object);
}

typedef struct {
    const char *name, *script, *want;
} Case;

static const Case values[] = {
    {"whole numbers", "return obj.count .. obj.whole .. tostring(6/2) .. tonumber('4.0')", "3234"},
    {"%d cuts a fraction", "return ('%d%% %s %.1f'):format(7/2, 4/2, 1)", "3% 2 1.0"},
    {"positions may be fractions", "return ('abcde'):sub(1, 5/2)", "ab"},
    {"null is left out of a list", "return table.getn(obj.list) .. obj.list[2]", "2b"},
    {"pairs is ordered", "s = '' for k, v in pairs(obj.map) do s = s .. k .. v end return s",
     "a2m3z1"},
    {"pairs skips what was removed",
     "s = '' for k in pairs(obj.map) do obj.map.m = nil s = s .. k end return s", "az"},
    {"tables",
     "t = {3, 1} table.insert(t, 4/2) table.insert(t, 1, 9) table.sort(t) "
     "return table.remove(t, 1) .. table.concat(t, '-') .. table.maxn(t)",
     "12-3-93"},
    {"unpack", "return math.max(unpack({1, 5, 2})) .. math.pow(2, 3)", "58"},
    {"time is UTC", "return os.time({year = '2001', month = 9, day = 9, hour = 1, min = 46})",
     "999999960"},
    {"dates", "return require('os').date('!%Y-%m-%dT%H:%M:%SZ', 1e9) .. os.date('*t', 0).wday",
     "2001-09-09T01:46:40Z5"},
    {"pcall catches ordinary errors", "return select(2, pcall(error, 'mine'))", "mine"},
    {"gsub with a table and a function",
     "return ('a b'):gsub('%a', {a = 1}):gsub('%d', function(d) return d * 2.0 end)", "2 b"},
    {"nothing repeated is nothing", "return (''):rep(1e18) .. '.'", "."},
    {"finalizers never run",
     "setmetatable({}, {__gc = function() while true do end end}) "
     "for i = 1, 1e5 do local t = {} end return 'done'",
     "done"},
    {"no way out",
     "return tostring(io or debug or package or coroutine or load or loadstring or loadfile or "
     "dofile or collectgarbage or string.dump or os.execute or os.getenv or os.exit or os.remove "
     "or pcall(require, 'io'))",
     "false"},
};

static void check_value(void **state)
{
    const Case *c = *state;
    AUTO_FREE char *script =
        xasprintf("return {status = 'Healthy', message = (function() %s end)()}", c->script);
    Verdict got = run(script);
    assert_string_equal(got.message, c->want);
}

#define ASTRONOMICAL "t = {} for i = 30, 0, -1 do t[1 << i] = 1 end "

/* On a slow machine the cap on time may come before the one on steps; "over" fits both. */
static const Case caps[] = {
    {"a loop", "while true do end", "over"},
    {"tail calls", "local function f() return f() end f()", "over"},
    {"a loop in an error handler", "xpcall(error, function() while true do end end)", "over"},
    {"recursion", "local function f() return 1 + f() end f()", "over 100 calls"},
    {"recursion through C", "local function f() ('x'):gsub('.', f) end f()", "over 100 calls"},
    {"memory", "t = {} for i = 1, 99 do t[i] = ('x'):rep(1000):rep(1000) end", "over 32 MiB"},
    {"doubling", "s = 'x' while true do s = s .. s end", "string of over 2 MiB"},
    {"rep", "s = ('x'):rep(1e15)", "string of over 2 MiB"},
    {"backtracking", "('a'):rep(40):find(('a*'):rep(40) .. 'b')", "over"},
    {"a quadratic search", "('a'):rep(1e5):find('.-b')", "over"},
    {"slow instructions", "a = ('\\0'):rep(1e5) b = a .. 'x' while a < b do end", "over 250 ms"},
    {"a slow sort", "a = ('\\0'):rep(1e5) t = {} for i = 1, 1e4 do t[i] = a end table.sort(t)",
     "over 250 ms"},
    {"shifting a sparse table", ASTRONOMICAL "table.insert(t, 1, 1)", "over"},
    {"unpacking nothing", "unpack({}, 1, 1e15)", "over 2000000 steps"},
};

static void *run_on_thread(void *script)
{
    Verdict *out = NEW(Verdict);
    *out = run(script);
    return out;
}

/* On half the stack of a task, and under a pcall that would like to go on. */
static void check_cap(void **state)
{
    const Case *c = *state;
    AUTO_FREE char *script =
        xasprintf("pcall(function() %s end) return {status = 'Healthy'}", c->script);
    pthread_t thread;
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    pthread_attr_setstacksize(&settings, MIB / 2);
    assert_int_equal(pthread_create(&thread, &settings, run_on_thread, script), 0);
    AUTO_FREE Verdict *got = NULL;
    pthread_join(thread, (void **)&got);
    assert_contains(got->message, c->want);
    assert_int_equal(got->health, HEALTH_UNKNOWN);
}

static void nothing_outlives_a_run(void **state)
{
    (void)state;
    const char *script = "seen = (seen or 0) + 1 string.seen = (string.seen or 0) + 1 "
                         "return {status = 'Healthy', message = seen .. string.seen}";
    run(script);
    Verdict second = run(script);
    assert_string_equal(second.message, "11");
}

static void the_compiler_is_bounded(void **state)
{
    (void)state;
    char nested[5000] = "return ";
    memset(nested + strlen(nested), '(', 4000);
    assert_int_equal(run(nested).health, HEALTH_UNKNOWN);
    AUTO_FREE char *large = xasprintf("%70000s", "return {status = 'Healthy'}");
    Verdict got = run(large);
    assert_contains(got.message, "over 64 KiB");
}

static void add_random(Buf *out, uint64_t *seed, const char *const *pieces, size_t count)
{
    for (uint64_t left = random_below(seed, 8); left > 0; left--)
        buf_adds(out, pieces[random_below(seed, count)]);
}

static void patterns_match_as_in_lua_itself(void **state)
{
    (void)state;
    static const char *const letters[] = {"a", "a", "b", "1", " ", "(", ")", "-", "]", "ab"};
    static const char *const parts[] = {
        "a",    "b", ".", "%a",    "%D",    "%s", "[ab]",  "[^a]", "[a-c%d]", "[]-]",
        "*",    "+", "-", "?",     "a*",    ".-", "()",    "(a+)", "(.-)",    "((a)b?)",
        "%b()", "^", "$", "%f[a]", "(.)%1", "%(", "(%w*)", "%-"};
    lua_State *real = luaL_newstate();
    luaL_openlibs(real);
    for (uint64_t seed = 1, round = 0; round < 2000; round++) {
        AUTO_BUF Buf script = {0};
        buf_adds(&script, "local s, p, out = '");
        add_random(&script, &seed, letters, COUNT(letters));
        buf_adds(&script, "', '");
        add_random(&script, &seed, parts, COUNT(parts));
        buf_adds(&script, "', {} local function add(...) "
                          "out[#out + 1] = table.concat({...}, ',') end "
                          "if not pcall(function() add(s:find(p)) add(s:match(p, -3)) "
                          "add(s:gsub(p, '<%0%1>')) for a, b in s:gmatch(p) do add(a, b) end end) "
                          "then add('error') end "
                          "return {status = 'Healthy', message = table.concat(out, '|')}");
        assert_int_equal(luaL_dostring(real, script.data), LUA_OK);
        lua_getfield(real, -1, "message");
        Verdict got = run(script.data);
        if (!str_eq(got.message, lua_tostring(real, -1)))
            fail_msg("%.70s: %s, not %s", script.data, got.message, lua_tostring(real, -1));
        lua_settop(real, 0);
    }
    lua_close(real);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_outlives_a_run),
        cmocka_unit_test(the_compiler_is_bounded),
        cmocka_unit_test(patterns_match_as_in_lua_itself),
    };
    return RUN_TABLE(values, check_value) + RUN_TABLE(caps, check_cap) +
           cmocka_run_group_tests(tests, NULL, NULL);
}
