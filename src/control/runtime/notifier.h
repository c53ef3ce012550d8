/* Tells Slack, or any webhook, of what publish.h reports. It sends from tasks of its own,
 * so a slow or broken receiver holds nothing up. */
#pragma once

#include "base/err.h"

typedef struct Notifier Notifier;

/* A webhook's URL is its password, so each is read from a file, before every message. */
typedef struct {
    const char *slack_file, *webhook_file; /* both optional */
    const char *categories;                /* optional: for those two, between commas */
    const char *routes_file;               /* optional */
    const char *sender;                    /* optional: tells several controllers apart */
} NotifyOptions;

/* Hears every event of the process from now on. Errors are ERR_INPUT. */
Notifier *notifier_start(const NotifyOptions *options, Err *err);
/* What is still queued gets a moment to go out. */
void notifier_stop(Notifier *notifier);
