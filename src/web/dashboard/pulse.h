/* Whether what the watches hold is still true. A watch is as silent when its server, or the
 * controller, has stopped as when nothing happens. */
#pragma once

#include "kube/client.h"

/* {server?: why it does not answer, controller: running | silent | unknown, since?} */
json_t *pulse_take(Kube *kube, const char *controller_namespace) NEVER_NULL;
