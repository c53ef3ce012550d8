/* A plan from two commits of the user's repository, with no cluster. */
#pragma once

#include "base/json.h"
#include "base/str.h"
#include "base/time.h"

typedef struct {
    const char *base;
    const char *revision, *folder; /* at most one; by default HEAD of the current folder */
    const StrList *roots;          /* relative to the repository's top; none to search for them */
    bool fetch;
    Millis at;
} OfflinePlan;

/* As in report.h. */
json_t *report_offline(const OfflinePlan *plan, Err *err);
