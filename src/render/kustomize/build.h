/* Builds a kustomization with the kustomize program, or with the copy inside kubectl. */
#pragma once

#include "render/kustomize/stage.h"

bool kustomize_build(const Kustomization *kustomization, Render *out, Err *err);
/* Folds in all that a build would read. */
bool kustomize_digest(const Kustomization *kustomization, Digest *digest, Err *err);
