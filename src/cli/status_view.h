/* The entries that `status -o json` prints, as text for people. No I/O. */
#pragma once

#include "base/json.h"
#include "cli/text.h"

void status_render_table(const json_t *entries, bool with_namespace, Text *out);
/* One entry, with its waves and objects. */
void status_render_detail(const json_t *entry, Text *out);
