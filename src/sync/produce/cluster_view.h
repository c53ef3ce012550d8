/* A renderer's view of the cluster. What it lists is noted as a chart's lookups are. */
#pragma once

#include "render/common/cluster_view.h"
#include "sync/store/bundle.h"
#include "sync/store/inventory.h"

typedef struct {
    Inventory *inventory;
    Bundle *out;   /* gets the notes */
    json_t *lists; /* that were read, as each app of a render may ask for one */
} ViewTarget;

void view_target_free(ViewTarget *target);

/* Borrows target. */
ClusterView cluster_view_of(ViewTarget *target);
