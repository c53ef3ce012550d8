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

/* Normalizes object and reads its annotations. err gets the first fault, as ERR_INPUT; and faults,
 * which may be NULL, gets one for each part that has any. */
bool object_inspect(json_t *object, ObjectRules *out, StrList *faults, Err *err);
