/* Turns the chosen cluster and user entries, with flags applied, into a KubeConfig. */
#pragma once

#include "kube/config.h"

#define CREDENTIAL_MAX_BYTES (4 * MIB)

bool kube_config_set_cluster(KubeConfig *config, const json_t *cluster, Err *err);
/* After the cluster: what is used depends on the server's scheme. */
bool kube_config_set_user(KubeConfig *config, const json_t *user, Err *err);

/* False if text holds a control character, with which it could end its header line. */
bool fits_in_header(const char *text);
