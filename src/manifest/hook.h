/* Hooks: objects that run at a point of a sync. They come from a Release's lifecycle, or from
 * Helm's and Argo CD's annotations. */
#pragma once

#include "base/json.h"
#include "base/str.h"
#include "base/time.h"

typedef enum {
    HOOK_PRE_SYNC,
    HOOK_SYNC, /* Argo CD's: among the waves */
    HOOK_POST_SYNC,
    HOOK_SYNC_FAILED,
    HOOK_PRE_DELETE,
    HOOK_POST_DELETE,
    HOOK_POINTS,
} HookPoint;

/* "preSync", ... */
const char *hook_point_name(HookPoint point);

/* Bits. */
typedef enum { ON_INSTALL = 1, ON_UPGRADE = 2, ON_ROLLBACK = 4 } Occasion;

typedef struct {
    uint8_t occasions[HOOK_POINTS]; /* on which it runs at each point */
    int32_t weight;                 /* lower first; Argo CD's wave */
    Millis timeout;                 /* or NEVER */
    bool may_fail;                  /* the sync goes on */
    bool needs_health;              /* it waits for what came before it to be healthy */
    bool delete_before, delete_on_success, delete_on_failure;
} HookRule;

/* For an object of which object_hook says HOOK_LIFECYCLE. Errors name the annotation. */
bool hook_from_annotations(const json_t *object, HookRule *out, Err *err);
/* Adds a line for each of its annotations' faults that are no error. */
void hook_warnings(const json_t *object, StrList *out);
/* Works on live objects and on metadata alone. */
bool hook_is_helms(const json_t *object);

/* Takes over object, a Job or Pod. position is "lifecycle.preSync[0]". */
typedef bool LifecycleFn(void *context, json_t *object, const HookRule *rule, const char *position,
                         Err *err);
/* Calls each for every hook of a Release's lifecycle, which may be NULL. */
bool lifecycle_each(const json_t *lifecycle, const char *release_name, LifecycleFn *each,
                    void *context, Err *err);
