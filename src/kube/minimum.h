/* The oldest Kubernetes that convoy can be installed in. */
#pragma once

#include "kube/client.h"

/* The CRDs' validation rules have a fieldPath, which older servers refuse. The chart's kubeVersion
 * says the same. */
enum { KUBE_MINIMUM_MINOR = 28 };

/* answer is that of /version. One that tells no version passes. */
bool kube_version_suffices(const json_t *answer, Err *err);
/* Asks the server, and fails only if it is too old. Later requests report any other trouble. */
bool kube_check_minimum(Kube *kube, Err *err);
