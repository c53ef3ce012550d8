/* The placeholders of a ReleaseTemplate: {{ .Cluster.name }}, {{ .Cluster.namespace }},
 * {{ .Cluster.labels.KEY }} and {{ .Cluster.metadata.KEY }}. */
#pragma once

#include "base/json.h"

/* A copy of value in whose strings the placeholders are replaced from a Cluster object. What is put
 * in is not filled again, and stays text unless the placeholder names a conversion. Errors are
 * ERR_INPUT and begin with the path in value. */
json_t *template_fill(const json_t *value, const json_t *cluster, Err *err);
/* The same with {{ .Item.KEY }}, which is left as it is if item is NULL. */
json_t *template_fill_item(const json_t *value, const json_t *cluster, const json_t *item,
                           Err *err);
/* What {{ .Item.PATH }} gives: a string's text, or any other value as JSON. NULL if there is none.
 * The caller frees it. */
char *template_item_text(const json_t *item, const char *path);
