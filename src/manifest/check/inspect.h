/* All that a sync checks in one object before it asks a cluster. */
#pragma once

#include "base/str.h"
#include "manifest/hook.h"
#include "manifest/object.h"

typedef struct {
    WaveRule wave;
    int32_t floor;
    HookKind hook;
    HookRule hook_rule; /* for HOOK_LIFECYCLE */
} ObjectRules;

/* Normalizes object and reads its annotations. err gets the first fault, as ERR_INPUT; faults gets
 * one for each part that has any, and warnings a line for each annotation or label that will not do
 * what it says. Both may be NULL. */
bool object_inspect(json_t *object, ObjectRules *out, StrList *faults, StrList *warnings, Err *err);
/* The same for a render that was accepted once. It refuses only what cannot be deployed, and not an
 * annotation that is misspelt. */
bool object_inspect_stored(json_t *object, ObjectRules *out, Err *err);
