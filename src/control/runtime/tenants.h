/* Tenancy: whose rights a Release acts with, and what it may refer to. */
#pragma once

#include "control/runtime/state.h"

/* The user that a Release's requests are made as, or NULL for the controller's own. The caller
 * frees it. */
char *tenant_user(const Controller *controller, const json_t *release);

/* For the commands, which cannot see the controller's flags: a status says whether it has tenants.
 */
void tenancy_publish(const Controller *controller, json_t *status);
/* Makes an idle controller like the one that wrote the object's status. */
void tenancy_learn(Controller *controller, const json_t *object);

/* Whether an object in that namespace may refer to referent. */
bool reference_is_allowed(const Managed *referent, const char *namespace);
/* The same for the object with that key, where referent is NULL if there is none: a tenant is not
 * told whether what it may not use exists. */
bool reference_may_be_used(const Controller *controller, const char *key, const Managed *referent,
                           const char *namespace);
/* The same for one of its referrers; allowed is referent's spec.allowedNamespaces. */
bool referrer_is_allowed(const Reference *referrer, const Managed *referent, const json_t *allowed);
