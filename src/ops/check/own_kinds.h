/* Faults in convoy's own manifests that otherwise show only once the controller reads them. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* Each fault begins with its field. Objects of other kinds have none. */
void own_kinds_check(const json_t *object, StrList *faults);
