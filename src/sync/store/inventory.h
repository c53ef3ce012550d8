/* What one Release has deployed, kept in Secrets beside it, and the lock that lets only one sync
 * of it write at a time. */
#pragma once

#include "sync/object/target.h"
#include "sync/store/bundle.h"

typedef struct Inventory Inventory;

/* No I/O. */
Inventory *inventory_open(Target *target, const char *namespace, const char *name);
/* For the controller. Where a deletion of its namespace would leave something behind, its Secrets
 * then stay until the Release has gone. */
void inventory_belongs_to_release(Inventory *inventory);
/* For a command, before it writes. Where it may not read Releases, the record has to tell. */
typedef enum { RELEASE_NONE, RELEASE_EXISTS, RELEASE_WROTE_LAST } ReleaseSign;
bool inventory_find_release(Inventory *inventory, ReleaseSign *out, Err *err);
/* After every Sync on it. */
void inventory_close(Inventory *inventory);

/* Reads it, unless what is held is current. */
bool inventory_load(Inventory *inventory, Err *err);
/* The render of its last sync, unless that was a rollback or a pin; then out->revision
 * stays NULL. */
bool inventory_load_last_sync(Inventory *inventory, Bundle *out, Err *err);
/* Learns the secret values of the deployed render, and of the one before it, whose Pods may still
 * run. */
bool inventory_learn_secrets(Inventory *inventory, Redactor *redactor, Err *err);
/* Between syncs: forgets what it can read again, and keeps the rest small. */
void inventory_rest(Inventory *inventory);
/* As of the last load. */
bool inventory_exists(const Inventory *inventory);
/* Whether its objects are in another cluster than that of its Target. */
bool inventory_is_elsewhere(const Inventory *inventory);
bool inventory_is_disowned(const Inventory *inventory);
/* Asks the cluster whether the namespace that holds it is being deleted. */
bool inventory_namespace_is_ending(Inventory *inventory);
/* Whether it lists the object of that step of a preview as made for a hook. */
bool inventory_lists_hook(const Inventory *inventory, const json_t *step);
/* Lets any other Release take its objects. The record and its stored renders stay, so that a later
 * sync of this name goes on with no write, and with a chart's passwords as they are. */
bool inventory_disown(Inventory *inventory, Err *err);

/* [{name, namespace}] of the inventories in a namespace, or in all if that is NULL. */
json_t *inventory_list(Kube *kube, const char *namespace, Err *err);
