/* The dashboard's server, on loopback. Its routes are for its own pages, and may change with them.
 *
 *   GET  /, /FILE             the pages, which hold no data
 *   POST /api/session         trades the one-time token for the key that the following need
 *   GET  /api/changes?since=  the model, or what has changed in it; waits for news
 *   GET  /api/QUESTION        see answers.h */
#pragma once

#include "web/dashboard/answers.h"

/* Told each address that admits one browser: at the start, and when the last has been used. */
typedef void AnnounceFn(const char *url, bool first);

/* Serves until its task is cancelled. Port 0 takes any. It fills in the rest of answerer. */
bool dashboard_run(Answerer *answerer, int port, AnnounceFn *announce, Err *err);
