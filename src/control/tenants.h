/* Tenancy: whose rights a Release acts with, and what it may refer to. */
#pragma once

#include "control/state.h"

/* The user that a Release's requests are made as, or NULL for the controller's own. The caller
 * frees it. */
char *tenant_user(const Controller *controller, const json_t *release);

/* Whether an object in that namespace may refer to referent. */
bool reference_is_allowed(const Tracked *referent, const char *namespace);
