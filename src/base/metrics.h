/* The process's metrics, in Prometheus's text format. A Metric is a static of the file that feeds
 * it, and is shown once it has a series. */
#pragma once

#include "base/buf.h"
#include "base/map.h"

typedef enum { METRIC_COUNTER, METRIC_GAUGE, METRIC_HISTOGRAM } MetricType;

enum { MOST_LABELS = 12, MOST_BOUNDS = 16 };

typedef struct Metric {
    const char *name, *help;
    MetricType type;
    const char *labels[MOST_LABELS];
    double bounds[MOST_BOUNDS]; /* of a histogram's buckets, for as long as they rise */
    Map series;                 /* by the text between the braces */
    struct Metric *next;
    bool registered;
} Metric;

typedef struct {
    double value; /* of a histogram: the sum */
    const Metric *metric;
    uint64_t buckets[]; /* of a histogram only */
} Series;

/* One value for each label. The series lasts until metric_clear, so a hot path may keep it. */
Series *metric_series(Metric *metric, const char *const *values) NEVER_NULL;
#define SERIES(metric, ...) metric_series(&(metric), (const char *[MOST_LABELS]){__VA_ARGS__})
void series_observe(Series *series, double value);
void metric_clear(Metric *metric);

/* For gauges that are cheaper to count at a scrape than to keep up. collect must not wait. */
typedef struct Collector {
    void (*collect)(void *context);
    void *context;
    struct Collector *next;
} Collector;

/* The caller owns it, and removes it before it goes. */
void metrics_add_collector(Collector *collector);
void metrics_remove_collector(Collector *collector);

#define METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"
void metrics_write(Buf *out);
