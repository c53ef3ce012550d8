/* Kubernetes' policy on the versions of kubelets. No I/O. A version that cannot be read passes. */
#pragma once

#include "base/err.h"

/* A kubelet may not be newer than the API server, nor more than three minor versions older. */
bool kubelet_check_skew(const char *kubelet, const char *server, Err *err);
/* wanted is "1.34" or "v1.34.2". What a distribution adds after the numbers does not count. */
bool kubelet_is_version(const char *kubelet, const char *wanted);
