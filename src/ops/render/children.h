/* Tells a root from the apps that stand beside it in its own folder. */
#pragma once

#include "base/json.h"
#include "base/str.h"

/* found has {object, part} for each object that was given, where part is the real path of its file
 * or folder, or "" for standard input. This sets isChild on the other tools' objects that a root
 * among them deploys, which may also patch them or leave them out. */
void roots_mark_children(json_t *found, const StrList *checkouts);
