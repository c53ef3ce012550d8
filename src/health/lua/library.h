/* What a health script can call: the part of Lua 5.1's library that does no I/O, with every loop
 * charged to the sandbox. Private to this folder. */
#pragma once

#include "health/lua/sandbox.h"

/* Fills the globals of a new state. */
void library_open(lua_State *lua);

/* Each pushes one library. */
int library_table(lua_State *lua);
int library_string(lua_State *lua);
int library_os(lua_State *lua);

int library_pairs(lua_State *lua);
int library_unpack(lua_State *lua);

/* Lua 5.1 has one kind of number, and prints a whole one without ".0". */
void library_push_number(lua_State *lua, lua_Number number);
/* Turns a whole float at index into an integer, and leaves anything else. */
void library_tidy_number(lua_State *lua, int index);
/* An integer argument; as in Lua 5.1, a fraction is cut off. */
lua_Integer library_integer(lua_State *lua, int index, lua_Integer fallback);

/* Replaces functions of the table on top of the stack by wrappers, which end in
 * `return library_call_wrapped(lua)`. */
void library_wrap(lua_State *lua, const luaL_Reg *wrappers);
int library_call_wrapped(lua_State *lua);
/* Removes names, which end in NULL, from the table on top of the stack. */
void library_remove(lua_State *lua, const char *const *names);
