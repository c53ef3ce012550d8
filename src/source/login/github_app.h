/* Signing in as a GitHub App: its key buys a token that lasts for an hour. */
#pragma once

#include "source/remote/kind.h"

/* The API that belongs to a repository's URL. The caller frees it. */
char *github_api_of(const Address *repository) NEVER_NULL;
/* Gives job->address the app's token, from the mapping tokens while that has one that outlasts a
 * fetch. Does nothing unless the remote has an app. */
bool github_app_sign_in(FetchJob *job, json_t *tokens, Err *err);
/* After a refusal, as a token can be revoked before its time. */
void github_app_forget(const FetchJob *job, json_t *tokens);
