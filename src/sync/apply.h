/* The one write path. */
#pragma once

#include "sync/engine.h"

/* name is NULL for a POST. The caller frees it. */
char *item_write_path(const Item *item, const char *name, bool dry_run);
/* Names its file and itself in *err, and returns false. */
bool item_blame(const Item *item, Err *err);
/* For a write whose reply was lost: whether it created object. */
bool made_by_us_since(const json_t *object, Millis since);
/* Writes the item and notes the result in its entry, which must exist. */
bool apply_item(Sync *sync, Item *item, Err *err);
/* Notes that object is the result of writing the item. */
bool item_written(Sync *sync, Item *item, const json_t *object, bool created, Err *err);
/* The object as the server would store it. It succeeds and fails as apply_item would. *replaces is
 * set if that takes a replacement. notes (optional) gets what the write would remove or keep beyond
 * the manifest; with it an adoption's removals are shown too, which takes a request more. */
json_t *apply_preview(Sync *sync, const Item *item, bool *replaces, StrList *notes, Err *err);

/* added.c: both set report's addedFields, if there are any. */
void added_fields_report(const Sync *sync, const json_t *object, json_t *report);
bool added_fields_read(Sync *sync, const Item *item, json_t *report, Err *err);

/* autoscaled.c */
/* Finds out which counts are an autoscaler's, where that matters and is not known. */
bool autoscaled_observe(Sync *sync, Span span, Err *err);
/* A count that is not known is REPLICAS_UNKNOWN. */
bool autoscaler_has_count(Autoscaler autoscaler, int64_t rendered, int64_t present);
/* If the object exists and its count is an autoscaler's, gives that, and its UID (to be freed). */
bool autoscaled_count(Sync *sync, const Item *item, int64_t *count, char **uid, Err *err);

/* replicas.c */
/* Notes the counts that are live, and finds out who scales those that are under their floor. */
bool replicas_observe(Sync *sync, Err *err);
void replicas_note(Sync *sync, Entry *entry, const LiveObject *live);
bool item_is_under_floor(const Item *item, const LiveObject *live);
int32_t replicas_to_create(const Item *item, const Entry *entry);
/* Brings *object up to its floor, unless an autoscaler looks after it. */
bool replicas_raise(Sync *sync, Item *item, json_t **object, Err *err);
