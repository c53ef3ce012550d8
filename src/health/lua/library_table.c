/* Lua's own table functions loop in C up to a length that a script can make astronomical. */
#include "health/lua/library.h"

#include <lualib.h>
#include <string.h>

static lua_Integer length_of_first(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    return (lua_Integer)MIN(lua_rawlen(lua, 1), (lua_Unsigned)INT32_MAX);
}

static void move_item(lua_State *lua, lua_Integer from, lua_Integer to)
{
    sandbox_charge(lua, 1);
    lua_rawgeti(lua, 1, from);
    lua_rawseti(lua, 1, to);
}

static int table_getn(lua_State *lua)
{
    lua_pushinteger(lua, length_of_first(lua));
    return 1;
}

static int table_maxn(lua_State *lua)
{
    lua_Number most = 0;
    luaL_checktype(lua, 1, LUA_TTABLE);
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
        sandbox_charge(lua, 1);
        if (lua_type(lua, -2) == LUA_TNUMBER)
            most = MAX(most, lua_tonumber(lua, -2));
    }
    library_push_number(lua, most);
    return 1;
}

static int table_insert(lua_State *lua)
{
    lua_Integer end = length_of_first(lua) + 1;
    luaL_checkany(lua, 2);
    lua_Integer place = lua_gettop(lua) > 2 ? library_integer(lua, 2, end) : end;
    lua_settop(lua, MIN(lua_gettop(lua), 3));
    for (lua_Integer i = end; i > place && place > 0; i--)
        move_item(lua, i - 1, i);
    lua_rawseti(lua, 1, place);
    return 0;
}

static int table_remove(lua_State *lua)
{
    lua_Integer last = length_of_first(lua), place = library_integer(lua, 2, last);
    if (place < 1 || place > last) {
        lua_pushnil(lua);
        return 1;
    }
    lua_rawgeti(lua, 1, place);
    for (lua_Integer i = place; i <= last; i++)
        move_item(lua, i + 1, i);
    return 1;
}

static int table_concat(lua_State *lua)
{
    size_t separator_len;
    lua_Integer length = length_of_first(lua);
    const char *separator = luaL_optlstring(lua, 2, "", &separator_len);
    lua_Integer first = library_integer(lua, 3, 1), last = library_integer(lua, 4, length);
    luaL_Buffer out;
    luaL_buffinit(lua, &out);
    for (lua_Integer i = first; i <= MIN(last, length); i++) {
        sandbox_charge(lua, 1);
        if (i > first)
            luaL_addlstring(&out, separator, separator_len);
        lua_rawgeti(lua, 1, i);
        library_tidy_number(lua, -1);
        if (!lua_isstring(lua, -1))
            return luaL_error(lua, "table.concat: item %I is a %s", i, luaL_typename(lua, -1));
        luaL_addvalue(&out);
    }
    luaL_pushresult(&out);
    return 1;
}

int library_unpack(lua_State *lua)
{
    lua_Integer length = length_of_first(lua), first = library_integer(lua, 2, 1);
    lua_Integer count = MAX(library_integer(lua, 3, length) - first + 1, 0);
    sandbox_charge(lua, (size_t)count);
    luaL_checkstack(lua, (int)count, "too many results");
    for (lua_Integer i = 0; i < count; i++)
        lua_rawgeti(lua, 1, first + i);
    return (int)count;
}

static int is_less(lua_State *lua)
{
    lua_pushboolean(lua, lua_compare(lua, 1, 2, LUA_OPLT));
    return 1;
}

/* With a function to call, each comparison is counted. */
static int table_sort(lua_State *lua)
{
    lua_settop(lua, 2);
    if (lua_isnil(lua, 2)) {
        lua_pushcfunction(lua, is_less);
        lua_replace(lua, 2);
    }
    return library_call_wrapped(lua);
}

int library_table(lua_State *lua)
{
    static const luaL_Reg replaced[] = {{"concat", table_concat},
                                        {"getn", table_getn},
                                        {"insert", table_insert},
                                        {"maxn", table_maxn},
                                        {"remove", table_remove},
                                        {"unpack", library_unpack},
                                        {0}};
    luaopen_table(lua);
    library_remove(lua, (const char *const[]){"move", NULL});
    luaL_setfuncs(lua, replaced, 0);
    library_wrap(lua, (const luaL_Reg[]){{"sort", table_sort}, {0}});
    return 1;
}

typedef struct {
    int type;
    lua_Number number;
    const char *text;
    size_t len;
    lua_Integer found_at;
} Key;

static int compare_keys(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    if (a->type != b->type)
        return a->type - b->type;
    if (a->type != LUA_TSTRING)
        return (a->number > b->number) - (a->number < b->number);
    int order = memcmp(a->text, b->text, MIN(a->len, b->len));
    return order ? order : (a->len > b->len) - (a->len < b->len);
}

enum { WALK_TABLE = 1, WALK_KEYS, WALK_ORDER, WALK_DONE };

static int next_in_order(lua_State *lua)
{
    const Key *order = lua_touserdata(lua, lua_upvalueindex(WALK_ORDER));
    size_t count = lua_rawlen(lua, lua_upvalueindex(WALK_ORDER)) / sizeof *order;
    for (size_t i = (size_t)lua_tointeger(lua, lua_upvalueindex(WALK_DONE)); i < count; i++) {
        lua_settop(lua, 0);
        lua_pushinteger(lua, (lua_Integer)i + 1);
        lua_replace(lua, lua_upvalueindex(WALK_DONE));
        lua_rawgeti(lua, lua_upvalueindex(WALK_KEYS), order[i].found_at);
        lua_pushvalue(lua, 1);
        if (lua_rawget(lua, lua_upvalueindex(WALK_TABLE)) != LUA_TNIL)
            return 2;
    }
    return 0;
}

/* In the order of the keys. Lua's own differs from run to run, and so would a script's message. */
int library_pairs(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, WALK_TABLE);
    lua_newtable(lua);
    lua_Integer count = 0;
    for (lua_pushnil(lua); lua_next(lua, WALK_TABLE); lua_rawseti(lua, WALK_KEYS, ++count)) {
        sandbox_charge(lua, 1);
        lua_copy(lua, -2, -1);
    }
    Key *order = lua_newuserdatauv(lua, (size_t)count * sizeof *order, 0);
    for (lua_Integer i = 0; i < count; i++) {
        Key *key = &order[i];
        *key = (Key){.type = lua_rawgeti(lua, WALK_KEYS, i + 1), .found_at = i + 1};
        if (key->type == LUA_TSTRING)
            key->text = lua_tolstring(lua, -1, &key->len);
        else
            key->number = lua_tonumber(lua, -1);
        lua_pop(lua, 1);
    }
    qsort(order, (size_t)count, sizeof *order, compare_keys);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_in_order, WALK_DONE);
    return 1;
}
