/* os.time, os.date and os.difftime, always in UTC. */
#include "health/lua/library.h"

#include <string.h>
#include <time.h>

static int read_field(lua_State *lua, const char *name, int fallback)
{
    lua_getfield(lua, 1, name);
    if (lua_isnil(lua, -1) ? fallback < 0 : !lua_isnumber(lua, -1))
        return luaL_error(lua, "os.time: %s is not a number", name);
    lua_Integer value = library_integer(lua, -1, fallback);
    lua_pop(lua, 1);
    return (int)MAX(MIN(value, INT32_MAX), INT32_MIN / 2);
}

static int os_time(lua_State *lua)
{
    if (lua_isnoneornil(lua, 1)) {
        lua_pushinteger(lua, time(NULL));
        return 1;
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    struct tm date = {0};
    date.tm_year = read_field(lua, "year", -1) - 1900;
    date.tm_mon = read_field(lua, "month", -1) - 1;
    date.tm_mday = read_field(lua, "day", -1);
    date.tm_hour = read_field(lua, "hour", 12);
    date.tm_min = read_field(lua, "min", 0);
    date.tm_sec = read_field(lua, "sec", 0);
    lua_pushinteger(lua, timegm(&date));
    return 1;
}

static void push_date_table(lua_State *lua, const struct tm *date)
{
    const struct {
        const char *name;
        lua_Integer value;
    } fields[] = {
        {"year", date->tm_year + 1900LL}, {"month", date->tm_mon + 1}, {"day", date->tm_mday},
        {"hour", date->tm_hour},          {"min", date->tm_min},       {"sec", date->tm_sec},
        {"wday", date->tm_wday + 1},      {"yday", date->tm_yday + 1}};
    lua_newtable(lua);
    for (size_t i = 0; i < COUNT(fields); i++) {
        lua_pushinteger(lua, fields[i].value);
        lua_setfield(lua, -2, fields[i].name);
    }
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "isdst");
}

static void add_date_part(luaL_Buffer *out, char letter, const struct tm *date)
{
    char text[64];
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    size_t len = strftime(text, sizeof text, (char[]){'%', letter, '\0'}, date);
#pragma GCC diagnostic pop
    luaL_addlstring(out, text, len);
}

static int os_date(lua_State *lua)
{
    const char *format = luaL_optstring(lua, 1, "%c");
    time_t instant = library_integer(lua, 2, time(NULL));
    struct tm date;
    luaL_argcheck(lua, gmtime_r(&instant, &date), 2, "out of range");
    date.tm_zone = "UTC";
    format += *format == '!';
    if (strncmp(format, "*t", 2) == 0) {
        push_date_table(lua, &date);
        return 1;
    }
    luaL_Buffer out;
    luaL_buffinit(lua, &out);
    for (; *format; format++) {
        sandbox_charge(lua, 1);
        if (*format == '%' && format[1] && strchr("aAbBcdDeFHIjmMpPRSTuwxXyYzZ%", format[1]))
            add_date_part(&out, *++format, &date);
        else
            luaL_addchar(&out, *format);
    }
    luaL_pushresult(&out);
    return 1;
}

static int os_difftime(lua_State *lua)
{
    library_push_number(lua, luaL_checknumber(lua, 1) - luaL_optnumber(lua, 2, 0));
    return 1;
}

int library_os(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"date", os_date}, {"difftime", os_difftime}, {"time", os_time}, {0}};
    lua_newtable(lua);
    luaL_setfuncs(lua, functions, 0);
    return 1;
}
