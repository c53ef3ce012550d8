/* The basic functions, math, and what the other libraries share. */
#include "health/lua/library.h"

#include <lualib.h>
#include <math.h>

void library_push_number(lua_State *lua, lua_Number number)
{
    lua_Integer whole;
    if (number == floor(number) && lua_numbertointeger(number, &whole))
        lua_pushinteger(lua, whole);
    else
        lua_pushnumber(lua, number);
}

void library_tidy_number(lua_State *lua, int index)
{
    if (lua_type(lua, index) != LUA_TNUMBER || lua_isinteger(lua, index))
        return;
    index = lua_absindex(lua, index);
    library_push_number(lua, lua_tonumber(lua, index));
    lua_replace(lua, index);
}

lua_Integer library_integer(lua_State *lua, int index, lua_Integer fallback)
{
    if (lua_isnoneornil(lua, index))
        return fallback;
    /* Within this range floats are exact, and sums of two cannot overflow. */
    const lua_Number bound = 0x1p53;
    return (lua_Integer)fmax(-bound, fmin(luaL_checknumber(lua, index), bound));
}

void library_wrap(lua_State *lua, const luaL_Reg *wrappers)
{
    for (; wrappers->name; wrappers++) {
        lua_getfield(lua, -1, wrappers->name);
        lua_pushcclosure(lua, wrappers->func, 1);
        lua_setfield(lua, -2, wrappers->name);
    }
}

int library_call_wrapped(lua_State *lua)
{
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

void library_remove(lua_State *lua, const char *const *names)
{
    for (; *names; names++) {
        lua_pushnil(lua);
        lua_setfield(lua, -2, *names);
    }
}

static int base_print(lua_State *lua UNUSED)
{
    return 0;
}

static int base_require(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(lua, -1, name) == LUA_TNIL)
        return luaL_error(lua, "there is no module \"%s\"", name);
    return 1;
}

static int tidy_argument(lua_State *lua)
{
    library_tidy_number(lua, 1);
    return library_call_wrapped(lua);
}

static int tidy_result(lua_State *lua)
{
    int count = library_call_wrapped(lua);
    library_tidy_number(lua, -1);
    return count;
}

static int math_pow(lua_State *lua)
{
    library_push_number(lua, pow(luaL_checknumber(lua, 1), luaL_checknumber(lua, 2)));
    return 1;
}

static int math_log10(lua_State *lua)
{
    library_push_number(lua, log10(luaL_checknumber(lua, 1)));
    return 1;
}

static int library_math(lua_State *lua)
{
    static const luaL_Reg added[] = {{"pow", math_pow}, {"log10", math_log10}, {0}};
    static const luaL_Reg wrapped[] = {{"abs", tidy_result},  {"fmod", tidy_result},
                                       {"max", tidy_result},  {"min", tidy_result},
                                       {"sqrt", tidy_result}, {0}};
    luaopen_math(lua);
    library_remove(lua, (const char *const[]){"random", "randomseed", NULL});
    luaL_setfuncs(lua, added, 0);
    library_wrap(lua, wrapped);
    lua_getfield(lua, -1, "fmod");
    lua_setfield(lua, -2, "mod");
    return 1;
}

static int library_base(lua_State *lua)
{
    static const char *const removed[] = {"collectgarbage", "dofile", "load",
                                          "loadfile",       "warn",   NULL};
    static const luaL_Reg added[] = {{"pairs", library_pairs},
                                     {"print", base_print},
                                     {"require", base_require},
                                     {"unpack", library_unpack},
                                     {0}};
    static const luaL_Reg wrapped[] = {{"tonumber", tidy_result}, {"tostring", tidy_argument}, {0}};
    luaopen_base(lua);
    library_remove(lua, removed);
    luaL_setfuncs(lua, added, 0);
    library_wrap(lua, wrapped);
    return 1;
}

void library_open(lua_State *lua)
{
    static const luaL_Reg libraries[] = {{"_G", library_base},
                                         {"math", library_math},
                                         {"os", library_os},
                                         {"string", library_string},
                                         {"table", library_table}};
    for (size_t i = 0; i < COUNT(libraries); i++) {
        luaL_requiref(lua, libraries[i].name, libraries[i].func, true);
        lua_pop(lua, 1);
    }
}
