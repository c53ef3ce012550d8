#include "base/metrics.h"
#include "unit.h"

static void assert_written(const char *want)
{
    AUTO_BUF Buf text = {0};
    metrics_write(&text);
    assert_string_equal(buf_text(&text), want);
}

static void label_values_stay_text(void **state)
{
    (void)state;
    static Metric seen = {"seen_total", "Seen.", METRIC_COUNTER, .labels = {"who", "where"}};
    SERIES(seen, "a\"} 1\nb\\", NULL)->value += 2;
    SERIES(seen, "a\"} 1\nb\\", "")->value++;
    assert_written("# HELP seen_total Seen.\n# TYPE seen_total counter\n"
                   "seen_total{who=\"a\\\"} 1\\nb\\\\\",where=\"\"} 3\n");
    metric_clear(&seen);
    assert_written("");
}

static void buckets_are_cumulative_and_hold_their_bound(void **state)
{
    (void)state;
    static Metric took = {"took", "Took.", METRIC_HISTOGRAM, .bounds = {0, 0.5}};
    series_observe(SERIES(took, NULL), 0);
    series_observe(SERIES(took, NULL), 0.5);
    series_observe(SERIES(took, NULL), 7);
    assert_written("# HELP took Took.\n# TYPE took histogram\n"
                   "took_bucket{le=\"0\"} 1\ntook_bucket{le=\"0.5\"} 2\n"
                   "took_bucket{le=\"+Inf\"} 3\ntook_sum 7.5\ntook_count 3\n");
    metric_clear(&took);
}

static void count_one_more(void *metric)
{
    metric_series(metric, NULL)->value++;
}

static void a_collector_runs_at_each_scrape_until_removed(void **state)
{
    (void)state;
    static Metric scrapes = {"scrapes", "Scrapes.", .type = METRIC_GAUGE};
    Collector collector = {count_one_more, .context = &scrapes};
    metrics_add_collector(&collector);
    assert_written("# HELP scrapes Scrapes.\n# TYPE scrapes gauge\nscrapes 1\n");
    metrics_remove_collector(&collector);
    assert_written("# HELP scrapes Scrapes.\n# TYPE scrapes gauge\nscrapes 1\n");
    metric_clear(&scrapes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(label_values_stay_text),
        cmocka_unit_test(buckets_are_cumulative_and_hold_their_bound),
        cmocka_unit_test(a_collector_runs_at_each_scrape_until_removed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
