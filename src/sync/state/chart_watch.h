/* Keeps a Sync from acting on a chart's render that has gone out of date. A password that someone
 * has changed is a new input of the chart that looks it up, and must not be written over. */
#pragma once

#include "sync/state/engine.h"

typedef struct ChartWatch ChartWatch;

/* NULL for other content. */
ChartWatch *chart_watch_new(const ChartFacts *facts);
void chart_watch_free(ChartWatch *watch);
/* Zero for other content. */
ChartFacts sync_chart_facts(const Sync *sync);
bool sync_looks_up(const Sync *sync, const ObjectId *id);

/* Reads those looked-up objects that the next writes would change. */
bool chart_watch_observe(Sync *sync, Err *err);
/* No I/O. Whether the item's drift may be a change that the chart should see. */
bool chart_watch_holds_repair(const Sync *sync, const Item *item);
/* No I/O. Go, unless a write could undo such a change. Repairs are held one by one, so they count
 * only if asked for. */
Gate chart_watch_gate(const Sync *sync, bool with_repairs);
/* In a rollback or a pin, puts what others have since written to a looked-up Secret into *body,
 * which is made from the item if it is NULL. */
bool chart_keep_rotated(Sync *sync, const Item *item, json_t **body, StrList *notes, Err *err);
