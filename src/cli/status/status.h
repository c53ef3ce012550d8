/* What `convoy status` finds, for other commands. */
#pragma once

#include "cli/kube/connection.h"

/* Where the content that `convoy apply` deployed under that name stands. False if there is none. */
bool status_of_applied(const Connection *connection, const char *name, Gate *out);
