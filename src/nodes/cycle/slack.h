/* A Slack thread for each CycleNodeRequest. Messages go out from a task of its own, so a slow or
 * broken Slack neither holds up a cycle nor fails it. */
#pragma once

#include "base/json.h"
#include "base/str.h"

typedef struct Slack Slack;

/* From SLACK_CHANNEL_ID, SLACK_BOT_USER_OAUTH_ACCESS_TOKEN[_FILE], CLUSTER_NAME and SLACK_API_URL.
 * Sends nothing. Errors are ERR_INPUT. */
Slack *slack_new(Err *err);
/* From a task. What is still queued gets a moment to go out. */
void slack_free(Slack *slack);

/* These never wait, and do nothing if slack is NULL. */

/* opened (or NULL) is called when a thread has got its timestamp, which its request should store.
 */
void slack_on_opened(Slack *slack, void (*opened)(void *context), void *context);
/* Queues what is new since it last saw this request. Call it with each stored state, also the
 * first. A request that is already finished when first seen is not reported. */
void slack_report(Slack *slack, const json_t *request);
/* Sets status.threadTimestamp and status.selectedNodes, by which a restart finds the thread. Call
 * it before each write of the request. */
void slack_stamp(Slack *slack, json_t *request);
/* The request is gone. */
void slack_forget(Slack *slack, const char *uid);

/* The bodies of messages, without channel or thread. */

/* The head of the thread. cluster is for a request that names none. */
json_t *slack_summary(const json_t *request, const char *cluster);
json_t *slack_phase_message(const char *phase);
json_t *slack_nodes_message(const StrList *nodes);
