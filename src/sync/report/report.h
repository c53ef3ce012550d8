/* Shared by the engine's JSON reports. */
#pragma once

#include "sync/engine.h"

/* {object, group, kind, namespace, name, wave} */
json_t *report_object(const ObjectId *id, int32_t wave);
