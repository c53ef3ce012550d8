/* Tells a fleet.yaml of settings from a manifest that happens to have that name. */
#pragma once

#include "base/buf.h"

bool is_fleet_file_name(const char *path);

typedef enum { FLEET_TEXT_SETTINGS, FLEET_TEXT_MANIFEST, FLEET_TEXT_BROKEN } FleetText;

/* It is a manifest if any of its documents has an apiVersion or a kind. */
FleetText fleet_text_classify(const Buf *text);
