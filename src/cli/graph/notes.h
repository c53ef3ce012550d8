/* How `graph lint` and `graph diff` show their notes. */
#pragma once

#include "base/text.h"
#include "graph/review/notes.h"

/* One line. With an indent it stands under its stream's name, and leaves that out. */
void graph_note_render(Text *text, const json_t *note, const char *indent);
/* Prints {verdict: value, key: [notes]}. */
void graph_notes_print_json(const Notes *notes, const char *verdict, bool value, const char *key);
