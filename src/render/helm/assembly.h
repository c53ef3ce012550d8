/* The copy of a fetched chart that helm is given: with its dependencies, and with no link or
 * archive in it, so that helm reads exactly what was checked. */
#pragma once

#include "base/err.h"
#include "render/helm/dependencies.h"

/* Fills the empty folder dir. dependencies (or NULL) replace subcharts of the same name. */
bool chart_assemble(const Node *chart, bool packaged, const Dependencies *dependencies,
                    const char *dir, Err *err);
/* chart_schema_check, for an assembled chart and all of its subcharts. */
bool chart_check_schemas(const Node *assembled, Err *err);
/* Removes the schemas that would fail that check. */
bool chart_drop_remote_schemas(const Node *assembled, Err *err);

/* schema.c. helm loads whatever a values.schema.json refers to, from the network or from any file.
 * No I/O. */
/* Fails unless every reference stays inside the schema itself. */
bool chart_schema_check(const char *text, size_t len, Err *err);
