/* The files that helm would load from a chart. `packaged` says that the folder was an archive, to
 * which .helmignore does not apply. */
#pragma once

#include "base/digest.h"
#include "base/json.h"
#include "source/files/tree.h"

#define CHART_MAX_BYTES (100 * MIB)

/* Folds their names and contents into *digest. Fails if one lies outside the source. */
bool chart_digest_files(const Node *chart, bool packaged, Digest *digest, Err *err);
/* Copies them from the chart's folder into dir, as plain files, and adds their size to *bytes. */
bool chart_copy_files(const Node *chart, bool packaged, const char *dir, size_t *bytes, Err *err);
/* A YAML file at the top of a chart's folder. JSON null if there is none. */
json_t *chart_read_yaml(const Node *chart, const char *name, Err *err);
