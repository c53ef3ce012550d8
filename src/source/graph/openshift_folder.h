/* Loads OpenShift's raw graph and its graph-data folder: version, raw/metadata.json, channels and
 * blocked-edges. */
#pragma once

#include "base/digest.h"
#include "base/err.h"
#include "graph/openshift/openshift.h"

/* NULL on an error, which names file and line. One bad file fails the whole load. */
OpenShiftGraph *openshift_load(const char *raw_graph, const char *data_dir, Err *err);

/* Changes when a file that openshift_load reads is written, added or removed. It reads no content,
 * so it is cheap to poll; take it before the load. */
Digest openshift_stamp(const char *raw_graph, const char *data_dir);
