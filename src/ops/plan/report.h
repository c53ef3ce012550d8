/* A plan, as `convoy plan -o json` prints it (docs/fleets/plan.md). */
#pragma once

#include "base/json.h"
#include "ops/kube/subject.h"

/* With no Releases yet. */
json_t *report_new(Millis at) NEVER_NULL;
/* Adds the entries of an outlook (control/plan/plan.h), and what is under way beside them. place
 * (optional) stands for the name of the Cluster `local`. */
void report_add(json_t *report, json_t *outlook, const char *place);
/* A report of what is under way. With a subject, which is a Fleet, only of its Releases. */
json_t *report_of_present(const Connection *connection, const Subject *fleet, Millis at, Err *err);
/* Stop for what a guard or an error would hold, or what is not checked; otherwise Go. */
Gate report_verdict(const json_t *report);
/* Whether the report is about that one of its Releases, and not only lists it. */
bool report_concerns(const json_t *release);
