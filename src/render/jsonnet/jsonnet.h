/* Evaluates one jsonnet file. */
#pragma once

#include "render/common/renderer.h"

/* settings has tla, extVars and libs. folder (or NULL) is searched for imports after those. */
bool jsonnet_render_file(const Content *content, const char *path, const json_t *settings,
                         const char *folder, Render *out, Err *err);
