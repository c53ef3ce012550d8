/* Work with a remote's login that is no listing and no fetch. */
#pragma once

#include "source/fetch.h"
#include "source/remote/kind.h"

typedef bool SourceJobFn(void *context, const FetchJob *job, Err *err);

/* ERR_INPUT can only come from run. */
bool source_run_job(SourceCache *cache, const Remote *remote, SourceJobFn *run, void *context,
                    Err *err);
