/* What a chart's settings do to its output: crds, postRenderers and postRenderStrategy. */
#pragma once

#include "render/helm/chart.h"

bool helm_post_render(const HelmInput *input, Render *render, Err *err);
/* Folds in those settings and the files that they name. Without any, the digest stays as it is. */
bool helm_post_render_digest(const HelmInput *input, Digest *digest, Err *err);
