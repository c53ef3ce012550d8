/* Which kinds have no namespace, for when there is no cluster to ask. */
#pragma once

#include <stdbool.h>

/* Knows Kubernetes' kinds and convoy's; false for any other. */
bool kind_is_cluster_scoped(const char *group, const char *kind);
