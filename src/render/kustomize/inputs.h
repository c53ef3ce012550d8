/* The files that kustomize will read. */
#pragma once

#include "render/common/readable.h"

/* An InputFilesFn for the Node of a kustomization's folder. It may find too many. */
void kustomize_list_inputs(const void *dir, InputFiles *out);
