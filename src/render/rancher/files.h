/* The files that belong to a bundle. */
#pragma once

#include "base/json.h"
#include "base/str.h"
#include "source/files/tree.h"

/* Adds their paths below folder. Hidden files are left out, with what a .fleetignore names, the
 * settings in file (or NULL), and the values files that its fields name. */
bool fleet_files_list(const Node *folder, const char *file, const json_t *fields, StrList *out,
                      Err *err);
/* Whether the text of a .fleetignore hides a file or a folder of that name. */
bool fleet_ignores(const char *rules, const char *name, bool is_dir);
