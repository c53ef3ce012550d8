/* Limits and levels in words, the same in every command and picture. */
#pragma once

#include "base/buf.h"
#include "graph/model/limit.h"

/* "12.5%". Only 0 and 1 read as none and all. */
TimeText percent_text(double fraction);
TimeText epoch_text(Epoch epoch);
/* "linear over 48h starting 2027-01-11T09:00:00Z, paused". Different valves give different words.
 */
void valve_describe(const Valve *valve, Buf *out);
