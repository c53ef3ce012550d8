/* A plan, as `convoy plan -o json` prints it (docs/fleets/plan.md). */
#pragma once

#include "base/json.h"
#include "ops/kube/subject.h"

/* With no Releases yet. */
json_t *report_new(Millis at) NEVER_NULL;
/* Adds the entries of an outlook (control/plan/plan.h), and what is under way beside them. place
 * (optional) stands for the name of the Cluster `local`. */
void report_add(json_t *report, json_t *outlook, const char *place);
/* Which Releases a report of what is under way has. Each is optional. */
typedef struct {
    const char *namespace, *fleet;
    const char *source; /* a GitRepository in the connection's namespace */
} ReportScope;

json_t *report_of_present(const Connection *connection, ReportScope scope, Millis at, Err *err);
/* Stop for what a guard or an error would hold, or what is not checked; otherwise Go. */
Gate report_verdict(const json_t *report);
/* Whether the report is about that one of its Releases, and not only lists it. */
bool report_concerns(const json_t *release);
