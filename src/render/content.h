/* Renders content of any type. */
#pragma once

#include "render/common/renderer.h"

/* An unknown type is manifests. */
const Renderer *renderer_named(const char *type);

/* spec is the block of spec.content that type names, or NULL. */
Content content_of_spec(const char *type, json_t *spec);
/* For the user's own paths. Its spec is an empty mapping, and it has no namespace yet. */
Content content_of_paths(const char *type, const StrList *paths);
void content_free(Content *content);
#define AUTO_CONTENT CLEANUP(content_free)

/* Whether its result can change while its files do not. */
bool content_reads_cluster(const Content *content);
/* After a failure, throw the render away. */
bool content_render(const Content *content, Render *out, Err *err);

/* Renders without a cluster, and says whether that worked. *objects is the digest of the result
 * without its random values, or "". *inputs is that of a chart's files and values, even if it does
 * not render; otherwise "". */
bool content_fingerprint(const Content *content, Digest *objects, Digest *inputs, Err *err);
