/* What this process takes of the machine. */
#pragma once

/* Raises the soft limit, which is usually 1,024, as far towards that as the hard one lets it. */
void usage_allow_descriptors(unsigned count);
/* A Collector's function, which needs no context. The names are those of Prometheus's clients. */
void usage_collect(void *unused);
