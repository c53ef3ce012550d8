/* The dashboard's server. Its routes are for its own pages, and may change with them.
 *
 *   GET  /, /FILE             the pages, which hold no data
 *   POST /api/session         on loopback: trades the one-time token for the key to the following
 *   GET  /api/changes?since=  the model, or what has changed in it; waits for news
 *   GET  /api/QUESTION        see answers.h
 *   POST /api/act             likewise */
#pragma once

#include "web/dashboard/answers.h"

/* Told each address that admits one browser: at the start, and when the last has been used. */
typedef void AnnounceFn(const char *url, bool first);

typedef struct {
    DashboardSettings settings;
    /* For one person, on loopback. Port 0 takes any. */
    int port;
    AnnounceFn *announce;
    /* Or shared, behind oauth2-proxy. */
    const char *socket;
    ClaimRules claims;
} DashboardOptions;

/* Serves until its task is cancelled. */
bool dashboard_run(Kube *kube, const DashboardOptions *options, Err *err);
