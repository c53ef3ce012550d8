/* A run: what must hold before it, its beginning, and its steps. */
#pragma once

#include "sync/engine.h"

/* checks.c: each gives Go or Stop, and writes nothing. */
Gate check_ownership(Sync *sync, Span span);
Gate check_pruning(const Sync *sync);
/* All that must hold before the first write. *missing gets the namespaces that we must make. */
Gate check_before_begin(Sync *sync, StrList *missing);
/* Not rendered, or all of them for a removal. */
bool is_stray(const Sync *sync, const Entry *entry);

/* begin.c */
/* A command that finds its own render complete and untouched has nothing to begin. */
bool nothing_to_begin(Sync *sync);
/* Whether a command has nothing to do but correct drift in its own render. */
bool would_only_repair(const Sync *sync);
/* Whether we or another tool have deployed this before, as far as that matters to a hook. */
bool find_earlier_install(Sync *sync, bool *installed, Err *err);
Gate begin_run(Sync *sync);
/* Has the record name our bundle, unless it holds one that gives the same objects. */
void name_bundle(Sync *sync);
/* Stores the record, and our bundle with it, and takes the lock. */
bool sync_lock(Sync *sync, Err *err);
Gate rolled_back_gate(const Sync *sync);

/* course.c */
Gate advance_apply(Sync *sync);
Gate advance_removal(Sync *sync);
Gate failed_run_gate(const Run *run);

/* stored.c */
/* Whether the failed run is followed by a rollback. */
bool falls_back(const Sync *sync);
/* Has it mask the secret values of the deployed chart too: a diff or a refusal may quote
 * what is about to be replaced. */
void learn_deployed_secrets(Sync *sync);
