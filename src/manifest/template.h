/* The placeholders of a ReleaseTemplate: {{ .Cluster.name }}, {{ .Cluster.namespace }},
 * {{ .Cluster.labels.KEY }} and {{ .Cluster.metadata.KEY }}. */
#pragma once

#include "base/json.h"

/* A copy of value in whose strings the placeholders are replaced from a Cluster object. What is put
 * in stays text and is not read again. Errors are ERR_INPUT and begin with the path in value. */
json_t *template_fill(const json_t *value, const json_t *cluster, Err *err);
