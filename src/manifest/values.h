/* A file of Helm values. */
#pragma once

#include "base/json.h"

/* A mapping, or JSON null for an empty file. Ciphertext and Git LFS pointers are errors. */
json_t *values_read(const char *name, const Buf *text, Err *err);

/* A chart's values come as an array of layers, of which the later wins. A layer is a mapping, or a
 * step that the renderer takes when its turn comes. */

/* The step for an entry of spec.content.helm.values of the type file or set. */
json_t *helm_values_step(const json_t *entry);
/* The step that puts text at the targetPath of a reference to a ConfigMap or a Secret. */
json_t *helm_values_at(const json_t *ref, const Buf *text);
