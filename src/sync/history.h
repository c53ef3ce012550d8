/* The syncs that an inventory remembers, and their stored renders. */
#pragma once

#include "sync/store/bundle.h"
#include "sync/store/inventory.h"
#include "sync/store/record.h"
#include "sync/sync.h"

/* Newest first, as of the last load:
 *   [{number, renderRef, revision, kind: Sync | Rollback | Pin, current, startedAt,
 *     outcome: InProgress | Applied | Healthy | Failed | Superseded, reason?, message?,
 *     commit?: {id, subject?, author?, url?}, requestedBy?, override?, approvedBy?}]
 */
json_t *history_list(const Inventory *inventory);
/* The last sync to begin, as of the last load; its number is 0 if there is none. */
const Run *history_last(const Inventory *inventory);
/* That of the last sync that had begun by then, or NULL. */
const char *history_revision_at(const Inventory *inventory, Millis instant);
/* From its beginning. */
typedef struct {
    Millis applied, ready;
} SyncTime;

/* The medians of the syncs that went well. False if there are none, as of the last load. */
bool history_sync_time(const Inventory *inventory, SyncTime *out);
/* Whether a rollback, or else a sync, is the last to have begun for a request, and for that one. */
bool history_answers(const Inventory *inventory, const char *request, bool rollback);
/* Whether the last sync to begin was a rollback, as of the last load. */
bool history_ends_in_rollback(const Inventory *inventory);
/* The renderRef that a number, a renderRef or a revision stands for; NULL is the current one. The
 * caller frees it. */
char *history_resolve(Inventory *inventory, const char *ref, Err *err);

/* Likewise for where a rollback goes; NULL is the last healthy render before the current one. */
char *history_resolve_rollback(Inventory *inventory, const char *ref, Err *err);

/* The fleet.yaml schedule that is stored with the current render. *out is NULL if there is none. */
bool history_load_schedule(Inventory *inventory, json_t **out, Err *err);

/* For the engine. See plan_find_run. */
const Run *inventory_find_run(Inventory *inventory, const char *ref, Err *err);
const Run *inventory_find_rollback(Inventory *inventory, const char *ref, Err *err);
