#include "base/metrics.h"

#include <stdio.h>

static Metric *metrics;
static Collector *collectors;

static size_t bound_count(const Metric *metric)
{
    size_t count = 1;
    while (count < MOST_BOUNDS && metric->bounds[count] > metric->bounds[count - 1])
        count++;
    return count;
}

static void add_label(Buf *out, const char *name, const char *value)
{
    AUTO_FREE char *text = str_printable_copy(str_or(value, ""));
    buf_addf(out, "%s%s=\"", out->len ? "," : "", name);
    for (const char *at = text; *at; at++) {
        if (strchr("\\\"\n", *at))
            buf_adds(out, "\\");
        buf_add(out, *at == '\n' ? "n" : at, 1);
    }
    buf_adds(out, "\"");
}

static void enlist(Metric *metric)
{
    Metric **slot = &metrics;
    while (*slot && strcmp((*slot)->name, metric->name) < 0)
        slot = &(*slot)->next;
    metric->next = *slot;
    metric->registered = true;
    *slot = metric;
}

Series *metric_series(Metric *metric, const char *const *values)
{
    AUTO_BUF Buf labels = {0};
    for (size_t i = 0; i < MOST_LABELS && metric->labels[i]; i++)
        add_label(&labels, metric->labels[i], values[i]);
    Series *series = map_get(&metric->series, buf_text(&labels));
    if (series)
        return series;
    if (!metric->registered)
        enlist(metric);
    size_t buckets = metric->type == METRIC_HISTOGRAM ? bound_count(metric) + 1 : 0;
    series = xcalloc(1, sizeof *series + buckets * sizeof *series->buckets);
    series->metric = metric;
    map_put(&metric->series, buf_text(&labels), series);
    return series;
}

void series_observe(Series *series, double value)
{
    size_t bucket = 0, count = bound_count(series->metric);
    while (bucket < count && value > series->metric->bounds[bucket])
        bucket++;
    series->buckets[bucket]++;
    series->value += value;
}

void metric_clear(Metric *metric)
{
    MAP_FREE_VALUES(&metric->series, free);
}

void metrics_add_collector(Collector *collector)
{
    collector->next = collectors;
    collectors = collector;
}

void metrics_remove_collector(Collector *collector)
{
    Collector **slot = &collectors;
    while (*slot && *slot != collector)
        slot = &(*slot)->next;
    if (*slot)
        *slot = collector->next;
}

static void write_sample(Buf *out, const Metric *metric, const char *suffix, const char *labels,
                         double value)
{
    buf_addf(out, "%s%s%s%s%s %.15g\n", metric->name, suffix, *labels ? "{" : "", labels,
             *labels ? "}" : "", value);
}

static void write_histogram(Buf *out, const char *labels, const Series *series)
{
    const Metric *metric = series->metric;
    size_t count = bound_count(metric);
    uint64_t total = 0;
    for (size_t i = 0; i <= count; i++) {
        char bound[32] = "+Inf";
        if (i < count)
            snprintf(bound, sizeof bound, "%.15g", metric->bounds[i]);
        AUTO_BUF Buf bucket = {0};
        buf_adds(&bucket, labels);
        add_label(&bucket, "le", bound);
        total += series->buckets[i];
        write_sample(out, metric, "_bucket", buf_text(&bucket), (double)total);
    }
    write_sample(out, metric, "_sum", labels, series->value);
    write_sample(out, metric, "_count", labels, (double)total);
}

static void write_metric(Buf *out, const Metric *metric)
{
    static const char *const types[] = {"counter", "gauge", "histogram"};
    buf_addf(out, "# HELP %s %s\n# TYPE %s %s\n", metric->name, metric->help, metric->name,
             types[metric->type]);
    AUTO_STRLIST StrList labels = map_keys(&metric->series);
    for (size_t i = 0; i < labels.count; i++) {
        const Series *series = map_get(&metric->series, labels.items[i]);
        if (metric->type == METRIC_HISTOGRAM)
            write_histogram(out, labels.items[i], series);
        else
            write_sample(out, metric, "", labels.items[i], series->value);
    }
}

void metrics_write(Buf *out)
{
    for (Collector *collector = collectors; collector; collector = collector->next)
        collector->collect(collector->context);
    for (const Metric *metric = metrics; metric; metric = metric->next)
        if (metric->series.count)
            write_metric(out, metric);
}
