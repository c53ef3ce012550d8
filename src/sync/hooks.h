/* Running hooks. A hook's intent is stored before its object is made, and its outcome before that
 * object is cleaned up, so it runs once per sync whenever we are stopped. */
#pragma once

#include "sync/state/engine.h"

/* Runs the hooks of a point one after another. Go once all are done, Stop if one failed. */
Gate run_hooks(Sync *sync, HookPoint point);
/* The same for the Sync hooks that stand between that wave and the next. */
Gate run_hooks_after_wave(Sync *sync, size_t index);
/* Lets the hooks that others depend on be made again, for another try at a failed run. */
void hooks_prepare_retry(Sync *sync);

/* hook_crds.c */
/* The one among the render's objects that defines the hook's kind, or NULL. */
Item *hook_crd(const Sync *sync, const Hook *hook);
/* Applies the CRDs that the hook may need ahead of their wave. Go once they are established. */
Gate hook_provide_crds(Sync *sync, const Hook *hook);
/* For a hook that is a CRD: Go once the cluster serves its kinds. */
Gate hook_await_established(Sync *sync, const Item *crd);

/* hook_object.c */
/* False for what only has to exist, such as a Job's account. */
bool hook_runs(const Hook *hook);
/* Makes its object if need be. Go: it succeeded; Stop with REASON_HOOK_FAILED: it failed. */
Gate hook_drive(Sync *sync, const Hook *hook, HookRecord *record);
void hook_deactivate(Sync *sync);
bool hook_wants_deletion(const Hook *hook, const HookRecord *record);
/* Needs the lock. */
bool hook_clean_up(Sync *sync, const Hook *hook, const HookRecord *record, Err *err);
