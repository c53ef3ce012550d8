/* Health checks and pre-termination triggers: one HTTP request about one node. When to try again,
 * and for how long, is the caller's business. */
#pragma once

#include "base/json.h"
#include "base/time.h"

/* All of healthChecks and preTerminationChecks in a spec, with the environment variables that they
 * name. Sends nothing. Errors are ERR_INPUT and begin with the field: "healthChecks[1].endpoint".
 */
bool checks_validate(const json_t *spec, Err *err);

/* The node's last InternalIP, or NULL. */
const char *node_internal_ip(const json_t *node);

/* check is {endpoint, validStatusCodes, regexMatch, tls}. True if it passes. The error says why
 * not, and is ERR_INPUT if another try cannot pass. node_ip may be NULL if the endpoint does not
 * use it.
 */
bool check_health(const json_t *check, const char *node_ip, Millis timeout, Err *err);
/* check is {triggerEndpoint, validStatusCodes, tls}. Sends one empty POST. */
bool check_trigger(const json_t *check, const char *node_ip, Millis timeout, Err *err);

/* The URL that an endpoint's template gives, or NULL. The caller frees it. */
char *check_endpoint(const char *template, const char *node_ip, Err *err);
