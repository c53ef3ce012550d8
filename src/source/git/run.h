/* Runs git for a FetchJob, with that job's credentials and none of the account's. */
#pragma once

#include "source/remote/kind.h"

#define GIT(...) ((const char *const[]){"git", __VA_ARGS__, NULL})

/* Once for each job: puts the keys and certificates that git needs into its scratch folder. */
bool git_prepare(const FetchJob *job, Err *err);
/* repository is its folder, or NULL. *refused (optional) says that git got an answer, so that
 * asking differently may help. */
bool git_run(const FetchJob *job, const char *repository, const char *const *argv, Millis timeout,
             Buf *out, bool *refused, Err *err);
