/* A fleet's share of each version over time, found by following clients of evenly spread wariness.
 */
#pragma once

#include "graph/model/hop.h"

/* Samples are evenly spaced, and every FORECAST_STRIDE-th is a round time. */
enum {
    FORECAST_STRIDE = 16,
    FORECAST_TICKS = 12,
    FORECAST_SAMPLES = FORECAST_TICKS * FORECAST_STRIDE + 1
};

typedef struct {
    const size_t *from; /* the nodes at which equal parts of the fleet begin */
    size_t from_count;
    size_t clients;     /* for each of them */
    GraphClient client; /* but for its wariness */
    Epoch start;
    int64_t span, hop_time;
} ForecastPlan;

typedef struct {
    const char *version;
    double values[FORECAST_SAMPLES];
} ForecastSeries;

/* Borrows from its graph. */
typedef struct {
    Epoch times[FORECAST_SAMPLES];
    ForecastSeries *shares; /* of the versions that are ever run, oldest first */
    size_t share_count;
    ForecastSeries *levels; /* of the releases that are ever held back; LEVEL_PAUSED if paused */
    size_t level_count;
} Forecast;

/* The start of the earliest rollout that has not settled by now, else of the latest, else now. */
Epoch forecast_start(const Graph *graph, Epoch now);
/* A round span that covers all that is due after start. */
int64_t forecast_span(const Graph *graph, Epoch start);

/* A pause without an end is taken to begin at its since, so that what went before it shows. */
void forecast_run(const Graph *graph, const ForecastPlan *plan, Forecast *out);
void forecast_free(Forecast *forecast);
#define AUTO_FORECAST CLEANUP(forecast_free)
