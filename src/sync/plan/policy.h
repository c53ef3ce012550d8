/* What a Release or a command allows its syncs to do. */
#pragma once

#include "base/json.h"
#include "base/time.h"

typedef enum {
    ROLLBACK_NEVER,
    ROLLBACK_ON_WAVE_FAILURE,    /* a wave, a hook or the sync's time limit */
    ROLLBACK_ON_RELEASE_FAILURE, /* also when what was applied does not become healthy */
} RollbackPolicy;

typedef struct {
    Millis initial; /* 0: only refused writes are tried again */
    Millis max;
    double factor;
} RetryPolicy;

/* Zero is the most cautious. */
typedef struct {
    bool prune, prune_namespaces, prune_crds;
    bool allow_mass_prune;
    bool create_namespace; /* make the inventory's and the default namespace where missing */
    bool take_ownership;   /* even of objects that another Release still renders */
    bool skip_hooks;
    bool removing; /* set by the engine: the whole Release is being deleted */
    bool one_shot; /* a command: begin afresh, and give up when waiting cannot help */

    bool reports_drift; /* and leaves it until a sync begins */
    json_t *ignored;    /* rules that have passed ignore_rules_check; or NULL */

    bool health;            /* assess health; without it a health gate is refused */
    bool skip_final_health; /* only the gates between waves will ask about health */
    bool no_built_in_rules;
    json_t *health_rules;   /* an array, of which the first that fits wins; or NULL */
    Millis health_deadline; /* 0 for none */

    /* The texts are borrowed for the step. */
    const char *request, *requested_by; /* that it would begin for */
    const char *override;               /* why the host lets it begin outside a window */
    const char *approved_by;
    bool paused;    /* so its limits do not run */
    Millis timeout; /* 0 for none */
    RollbackPolicy rollback;
    RetryPolicy retry;
    size_t keep_history; /* 0 for the default */
} SyncPolicy;
