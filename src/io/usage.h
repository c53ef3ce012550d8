/* What this process takes of the machine, under the names that Prometheus's clients use. */
#pragma once

/* A Collector's function, which needs no context. */
void usage_collect(void *unused);
