/* A bundle of plain manifests, with its overlays. */
#pragma once

#include "manifest/render.h"
#include "source/files/tree.h"

/* files are from fleet_files_list, and overlays is a list of names, or NULL. Fleet gives templates/
 * to helm even without a chart, so such files are only noted in templates, as {name: path}. */
bool fleet_raw_render(const Node *folder, const StrList *files, const json_t *overlays, Render *out,
                      json_t *templates, Err *err);
