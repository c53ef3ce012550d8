/* A week as a grid, a row a day. */
#pragma once

#include "base/text.h"
#include "ops/schedule/week.h"

/* The grid, its legend, the freezes, and when it next opens or closes. */
void week_view(Text *out, const Week *week, bool unicode);
