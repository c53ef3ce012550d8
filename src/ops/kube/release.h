/* Reading and changing a Release, and the record of what it has deployed. */
#pragma once

#include "ops/kube/subject.h"
#include "sync/history.h"

/* As subject_get and subject_patch. A patch that the CRD refuses is ERR_INPUT. */
json_t *release_get(const Connection *connection, const char *name, Err *err);
json_t *release_patch(const Connection *connection, const char *name, const json_t *patch,
                      Err *err);

/* Loads it; a Stop if that fails, or nothing is deployed under that name. */
Gate release_load_inventory(const Connection *connection, Inventory *inventory, const char *name);
Gate gate_not_deployed(const char *name, const char *namespace);

/* The Ready condition as a gate. Its reason is borrowed from release. */
Gate release_gate(const json_t *release);
/* The condition that says what it waits for: Ready, or UpToDate if only an update is held. */
const json_t *release_telling_condition(const json_t *release);
Gate release_condition_gate(const json_t *condition);
