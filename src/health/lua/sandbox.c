/* A cap does not raise a Lua error: it jumps out of Lua altogether, past any pcall, and the state
 * is freed block by block without being entered again. */
#include "health/lua/sandbox.h"

#include "base/time.h"

#include <setjmp.h>
#include <stdalign.h>
#include <sys/queue.h>
#include <time.h>

enum { STEPS_PER_HOOK = 16, SOURCE_PIECE = 256, STRING_HEADER = 64 };

typedef struct Block {
    LIST_ENTRY(Block) link;
    alignas(max_align_t) char bytes[];
} Block;

typedef struct {
    LIST_HEAD(, Block) blocks;
    size_t steps, memory;
    Millis cpu_start, last_tick;
    jmp_buf exit;
    Err *err;
} Sandbox;

static Sandbox *sandbox_of(lua_State *lua)
{
    void *sandbox;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

_Noreturn static void stop(Sandbox *sandbox, const char *deed, size_t cap, const char *unit)
{
    err_input(sandbox->err, "the script %s over %zu %s", deed, cap, unit);
    longjmp(sandbox->exit, 1);
}

static Millis read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

/* One instruction can compare megabytes, so steps alone do not bound time. Processor time does not
 * depend on the machine's load, but costs a system call: it is read once per coarse tick. */
static bool is_out_of_time(Sandbox *sandbox)
{
    Millis tick = read_clock(CLOCK_MONOTONIC_COARSE);
    if (tick == sandbox->last_tick)
        return false;
    sandbox->last_tick = tick;
    return read_clock(CLOCK_THREAD_CPUTIME_ID) - sandbox->cpu_start > SANDBOX_MAX_CPU_MILLIS;
}

void sandbox_charge(lua_State *lua, size_t steps)
{
    Sandbox *sandbox = sandbox_of(lua);
    if (steps > SANDBOX_MAX_STEPS - sandbox->steps)
        stop(sandbox, "took", SANDBOX_MAX_STEPS, "steps");
    sandbox->steps += steps;
    if (is_out_of_time(sandbox))
        stop(sandbox, "ran for", SANDBOX_MAX_CPU_MILLIS, "ms");
}

_Noreturn static void stop_for_string(Sandbox *sandbox)
{
    stop(sandbox, "made a string of", SANDBOX_MAX_STRING / MIB, "MiB");
}

void sandbox_refuse_string(lua_State *lua)
{
    stop_for_string(sandbox_of(lua));
}

static void on_progress(lua_State *lua, lua_Debug *event)
{
    lua_Debug frame;
    bool is_call = event->event != LUA_HOOKCOUNT;
    if (is_call && lua_getstack(lua, SANDBOX_MAX_CALL_DEPTH, &frame))
        stop(sandbox_of(lua), "nested", SANDBOX_MAX_CALL_DEPTH, "calls");
    sandbox_charge(lua, is_call ? 1 : STEPS_PER_HOOK);
}

static void *allocate(void *context, void *old, size_t old_size_or_type, size_t size)
{
    Sandbox *sandbox = context;
    size_t others = sandbox->memory - (old ? old_size_or_type : 0);
    if (!old && old_size_or_type == LUA_TSTRING && size > SANDBOX_MAX_STRING + STRING_HEADER)
        stop_for_string(sandbox);
    if (size > SANDBOX_MAX_MEMORY - others)
        stop(sandbox, "used", SANDBOX_MAX_MEMORY / MIB, "MiB");
    sandbox->memory = others + size;
    Block *block = old ? (Block *)old - 1 : NULL;
    if (block)
        LIST_REMOVE(block, link);
    if (size == 0) {
        free(block);
        return NULL;
    }
    block = xreallocarray(block, sizeof *block + size, 1);
    LIST_INSERT_HEAD(&sandbox->blocks, block, link);
    return block->bytes;
}

typedef struct {
    const char *at;
    size_t left;
} Source;

/* In small pieces, because some text takes the compiler quadratic time. */
static const char *read_source(lua_State *lua, void *context, size_t *len)
{
    Source *source = context;
    sandbox_charge(lua, 0);
    *len = MIN(source->left, (size_t)SOURCE_PIECE);
    source->left -= *len;
    source->at += *len;
    return source->at - *len;
}

void sandbox_compile(lua_State *lua, const char *source, size_t len)
{
    if (lua_load(lua, read_source, &(Source){source, len}, "=script", "t") != LUA_OK)
        lua_error(lua);
}

static bool call_in_new_state(Sandbox *sandbox, lua_CFunction body, void *context)
{
    lua_State *lua = lua_newstate(allocate, sandbox);
    /* Finalizers and chains of weak tables would take time that no hook sees. */
    lua_gc(lua, LUA_GCSTOP);
    lua_sethook(lua, on_progress, LUA_MASKCALL | LUA_MASKCOUNT, STEPS_PER_HOOK);
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, context);
    if (lua_pcall(lua, 1, 0, 0) == LUA_OK)
        return true;
    if (lua_type(lua, -1) == LUA_TSTRING)
        return err_input(sandbox->err, "%s", lua_tostring(lua, -1));
    return err_input(sandbox->err, "the script raised a %s as an error", luaL_typename(lua, -1));
}

static SandboxOutcome call_until_capped(Sandbox *sandbox, lua_CFunction body, void *context)
{
    if (setjmp(sandbox->exit))
        return SANDBOX_CAPPED;
    return call_in_new_state(sandbox, body, context) ? SANDBOX_RETURNED : SANDBOX_RAISED;
}

SandboxOutcome sandbox_run(lua_CFunction body, void *context, Err *err)
{
    Sandbox sandbox = {.cpu_start = read_clock(CLOCK_THREAD_CPUTIME_ID), .err = err};
    SandboxOutcome outcome = call_until_capped(&sandbox, body, context);
    for (Block *block = LIST_FIRST(&sandbox.blocks), *next; block; block = next) {
        next = LIST_NEXT(block, link);
        free(block);
    }
    return outcome;
}
