/* A renderer's `copy`: it sees a folder that is put together from parts of the source. */
#pragma once

#include "render/common/renderer.h"

/* Runs the content's renderer, on such a folder if its block asks for one. */
bool render_with_copies(const Content *content, Render *out, Err *err);
