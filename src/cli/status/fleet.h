/* `convoy status` of a Fleet. */
#pragma once

#include "cli/flags/command.h"

Gate status_show_fleet(const Connection *connection, const Subject *fleet, bool as_json);
