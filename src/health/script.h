/* Argo CD's health scripts. Private to this folder. */
#pragma once

#include "health/health.h"

#define SCRIPT_MAX_BYTES (64 * KIB)

/* source is a JSON string. Compiles it, and runs nothing. */
bool script_check(const json_t *source, Err *err);
/* A script may well fail on an object with nothing in it, but it has to end within the caps. */
bool script_ends(const json_t *source, Err *err);
/* The script's own verdict, or HEALTH_UNKNOWN with why it gave none. */
Verdict script_assess(const json_t *source, const json_t *object);
