/* Hooks: objects that run at a point of a sync. They come from a Release's lifecycle, or from
 * Helm's and Argo CD's annotations. */
#pragma once

#include "base/json.h"
#include "base/str.h"
#include "base/time.h"
#include "manifest/object.h"

/* On each hook that was started: the token of its run. */
#define ANNOTATION_HOOK_RUN ANNOTATION_PREFIX "hook-run"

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

/* A copy of a Release's lifecycle (NULL gives NULL) that holds the outcome of each hook's `if`, and
 * is stored with the render. One that failed makes lifecycle_each fail. */
json_t *lifecycle_decide(const json_t *lifecycle, const json_t *cluster, const json_t *release);
/* Adds a line for each hook that is skipped because its `if` read what is not there. */
void lifecycle_warnings(const json_t *decided, StrList *out);
/* Whether a hook may run; one that is not decided yet may. Errors begin with "if: ". */
bool lifecycle_hook_is_wanted(const json_t *hook, bool *wanted, Err *err);

/* Takes over object, a Job or Pod. position is "lifecycle.preSync[0]". */
typedef bool LifecycleFn(void *context, json_t *object, const HookRule *rule, const char *position,
                         Err *err);
/* Calls each for every hook of a Release's lifecycle, which may be NULL. */
bool lifecycle_each(const json_t *lifecycle, const char *release_name, LifecycleFn *each,
                    void *context, Err *err);
