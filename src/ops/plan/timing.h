/* When the Releases of an outlook (control/plan/plan.h) would start and end. No I/O. */
#pragma once

#include "base/json.h"
#include "gate/schedule/zone.h"

/* By "NAMESPACE/NAME", for those that have something to do:
 *   {startsAt?, endsAt?, underWay?, after?, waitsFor?, assumes?: [approval | query], stage?}
 * after is the reason of the last gate that holds it, and waitsFor the message of one that does not
 * open by itself. It adds to the outlook's assumptions. */
json_t *timing_of(json_t *outlook, ZoneFn *zones, Millis now) NEVER_NULL;
/* Its Fleet's name, or NULL. */
const char *fleet_name_of(const json_t *release);
