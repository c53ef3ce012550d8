/* The values of krane's annotations. Errors are ERR_INPUT and name the annotation. */
#pragma once

#include "base/time.h"
#include "manifest/annotation.h"

/* For MARK_TIMEOUT or MARK_INSTANCE_TIMEOUT; *out is 0 without one. */
bool krane_timeout(const json_t *object, Mark mark, Millis *out, Err *err);

typedef struct {
    enum {
        ROLLOUT_UNSET,
        ROLLOUT_FULL,
        ROLLOUT_NONE,
        ROLLOUT_MAX_UNAVAILABLE,
        ROLLOUT_PERCENT
    } kind;
    int percent;
} RequiredRollout;

/* *out is ROLLOUT_UNSET after an error. */
bool krane_required_rollout(const json_t *object, RequiredRollout *out, Err *err);

/* A CRD's {success_conditions, failure_conditions}; *out stays NULL without the annotation. */
bool krane_rollout_conditions(const json_t *crd, json_t **out, Err *err);

/* All of the above, for a manifest. */
bool krane_check(const json_t *object, Err *err);
