/* Fields that others have added to deployed objects. They are reported, and left. */
#pragma once

#include "sync/sync.h"

/* Gives each element of sync_objects that has such fields `addedFields: [{manager, fields}]`. It
 * reads only those objects. */
bool sync_name_added_fields(Sync *sync, json_t *objects, Err *err);
