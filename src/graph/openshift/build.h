/* From the bytes of OpenShift's files to a graph. */
#pragma once

#include "base/err.h"
#include "graph/openshift/openshift.h"

enum { OPENSHIFT_MAX_RELEASES = 100000, OPENSHIFT_MAX_CHANNELS = 1000, OPENSHIFT_MAX_RISKS = 100 };

typedef struct {
    char *name; /* as errors show it; NULL for a file that is absent */
    Buf bytes;
} OpenShiftFile;

typedef struct {
    OpenShiftFile raw, version;
    OpenShiftFile metadata; /* optional */
    OpenShiftFile *channels, *blocks;
    size_t channel_count, block_count;
} OpenShiftFiles;

/* Borrows nothing. NULL on an error, which is ERR_INPUT and begins with "file:line: ". */
OpenShiftGraph *openshift_build(const OpenShiftFiles *files, Err *err);
void openshift_files_free(OpenShiftFiles *files);
#define AUTO_OPENSHIFT_FILES CLEANUP(openshift_files_free)
