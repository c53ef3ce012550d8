/* Shared by the engine's JSON reports. */
#pragma once

#include "sync/state/engine.h"
#include "sync/sync.h"

/* {object, group, kind, namespace, name, wave} */
json_t *report_object(const ObjectId *id, int32_t wave);

/* Both set report's addedFields, if there are any. */
void added_fields_report(const Sync *sync, const json_t *object, json_t *report);
bool added_fields_read(Sync *sync, const Item *item, json_t *report, Err *err);
