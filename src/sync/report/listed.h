/* What a loaded inventory lists, for those who only look. */
#pragma once

#include "sync/store/inventory.h"

/* The Cluster that has its objects, as "NAMESPACE/NAME"; NULL for the controller's own. */
const char *inventory_cluster(const Inventory *inventory);
/* As report_object, with `hook` on those of hooks; in the order of their keys. */
json_t *inventory_objects(const Inventory *inventory) NEVER_NULL;
/* Forgets one of those in memory, so that an observer does not ask for its kind. */
void inventory_overlook(Inventory *inventory, const json_t *object);
