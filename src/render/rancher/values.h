/* A bundle's Helm values for one cluster. */
#pragma once

#include "base/json.h"
#include "base/str.h"
#include "source/files/tree.h"

/* From options.valuesLayers and helm.templateValues, with the cluster's facts filled in. */
json_t *fleet_values(const Node *folder, const json_t *options, const json_t *cluster, Err *err);

/* template.c: no I/O. Rewrites a Go template with ${ } as one for helm, in which a missing key is
 * an error too. */
bool fleet_template_convert(const char *text, Buf *out, Err *err);
