/* The dashboard's server, on loopback. Its routes are for its own pages, and may change with them.
 *
 *   GET  /, /FILE             the pages, which hold no data
 *   POST /api/session         trades the one-time token for the key that the following need
 *   GET  /api/changes?since=  the model, or what has changed in it; waits for news
 *   GET  /api/QUESTION        whatever the owner answers */
#pragma once

#include "io/server.h"
#include "web/dashboard_model.h"

typedef struct Dashboard Dashboard;

/* Borrowed until the dashboard stops. */
typedef struct {
    int port; /* 0 takes any */
    DashboardModel *model;
    void *context;
    /* Runs in a task. Gives a new value, or NULL with an error: ERR_INPUT is the asker's fault. */
    json_t *(*answer)(void *context, const char *question, const ServerRequest *request, Err *err);
    /* Told each address that admits one browser: at the start, and when the last has been used. */
    void (*announce)(const char *url, bool first);
} DashboardOptions;

Dashboard *dashboard_start(const DashboardOptions *options, Err *err);
void dashboard_stop(Dashboard *dashboard);
