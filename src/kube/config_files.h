/* Finds, checks and merges kubeconfig files. */
#pragma once

#include "base/json.h"

/* Gives {"current-context": NAME, "cluster": {NAME: ENTRY}, "user": ..., "context": ...}. An entry
 * is the body of that stanza, with absolute paths, and with "origin" for errors to begin with. */
json_t *kube_config_read_files(const char *explicit_path, Err *err);
/* The same from text, which `where` names in errors. Its relative paths start at the root. */
json_t *kube_config_read_text(const char *where, const char *text, Err *err);

/* A field of the entry that names a file or a program of this machine, or NULL. */
const char *kube_config_local_field(const char *stanza, const json_t *entry);
