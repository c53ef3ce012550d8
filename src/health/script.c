/* Runs Argo CD's health scripts. */
#include "base/str.h"
#include "health/lua/library.h"
#include "health/rules.h"

enum { MAX_OBJECT_DEPTH = 200 };

typedef struct {
    const json_t *source, *object;
    Verdict verdict;
} Run;

static void push_value(lua_State *lua, const json_t *value, int depth);

static void push_list(lua_State *lua, const json_t *list, int depth)
{
    lua_createtable(lua, (int)json_array_size(list), 0);
    lua_Integer count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (json_is_null(json_array_get(list, i)))
            continue; /* a hole would end ipairs */
        push_value(lua, json_array_get(list, i), depth + 1);
        lua_rawseti(lua, -2, ++count);
    }
}

static void push_mapping(lua_State *lua, const json_t *mapping, int depth)
{
    const char *key;
    json_t *member;
    lua_createtable(lua, 0, (int)json_object_size(mapping));
    json_object_foreach ((json_t *)mapping, key, member) {
        push_value(lua, member, depth + 1);
        lua_setfield(lua, -2, key);
    }
}

static void push_value(lua_State *lua, const json_t *value, int depth)
{
    if (depth > MAX_OBJECT_DEPTH)
        luaL_error(lua, "the object is nested over %d deep", MAX_OBJECT_DEPTH);
    luaL_checkstack(lua, 3, NULL);
    if (json_is_object(value))
        push_mapping(lua, value, depth);
    else if (json_is_array(value))
        push_list(lua, value, depth);
    else if (json_is_string(value))
        lua_pushlstring(lua, json_string_value(value), json_string_length(value));
    else if (json_is_integer(value))
        lua_pushinteger(lua, json_integer_value(value));
    else if (json_is_real(value))
        library_push_number(lua, json_real_value(value));
    else if (json_is_boolean(value))
        lua_pushboolean(lua, json_is_true(value));
    else
        lua_pushnil(lua);
}

static Health read_status(lua_State *lua, const char *status)
{
    for (Health health = HEALTH_HEALTHY; health <= HEALTH_DEGRADED; health++)
        if (str_eq(status, health_name(health)))
            return health;
    if (str_empty(status))
        luaL_error(lua, "the script returned no status");
    if (!str_eq(status, "Missing"))
        luaL_error(lua, "the script returned the unknown status \"%s\"", status);
    return HEALTH_PROGRESSING;
}

static int compile(lua_State *lua)
{
    const Run *run = lua_touserdata(lua, 1);
    size_t len = json_string_length(run->source);
    if (len > SCRIPT_MAX_BYTES)
        return luaL_error(lua, "the script is over %d KiB", (int)(SCRIPT_MAX_BYTES / KIB));
    sandbox_compile(lua, json_string_value(run->source), len);
    return 1;
}

static int evaluate(lua_State *lua)
{
    Run *run = lua_touserdata(lua, 1);
    library_open(lua);
    push_value(lua, run->object, 0);
    lua_setglobal(lua, "obj");
    compile(lua);
    lua_call(lua, 0, 1);
    if (!lua_istable(lua, -1))
        return luaL_error(lua, "the script returned %s, not a table", luaL_typename(lua, -1));
    lua_getfield(lua, -1, "status");
    Health health = read_status(lua, lua_tostring(lua, -1));
    lua_getfield(lua, -2, "message");
    library_tidy_number(lua, -1);
    run->verdict = verdict(health, "%s", str_or(lua_tostring(lua, -1), ""));
    return 0;
}

bool script_check(const json_t *source, Err *err)
{
    return sandbox_run(compile, &(Run){.source = source}, err) == SANDBOX_RETURNED;
}

bool script_ends(const json_t *source, Err *err)
{
    AUTO_JSON json_t *bare = json_pack("{s:{},s:{},s:{}}", "metadata", "spec", "status");
    return sandbox_run(evaluate, &(Run){.source = source, .object = bare}, err) != SANDBOX_CAPPED;
}

Verdict script_assess(const json_t *source, const json_t *object)
{
    Run run = {.source = source, .object = object};
    Err err;
    if (sandbox_run(evaluate, &run, &err) != SANDBOX_RETURNED)
        return verdict(HEALTH_UNKNOWN, "its health rule failed: %s", err.text);
    return run.verdict;
}
