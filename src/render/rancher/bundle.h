/* Renders a folder as Rancher Fleet renders a bundle: a chart, a kustomization, one after the
 * other, or plain manifests. */
#pragma once

#include "render/common/renderer.h"
#include "render/rancher/settings.h"

extern const Renderer fleet_bundle_renderer;

/* fleet_options for such content. Free *settings in either case. */
json_t *fleet_bundle_options(const Content *content, FleetSettings *settings, Err *err);
