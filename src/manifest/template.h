/* The placeholders of a ReleaseTemplate: {{ .Cluster.name }}, {{ .Cluster.namespace }},
 * {{ .Cluster.labels.KEY }} and {{ .Cluster.metadata.KEY }}. */
#pragma once

#include "base/json.h"

/* A copy of value in whose strings the placeholders are replaced from a Cluster object. What is put
 * in is not filled again, and stays text unless the placeholder names a conversion. Errors are
 * ERR_INPUT and begin with the path in value. */
json_t *template_fill(const json_t *value, const json_t *cluster, Err *err);
