/* What convoy needs to know about one object, and the form in which it is applied. */
#pragma once

#include "base/json.h"
#include "gate/gate.h"

#define ANNOTATION_PREFIX "convoy.kumodo.io/"
#define ANNOTATION_WAVE ANNOTATION_PREFIX "sync-wave"
#define ANNOTATION_STRATEGY ANNOTATION_PREFIX "sync-strategy"
#define ANNOTATION_TIMEOUT ANNOTATION_PREFIX "sync-timeout"
#define ANNOTATION_REPLACE ANNOTATION_PREFIX "replace"

/* The order inside a wave. */
typedef enum {
    PHASE_FOUNDATION, /* Namespaces, CRDs */
    PHASE_SUPPORT,    /* what workloads need: accounts, roles, config, quotas, storage, Services */
    PHASE_BINDING,    /* what needs the former to exist: role bindings, account token Secrets */
    PHASE_WORKLOAD,   /* workloads, custom resources and all the rest */
    PHASE_INTERCEPT,  /* admission webhooks and policy bindings, APIServices */
    PHASE_COUNT,
} Phase;

typedef enum {
    HOOK_NONE,
    HOOK_SKIP,      /* never applied: Helm's tests, Argo CD's Skip */
    HOOK_LIFECYCLE, /* any other Helm or Argo CD hook */
} HookKind;

typedef enum {
    KEEP_NO,
    KEEP_ON_DELETE, /* it may be pruned, but outlives its Release */
    KEEP_QUIETLY,   /* it is never deleted, and may leave the render */
    KEEP_PROTECTED, /* prune: never; to leave the render fails the sync */
} KeepRule;

/* "apps/v1" gives "apps", "v1" gives "". The caller frees it. */
char *api_version_group(const char *api_version);
const char *api_version_version(const char *api_version);
bool object_is(const json_t *object, const char *group, const char *kind);
/* Whether its group is one of Kubernetes' own. */
bool object_is_built_in(const json_t *object);
bool group_is_built_in(const char *group);

HookKind object_hook(const json_t *object);
/* Works on live objects and on metadata alone. A value that is not understood protects. */
KeepRule object_keep(const json_t *object);
Phase object_phase(const json_t *object);
/* From convoy's annotations, else Argo CD's. An invalid value is an error naming the key. */
bool object_wave(const json_t *object, WaveRule *out, Err *err);
/* Whether it may be deleted and made again when an immutable field changes. */
bool object_may_replace(const json_t *object);
