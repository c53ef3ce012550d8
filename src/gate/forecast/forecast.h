/* Runs the gates of Releases forward in time, supposing that every sync goes as its history says.
 * No I/O and no clock. */
#pragma once

#include "gate/release/decide.h"

typedef enum {
    OUTLOOK_SETTLED,   /* it has nothing to sync */
    OUTLOOK_COMING,    /* a sync, or its deletion, has yet to begin */
    OUTLOOK_UNDER_WAY, /* one has begun */
    OUTLOOK_FAILED,
} Outlook;

/* What nobody can know, and a forecast takes to come at once. */
typedef enum { ASSUMES_APPROVAL = 1 << 0, ASSUMES_QUERY = 1 << 1 } Assumption;

/* The rollout of one template of a Fleet. */
typedef struct {
    const char *fleet;
    Stage *stages; /* the forecast does the counting */
    size_t stage_count, max_failures;
    bool has_query;
} ForecastLineup;

typedef struct ForecastRelease {
    const char *key;
    Outlook outlook;
    /* All but the move and the facts about other Releases. */
    ReleaseFacts facts;
    bool assessed;
    bool is_refused; /* a guard or the dry run will stop it when its turn comes */
    bool is_skipped; /* by its Fleet */
    Millis to_applied, to_ready;
    Millis not_before;

    const struct ForecastRelease *maker; /* whose sync gives it its new spec, or NULL */
    const struct ForecastRelease **dependencies;
    size_t dependency_count;
    const char *missing_dependency;
    const ForecastLineup *lineup; /* or NULL */
    size_t stage;

    /* Given as far as they are past, and otherwise found. NEVER if it does not come to that. */
    Millis starts_at, applied_at, ready_at;
    Gate held; /* the last that holds it; without a message if that one opens */
    unsigned assumes;
} ForecastRelease;

void forecast_releases(ForecastRelease *releases, size_t count, Millis now);
