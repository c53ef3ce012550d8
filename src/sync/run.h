/* A run: what must hold before it, its beginning, and its steps. */
#pragma once

#include "sync/state/engine.h"
#include "sync/sync.h"

/* checks.c: each gives Go or Stop, and writes nothing. */
Gate check_ownership(Sync *sync, Span span);
/* All that must hold before the first write. *missing gets the namespaces that we must make. */
Gate check_before_begin(Sync *sync, StrList *missing);

/* begin.c */
/* A command that finds its own render complete and untouched has nothing to begin. */
bool nothing_to_begin(Sync *sync);
/* Whether a command has nothing to do but correct drift in its own render. */
bool would_only_repair(const Sync *sync);
/* Whether we or another tool have deployed this before, as far as that matters to a hook. */
bool find_earlier_install(Sync *sync, bool *installed, Err *err);
Gate begin_run(Sync *sync);
Gate rolled_back_gate(const Sync *sync);

/* run.c */
Gate advance_apply(Sync *sync);
Gate advance_removal(Sync *sync);
Gate failed_run_gate(const Run *run);

/* stored.c */
/* Whether the failed run is followed by a rollback. */
bool falls_back(const Sync *sync);
/* Has it mask the secret values of the deployed chart too: a diff or a refusal may quote
 * what is about to be replaced. */
void learn_deployed_secrets(Sync *sync);

/* prepare.c */
/* sync_new for a render from the history, which is not refused for a misspelt annotation. */
Sync *sync_reopen(Inventory *inventory, Bundle *bundle, const SyncPolicy *policy,
                  const SyncHost *host, Err *err);
bool prepare_delete_hooks(Sync *sync, Err *err);

/* sync.c */
Sync *sync_alloc(SyncPurpose purpose, Inventory *inventory, const SyncPolicy *policy,
                 const SyncHost *host);

/* waves.c */
/* Writes what is out of sync among items of one wave, phase by phase. */
Gate run_phases(Sync *sync, Span rest, bool repair);
Gate run_waves(Sync *sync);

/* assess.c */
Verdict item_verdict(const Sync *sync, const Item *item);
/* The least healthy of span, with its cause, which is looked up in the background when due. */
SyncHealth span_health(Sync *sync, Span span);
/* How long a new custom resource's controller has to write a first status. */
#define FIRST_STATUS_WITHIN (30 * SECOND)
/* Whether that wait is all that keeps span from being healthy. */
bool span_only_lacks_status(const Sync *sync, Span span);

/* explain.c */
/* Looks up why the item is not healthy, and fills in its explanation. */
void explain_item(Sync *sync, Item *item);
