/* Lua's patterns. Its own matcher cannot be interrupted, and can take exponential time; this one
 * charges the sandbox as it goes. Private to this folder. */
#pragma once

#include "health/lua/sandbox.h"

enum { PATTERN_MAX_CAPTURES = 32 };

typedef struct {
    const char *start, *end;
    bool is_position;
} Capture;

typedef struct {
    lua_State *lua;
    const char *text, *text_end, *pattern, *pattern_end;
    /* The outcome of the last search. */
    Capture whole, captures[PATTERN_MAX_CAPTURES];
    int capture_count;
} Search;

/* Whether the pattern, in which ^ is no anchor, matches exactly at start. A malformed pattern
 * raises an error. */
bool pattern_matches_at(Search *search, const char *start);
