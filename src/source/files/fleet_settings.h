/* Tells a fleet.yaml of settings from a manifest that happens to have that name. */
#pragma once

#include "base/buf.h"
#include "base/err.h"
#include "base/str.h"

bool is_fleet_file_name(const char *path);
/* Adds the names of that sort in a folder. */
bool fleet_files_in(const char *dir, StrList *names, Err *err);

typedef enum { FLEET_TEXT_SETTINGS, FLEET_TEXT_MANIFEST, FLEET_TEXT_BROKEN } FleetText;

/* It is a manifest if any of its documents has an apiVersion or a kind. */
FleetText fleet_text_classify(const Buf *text);
