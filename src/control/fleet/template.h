/* One Release of a Fleet, from objects alone. */
#pragma once

#include "base/json.h"

typedef struct {
    const json_t *fleet, *template, *cluster;
    const json_t *item; /* from generate_items, or NULL */
    /* Another template of the Fleet's namespace, or NULL. */
    const json_t *(*template_named)(const void *context, const json_t *fleet, const char *name);
    const void *context;
    const char *key; /* optional: the one that it was planned under */
} ReleaseParts;

/* Or NULL with the cause. It has no namespace. */
json_t *fleet_release_of(const ReleaseParts *parts, Err *err);
