/* The kustomize settings of a Release. They edit the kustomization, as Flux and Argo CD do: one
 * that was wrapped around it would add a second prefix, and see images by their new names. No I/O.
 */
#pragma once

#include "manifest/render.h"

/* All but components, which depend on the files, and commonMetadata. */
void kustomization_edit(json_t *kustomization, const json_t *settings);
/* The list in that field, which is made if there is none. */
json_t *kustomization_list(json_t *kustomization, const char *field);
/* Sets the labels and annotations of a commonMetadata on each object. */
void render_set_metadata(Render *render, const json_t *metadata);
