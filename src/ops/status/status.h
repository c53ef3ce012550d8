/* What is deployed, by the controller or by `convoy apply`, and what it waits for. */
#pragma once

#include "ops/kube/release.h"

/* The entries of `convoy status -o json`, in order; with a name, also its objects. namespace and
 * name are NULL for all. *incomplete says whether the objects of some entry could not be read. */
json_t *status_list(const Connection *connection, const char *namespace, const char *name,
                    bool *incomplete, Err *err);
/* The gate of what `convoy apply` deployed under that name. False if there is nothing. */
bool status_of_applied(const Connection *connection, const char *name, Gate *out);
