/* A chart's random values, such as passwords and certificates, carried over from Helm. */
#pragma once

#include "kube/client.h"
#include "render/helm/chart.h"

/* helm_record.c. *out is the objects and hooks of Helm's deployed revision, if that has the chart's
 * version, templates and values. Otherwise it is NULL, also where the account may not read the
 * record. also_in is a second namespace that may hold it. */
bool helm_deployed_objects(Kube *kube, const HelmChart *chart, const HelmInput *input,
                           const char *also_in, json_t **out, Err *err);

/* random_values.c: no I/O. Where render and twin, a second render of the same inputs, differ, it
 * gives render the value that the same object has among deployed. A key and its certificate belong
 * together, so it changes nothing unless it finds them all. */
void random_values_keep(Render *render, const Render *twin, const json_t *deployed);
