/* A bundle of plain manifests, with its overlays. */
#pragma once

#include "manifest/render.h"
#include "source/files/tree.h"

/* files are from fleet_files_list, and overlays is a list of names, or NULL. */
bool fleet_raw_render(const Node *folder, const StrList *files, const json_t *overlays, Render *out,
                      Err *err);
