/* Runs a kubeconfig's exec plugin once. */
#pragma once

#include "kube/config.h"

/* Gives the checked status of its ExecCredential: a token, a certificate with its key, or both.
 * *expires is by the wall clock, or NEVER. */
json_t *credentials_exec(const KubeConfig *config, Millis *expires, Err *err);
/* Whether plugins write to our standard error, where a person may have to read a login code. Off at
 * first, which suits a log: a plugin's words then show only if it fails. */
void credentials_exec_pass_stderr(bool wanted);
