#include "health/lua/library.h"
#include "health/lua/pattern.h"

#include <ctype.h>
#include <lualib.h>
#include <string.h>

static void search_begin(Search *search, lua_State *lua, int text_index, int pattern_index)
{
    size_t text_len, pattern_len;
    *search = (Search){.lua = lua};
    library_tidy_number(lua, text_index);
    search->text = luaL_checklstring(lua, text_index, &text_len);
    search->pattern = luaL_checklstring(lua, pattern_index, &pattern_len);
    search->text_end = search->text + text_len;
    search->pattern_end = search->pattern + pattern_len;
}

static bool take_anchor(Search *search)
{
    bool anchored = *search->pattern == '^';
    search->pattern += anchored;
    return anchored;
}

/* An empty match right after the previous one does not count. */
static bool search_from(Search *search, const char *start, bool anchored, const char *previous_end)
{
    for (const char *last = anchored ? start : search->text_end; start <= last; start++)
        if (pattern_matches_at(search, start) && search->whole.end != previous_end)
            return true;
    return false;
}

static bool search_plain(Search *search, const char *start)
{
    size_t len = (size_t)(search->pattern_end - search->pattern);
    const char *found = memmem(start, (size_t)(search->text_end - start), search->pattern, len);
    if (found)
        search->whole = (Capture){found, found + len, false};
    return found != NULL;
}

static void push_capture(const Search *search, const Capture *capture)
{
    if (capture->is_position)
        lua_pushinteger(search->lua, capture->start - search->text + 1);
    else
        lua_pushlstring(search->lua, capture->start, (size_t)(capture->end - capture->start));
}

static int push_captures(const Search *search)
{
    luaL_checkstack(search->lua, search->capture_count + 1, NULL);
    for (int i = 0; i < search->capture_count; i++)
        push_capture(search, &search->captures[i]);
    return search->capture_count;
}

static int push_captures_or_whole(const Search *search)
{
    if (search->capture_count)
        return push_captures(search);
    push_capture(search, &search->whole);
    return 1;
}

/* For find and match, whose third argument says where to start. */
static bool search_once(Search *search, lua_State *lua, bool plain)
{
    search_begin(search, lua, 1, 2);
    lua_Integer len = search->text_end - search->text, place = library_integer(lua, 3, 1);
    lua_Integer offset = MAX(place < 0 ? len + place : place - 1, 0);
    if (offset > len)
        return false;
    const char *start = search->text + offset;
    if (plain || strcspn(search->pattern, "^$*+?.()[%-") == lua_rawlen(lua, 2))
        return search_plain(search, start);
    return search_from(search, start, take_anchor(search), NULL);
}

static int push_nil(lua_State *lua)
{
    lua_pushnil(lua);
    return 1;
}

static int string_find(lua_State *lua)
{
    Search search;
    if (!search_once(&search, lua, lua_toboolean(lua, 4)))
        return push_nil(lua);
    lua_pushinteger(lua, search.whole.start - search.text + 1);
    lua_pushinteger(lua, search.whole.end - search.text);
    return 2 + push_captures(&search);
}

static int string_match(lua_State *lua)
{
    Search search;
    return search_once(&search, lua, false) ? push_captures_or_whole(&search) : push_nil(lua);
}

static int next_match(lua_State *lua)
{
    Search search;
    search_begin(&search, lua, lua_upvalueindex(1), lua_upvalueindex(2));
    const char *previous_end = lua_touserdata(lua, lua_upvalueindex(3));
    if (!search_from(&search, previous_end ? previous_end : search.text, false, previous_end))
        return 0;
    lua_pushlightuserdata(lua, (void *)search.whole.end);
    lua_replace(lua, lua_upvalueindex(3));
    return push_captures_or_whole(&search);
}

static int string_gmatch(lua_State *lua)
{
    luaL_checkstring(lua, 1);
    luaL_checkstring(lua, 2);
    lua_settop(lua, 2);
    lua_pushnil(lua);
    lua_pushcclosure(lua, next_match, 3);
    return 1;
}

static void add_template(const Search *search, luaL_Buffer *out)
{
    size_t len;
    const char *template = lua_tolstring(search->lua, 3, &len);
    sandbox_charge(search->lua, len);
    for (size_t i = 0; i < len; i++) {
        bool escaped = template[i] == '%' && i + 1 < len;
        i += escaped;
        if (!escaped || !isdigit((unsigned char)template[i])) {
            luaL_addchar(out, template[i]);
            continue;
        }
        int number = template[i] - '0';
        if (number > MAX(search->capture_count, 1))
            luaL_error(search->lua, "gsub: there is no capture %d", number);
        bool whole = number == 0 || search->capture_count == 0;
        push_capture(search, whole ? &search->whole : &search->captures[number - 1]);
        luaL_addvalue(out);
    }
}

static void add_replacement(const Search *search, luaL_Buffer *out)
{
    lua_State *lua = search->lua;
    if (lua_isstring(lua, 3)) {
        add_template(search, out);
        return;
    }
    if (lua_istable(lua, 3)) {
        push_capture(search, search->capture_count ? search->captures : &search->whole);
        lua_gettable(lua, 3);
    } else {
        lua_pushvalue(lua, 3);
        lua_call(lua, push_captures_or_whole(search), 1);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        push_capture(search, &search->whole);
    }
    if (!lua_isstring(lua, -1))
        luaL_error(lua, "gsub: a %s cannot be a replacement", luaL_typename(lua, -1));
    library_tidy_number(lua, -1);
    luaL_addvalue(out);
}

static int string_gsub(lua_State *lua)
{
    Search search;
    search_begin(&search, lua, 1, 2);
    luaL_argexpected(lua, lua_isstring(lua, 3) || lua_istable(lua, 3) || lua_isfunction(lua, 3), 3,
                     "string, table or function");
    library_tidy_number(lua, 3);
    bool anchored = take_anchor(&search);
    lua_Integer count = 0, most = MIN(library_integer(lua, 4, INT32_MAX), anchored ? 1 : INT32_MAX);
    const char *copied = search.text;
    luaL_Buffer out;
    luaL_buffinit(lua, &out);
    for (; count < most && search_from(&search, copied, anchored, count ? copied : NULL); count++) {
        sandbox_charge(lua, 1);
        luaL_addlstring(&out, copied, (size_t)(search.whole.start - copied));
        add_replacement(&search, &out);
        copied = search.whole.end;
    }
    luaL_addlstring(&out, copied, (size_t)(search.text_end - copied));
    luaL_pushresult(&out);
    lua_pushinteger(lua, count);
    return 2;
}

static void truncate_argument(lua_State *lua, int index)
{
    if (lua_isnumber(lua, index) && !lua_isinteger(lua, index)) {
        lua_pushinteger(lua, library_integer(lua, index, 0));
        lua_replace(lua, index);
    }
}

static int with_whole_positions(lua_State *lua)
{
    library_tidy_number(lua, 1);
    truncate_argument(lua, 2);
    truncate_argument(lua, 3);
    return library_call_wrapped(lua);
}

static int string_rep(lua_State *lua)
{
    size_t len;
    luaL_checklstring(lua, 1, &len);
    lua_Integer count = len ? MAX(library_integer(lua, 2, 0), 0) : 0;
    if (len && (size_t)count > SANDBOX_MAX_STRING / len)
        sandbox_refuse_string(lua);
    lua_settop(lua, 1);
    lua_pushinteger(lua, count);
    return library_call_wrapped(lua);
}

static int string_format(lua_State *lua)
{
    const char *at = luaL_checkstring(lua, 1);
    for (int index = 2; index <= lua_gettop(lua) && (at = strchr(at, '%')); at++) {
        at += 1 + strspn(at + 1, "-+ #.0123456789");
        if (!*at)
            break;
        if (strchr("cdioxX", *at))
            truncate_argument(lua, index);
        else if (*at == 's')
            library_tidy_number(lua, index);
        index += *at != '%';
    }
    return library_call_wrapped(lua);
}

int library_string(lua_State *lua)
{
    static const luaL_Reg replaced[] = {{"find", string_find},     {"gfind", string_gmatch},
                                        {"gmatch", string_gmatch}, {"gsub", string_gsub},
                                        {"match", string_match},   {0}};
    static const luaL_Reg wrapped[] = {{"byte", with_whole_positions},
                                       {"format", string_format},
                                       {"rep", string_rep},
                                       {"sub", with_whole_positions},
                                       {0}};
    luaopen_string(lua);
    library_remove(lua, (const char *const[]){"dump", "pack", "packsize", "unpack", NULL});
    luaL_setfuncs(lua, replaced, 0);
    library_wrap(lua, wrapped);
    return 1;
}
