/* Reading and changing a Release, for the commands that talk to the controller. */
#pragma once

#include "cli/connection.h"

/* Both give the Release, or NULL with an error that says whether it or its CRD is missing.
 * Its status is HTTP_NOT_FOUND in either case. */
json_t *release_get(const Connection *connection, const char *name, Err *err);
/* An array is a JSON patch, and a mapping a merge patch. */
json_t *release_patch(const Connection *connection, const char *name, const json_t *patch,
                      Err *err);

/* The Ready condition as a gate. Its reason is borrowed from release. */
Gate release_gate(const json_t *release);
/* The condition that says what it waits for: Ready, or UpToDate if only an update is held. */
const json_t *release_telling_condition(const json_t *release);
Gate release_condition_gate(const json_t *condition);
