/* The gauges of requests, CycleNodeStatuses and NodeGroups, under Cyclops's names. */
#pragma once

/* For a Collector whose context is a CycleHost. With NULL, it only clears them. */
void cycling_metrics_collect(void *context);
