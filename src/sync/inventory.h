/* What one Release has deployed, kept in Secrets beside it, and the lock that lets only one sync
 * of it write at a time. */
#pragma once

#include "sync/target.h"

typedef struct Inventory Inventory;

/* No I/O. */
Inventory *inventory_open(Target *target, const char *namespace, const char *name);
/* After every Sync on it. */
void inventory_close(Inventory *inventory);

/* Reads it, unless what is held is current. */
bool inventory_load(Inventory *inventory, Err *err);
/* As of the last load. */
bool inventory_exists(const Inventory *inventory);
/* Deletes the record, and leaves what it lists in place. */
bool inventory_forget(Inventory *inventory, Err *err);

/* [{name, namespace}] of the inventories in a namespace, or in all if that is NULL. */
json_t *inventory_list(Kube *kube, const char *namespace, Err *err);
