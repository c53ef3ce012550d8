/* The syncs that an inventory remembers, and their stored renders. */
#pragma once

#include "sync/bundle.h"
#include "sync/inventory.h"
#include "sync/sync.h"

/* Newest first, as of the last load:
 *   [{number, renderRef, revision, kind: Sync | Rollback | Pin, current, startedAt,
 *     outcome: InProgress | Applied | Healthy | Failed | Superseded, override?, reason?, message?}]
 */
json_t *history_list(const Inventory *inventory);
/* Whether the last sync to begin was a rollback, as of the last load. */
bool history_ends_in_rollback(const Inventory *inventory);
/* The renderRef that a number, a renderRef or a revision stands for; NULL is the current one. The
 * caller frees it. */
char *history_resolve(Inventory *inventory, const char *ref, Err *err);

/* Likewise for where a rollback goes; NULL is the last healthy render before the current one. */
char *history_resolve_rollback(Inventory *inventory, const char *ref, Err *err);

/* The render that was made from those inputs. out->revision stays NULL if none is stored. */
bool history_load_by_inputs(Inventory *inventory, const Digest *inputs, Bundle *out, Err *err);
/* The fleet.yaml schedule that is stored with the current render. *out is NULL if there is none. */
bool history_load_schedule(Inventory *inventory, json_t **out, Err *err);

/* stored.c. Has it mask the secret Helm values of the deployed render too: a diff or a refusal may
 * quote what is about to be replaced. */
void sync_learn_deployed_secrets(Sync *sync);
