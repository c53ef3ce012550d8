/* The ConfigMaps and Secrets that a Release's content refers to. */
#pragma once

#include "base/json.h"

/* Those beside the Release. */
typedef struct {
    /* kind is "ConfigMap" or "Secret". *out stays NULL if there is none. */
    bool (*get)(void *context, const char *kind, const char *name, json_t **out, Err *err);
    void *context;
} Holders;

/* Its keys with their decoded values, which may be any bytes. Empty if it is optional and missing.
 */
json_t *holder_read(const Holders *holders, const char *kind, const char *name, bool optional,
                    Err *err);
