/* The entries that `status` and `release history` print as JSON, as text for people. No I/O. */
#pragma once

#include "base/json.h"
#include "base/text.h"

void status_render_table(const json_t *entries, bool with_namespace, Text *out);
/* One entry, with its waves, hooks and objects. */
void status_render_detail(const json_t *entry, Text *out);
/* What history_list gives. */
void status_render_history(const json_t *history, Text *out);
