/* The files that helm would load from a chart. */
#pragma once

#include "base/digest.h"
#include "source/tree.h"

#define CHART_MAX_BYTES (100 * MIB)

/* Folds their names and contents into *digest. Fails if one lies outside the source. */
bool chart_digest_files(const Node *chart, Digest *digest, Err *err);
