/* How a sync looks while it runs. No I/O. */
#pragma once

#include "base/json.h"
#include "base/time.h"
#include "cli/term/output.h"
#include "sync/sync.h"

enum { CHANGE_TYPES = CHANGE_OVERRIDE + 1 };

typedef struct {
    const char *title;
    const json_t *status; /* in the shape of sync_status; may be NULL */
    const size_t *counts; /* by ChangeType */
    const char *awaited;  /* "" if nothing is */
    Millis elapsed;
    bool unicode;
    bool ended; /* the last picture: only the waves, and nothing spins */
} ProgressView;

/* Whole lines, each narrower than the screen, and fewer than it has rows. */
void progress_view_render(const ProgressView *view, ScreenSize screen, Text *out);

/* "created  Deployment shop/web", as a whole line. */
void change_render(const Change *change, Text *out);
/* "2 created, 1 deleted, 1 hook ran"; nothing if all are zero. */
void change_counts_describe(const size_t counts[CHANGE_TYPES], Buf *out);
