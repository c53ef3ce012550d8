/* spec.content.helm.reconcileStrategy: what makes a chart a new one. */
#pragma once

#include "render/helm/chart.h"

/* With Revision, puts the source's revision into the version of an assembled chart. */
bool helm_version_stamp(const HelmInput *input, const Node *copy, Err *err);
/* Adds what the strategy counts. With ChartVersion that stands for the files, and *whole is set. */
bool helm_version_digest(const HelmInput *input, const Node *chart, Digest *digest, bool *whole,
                         Err *err);
