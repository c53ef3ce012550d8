/* auth.type argocd: the login that Argo CD would use for a repository. */
#pragma once

#include "control/runtime/state.h"

/* A copy of the source, whose auth and tls refer to Argo CD's Secret and ConfigMaps beside it. */
json_t *source_with_argocd_login(const Controller *controller, const json_t *object, Err *err);
