/* Reads the folder that `helm template --include-crds --output-dir` has filled. */
#pragma once

#include "manifest/render.h"

/* Whether a path within a chart is in its crds/ folder, or in that of a subchart. */
bool chart_path_is_crd(const char *path);
bool helm_output_read(const char *dir, Render *out, Err *err);
