/* What --watch has learned about a request, and how it is shown. No I/O. */
#pragma once

#include "cli/term/output.h"
#include "nodes/progress.h"

typedef struct {
    NodeState state;
    char *text;
} NodeRow;

/* Zero but for request is new. */
typedef struct {
    json_t *request; /* as last seen */
    bool deleted;
    char *headline;
    NodeRow *rows; /* one for each of status.nodesToTerminate */
    size_t count, done;
} CycleView;

/* Takes in the newest state, and adds a line to changes for all that differs from before. */
void cycle_view_update(CycleView *view, json_t *request, const json_t *statuses, Text *changes);
/* The nodes that are under way, within that many rows and columns. */
void cycle_view_draw(const CycleView *view, ScreenSize room, Text *out);
void cycle_view_free(CycleView *view);
