/* The helmCharts of a kustomization. kustomize runs helm on them, but finds each chart already
 * fetched and checked, and no field that would make helm read or run anything else. */
#pragma once

#include "render/common/renderer.h"
#include "render/kustomize/stage.h"

typedef struct {
    const Content *content;
    Capabilities cluster; /* asked for with the first chart */
    size_t charts;
} Inflation;

void inflation_free(Inflation *inflation);
#define AUTO_INFLATION CLEANUP(inflation_free)

/* A Kustomization.stage_charts for an Inflation. */
bool stage_helm_charts(void *inflation, Stage *stage, const Node *dir, json_t *kustomization,
                       Err *err);
