/* A source's spec.ignore, which reaches the renderers through their own block. */
#pragma once

#include "render/common/renderer.h"

/* They hold for content that heeds .sourceignore files and has no patterns of its own. */
void content_ignore_by_source(Content *content, const char *patterns);
