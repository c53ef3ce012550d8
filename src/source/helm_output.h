/* Reads what `helm template --include-crds` prints. */
#pragma once

#include "manifest/render.h"

bool helm_output_has_crds(const char *output);
/* crd_files is the text of the chart's crds/ folders. Such files were often made by helm, and it
 * tells the "# Source:" lines that they came with from those of this run. */
bool helm_output_read(const char *output, const char *crd_files, Render *out, Err *err);
