/* ${NAME} and its string functions, as Flux has them. That is not quite as a shell has them. */
#pragma once

#include "base/json.h"

#define ENVSUBST_MAX_BYTES (64 * MIB)
enum { ENVSUBST_MAX_DEPTH = 32 };

typedef struct {
    const json_t *values; /* a mapping of strings */
    bool allow_unset;
    /* Optional. Hears what a function has made of a variable's value. */
    void (*derived)(void *context, const char *name, const char *result);
    void *context;
} Envsubst;

/* Appends the result. Errors are ERR_INPUT, and quote nothing but the name of a variable. */
bool envsubst(const Envsubst *settings, const char *text, Buf *out, Err *err);
bool envsubst_is_name(const char *name);
