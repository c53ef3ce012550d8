/* Finds, checks and merges kubeconfig files. */
#pragma once

#include "base/json.h"

/* Gives {"current-context": NAME, "cluster": {NAME: ENTRY}, "user": ..., "context": ...}. An entry
 * is the body of that stanza, with absolute paths, and with "origin" for errors to begin with. */
json_t *kube_config_read_files(const char *explicit_path, Err *err);
