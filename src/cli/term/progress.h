/* Shows a sync as it runs: a redrawn block on a terminal, and plain lines anywhere else. */
#pragma once

#include "cli/term/progress_view.h"

typedef struct Progress Progress;

/* Gives a new reference in the shape of sync_status, or NULL. It must not wait. */
typedef json_t *ProgressStatusFn(void *context);

/* One at a time. The title is copied. */
Progress *progress_start(FILE *stream, const char *title, ProgressStatusFn *status, void *context);
/* Not for warnings, which go to the log. */
void progress_change(Progress *progress, const Change *change);
/* Shows a change without counting it. */
void progress_mention(Progress *progress, const Change *change);
/* Says what holds things up; "" for nothing. Saying the same again shows nothing new. */
void progress_await(Progress *progress, const char *awaited);
const char *progress_awaited(const Progress *progress);
/* By ChangeType. */
const size_t *progress_counts(const Progress *progress);
/* Leaves the waves as they ended, prints the summary (if not NULL), and frees progress. */
void progress_finish(Progress *progress, const char *summary);
