/* The controller's gauges, which are counted at each scrape. */
#pragma once

/* A Collector's function, whose context is the Controller. */
void gauges_collect(void *context);
