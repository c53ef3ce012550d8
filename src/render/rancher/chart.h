/* Finds a bundle's chart, and puts what helm needs of it into a view. */
#pragma once

#include "render/common/renderer.h"
#include "source/files/view.h"

/* The address of the chart that the options' helm block names; NULL if it is in the folder. */
const char *fleet_chart_address(const Node *folder, const json_t *helm);
/* Whether convoy can fetch it. */
bool fleet_chart_check(const char *address, const json_t *helm, Err *err);
bool fleet_chart_fetch(const DependencyResolver *resolver, const char *address, const json_t *helm,
                       View *view, const char *path, Err *err);
/* For a chart of the source. Fleet fetches its dependencies only if one is not in charts/. If so,
 * this sets *missing and copies those that lie in the source. */
bool fleet_chart_prepare(const Node *chart, View *view, bool *missing, Err *err);
