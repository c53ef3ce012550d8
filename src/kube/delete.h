/* Deleting one object, and no later one of its name. */
#pragma once

#include "kube/client.h"

/* Also succeeds if that object is gone already. */
bool kube_delete_exactly(Kube *kube, const char *path, const char *uid, Err *err);
