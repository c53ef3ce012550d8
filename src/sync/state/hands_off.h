/* Objects that an annotation tells convoy to leave as they are. They count as in sync. */
#pragma once

#include "sync/state/engine.h"

bool item_is_left_alone(const Sync *sync, const Item *item);
/* The same for an object that was just read, and may be one that no track holds. */
bool object_is_left_alone(const Item *item, const json_t *existing);
/* As item_read, at the version that is watched. A kind that is not served has no such object. */
bool hands_off_read(Sync *sync, const Item *item, const char *accept, json_t **object, Err *err);
/* Looks for those that may exist without our label. */
bool hands_off_observe(Sync *sync, Err *err);
/* Brings the record up to date with those of span, and says what is not applied. */
void hands_off_note(Sync *sync, Span span);
/* When to look again for those that no watch tells of, or NEVER. */
Millis hands_off_look_again(const Sync *sync);
