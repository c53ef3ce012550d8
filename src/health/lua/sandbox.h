/* A Lua state with caps, for one run of one script. Private to this folder.
 * Lua raises errors by longjmp, so code that it calls must hold nothing that needs cleanup. */
#pragma once

#include "base/err.h"

#include <lauxlib.h>
#include <lua.h>

enum {
    SANDBOX_MAX_STEPS = 2000000,
    SANDBOX_MAX_CALL_DEPTH = 100, /* below Lua's own limit on C calls, which pcall could catch */
    SANDBOX_MAX_CPU_MILLIS = 250,
};
#define SANDBOX_MAX_MEMORY (32 * MIB)
#define SANDBOX_MAX_STRING (2 * MIB)

typedef enum { SANDBOX_RETURNED, SANDBOX_RAISED, SANDBOX_CAPPED } SandboxOutcome;

/* Calls body in a new, empty state, with context as its one argument. */
SandboxOutcome sandbox_run(lua_CFunction body, void *context, Err *err);
/* Counts work that is done in C. Does not return if that passes a cap. */
void sandbox_charge(lua_State *lua, size_t steps);
/* Pushes source, which must be text, as a function. */
void sandbox_compile(lua_State *lua, const char *source, size_t len);
/* Passes the cap on one string, for callers that can tell before they build it. */
_Noreturn void sandbox_refuse_string(lua_State *lua);
