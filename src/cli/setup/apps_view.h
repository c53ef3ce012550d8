/* What `convoy import` and `convoy render` say about apps. */
#pragma once

#include "base/json.h"
#include "base/text.h"

/* A list of {object, field, effect, message}. */
void notes_view(const json_t *notes, Text *out);
/* A table of a report from render_follow, and a line of counts. */
void apps_view(const json_t *report, Text *out);
void apps_view_summary(const json_t *report, Text *out);
