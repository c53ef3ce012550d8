#include "nodes/cycle/slack.h"

#include "base/bom.h"
#include "base/log.h"
#include "base/map.h"
#include "io/file.h"
#include "io/http.h"
#include "io/loop.h"
#include "nodes/spec.h"

#define TOKEN_VARIABLE "SLACK_BOT_USER_OAUTH_ACCESS_TOKEN"
#define SEND_TIMEOUT (10 * SECOND)
#define LAST_WORDS (2 * SECOND)
enum { MOST_TRIES = 4, MOST_REPLIES = 200 };

typedef struct {
    char *name;
    char *timestamp; /* of its head; NULL until Slack has given it */
    char *phase;     /* the last that was queued */
    json_t *selected;
    json_t *summary; /* the newest */
    json_t *replies; /* not yet sent */
    bool summary_due, forgotten;
    uint64_t served_at;
} Thread;

struct Slack {
    char *url, *channel, *cluster, *token, *token_file;
    HttpClient *http;
    Map threads; /* by UID */
    uint64_t turns;
    Task *sender;
    Signal queued, idle;
    bool busy;
    void (*opened)(void *context);
    void *context;
};

/* Each time, as a mounted Secret may be replaced. */
static bool read_token(Slack *slack, Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!slack->token_file)
        buf_adds(&text, str_or(getenv(TOKEN_VARIABLE), ""));
    else if (!file_read(slack->token_file, 4 * KIB, &text, err))
        return err_wrap(err, TOKEN_VARIABLE "_FILE");
    AUTO_FREE char *whole = buf_take(&text);
    const char *token = str_trim(whole + bom_length(whole, strlen(whole)));
    if (!*token || strpbrk(token, " \r\n"))
        return err_input(err,
                         "Slack needs one token in " TOKEN_VARIABLE " or " TOKEN_VARIABLE "_FILE");
    str_assign(&slack->token, token);
    return true;
}

/* *pause is set if another try makes sense. A message that may have arrived is not sent again. */
static json_t *call_once(Slack *slack, const char *method, const char *body, Millis *pause,
                         Err *err)
{
    if (!read_token(slack, err))
        return NULL;
    AUTO_FREE char *url = xasprintf("%s/%s", slack->url, method);
    AUTO_FREE char *authorization = xasprintf("Authorization: Bearer %s", slack->token);
    HttpRequest request = {
        .url = url,
        .headers =
            (const char *[]){authorization, "Content-Type: application/json; charset=utf-8", NULL},
        .body = body,
        .body_len = strlen(body),
        .timeout = SEND_TIMEOUT,
        .limit = MIB};
    AUTO_REPLY HttpReply reply = {0};
    bool answered = http_send(slack->http, &request, &reply, err);
    if (reply.unsent || reply.status == 429 || reply.status == 503)
        *pause = MIN(MAX(reply.retry_after, SECOND), MINUTE);
    if (!answered)
        return NULL;
    AUTO_JSON json_t *answer = json_parse(buf_text(&reply.body), reply.body.len, err);
    if (json_bool(answer, "ok", false))
        return TAKE(answer);
    /* Slack's error is a code. Anything else in its place may be an echo of the request. */
    const char *code = json_text(answer, "error");
    err_set(err, "HTTP %d %.*s", reply.status, (int)strspn(code, "abcdefghijklmnopqrstuvwxyz_"),
            code);
    return NULL;
}

/* thread_key is the field by which the method names the thread, if it does. */
static json_t *call(Slack *slack, const Thread *thread, const char *method, const json_t *message,
                    const char *thread_key)
{
    AUTO_JSON json_t *addressed = json_deep_copy(message);
    json_set_text(addressed, "channel", slack->channel);
    if (thread_key)
        json_set_text(addressed, thread_key, thread->timestamp);
    AUTO_FREE char *body = json_to_text(addressed);
    for (int tries = 1;; tries++) {
        Err err;
        Millis pause = 0;
        json_t *answer = call_once(slack, method, body, &pause, &err);
        if (answer)
            return answer;
        if (!pause || tries == MOST_TRIES || !task_sleep(pause)) {
            log_warn("Slack did not take a message about %s: %s: %s", thread->name, method,
                     err.text);
            return NULL;
        }
    }
}

static void send_next(Slack *slack, Thread *thread)
{
    if (!thread->timestamp) {
        thread->summary_due = false;
        AUTO_JSON json_t *answer = call(slack, thread, "chat.postMessage", thread->summary, NULL);
        thread->timestamp = xstrdup(json_str(answer, "ts"));
        /* The next news tries to open the thread again. */
        if (!thread->timestamp)
            json_array_clear(thread->replies);
        else if (slack->opened)
            slack->opened(slack->context);
    } else if (json_array_size(thread->replies)) {
        AUTO_JSON json_t *reply = json_incref(json_array_get(thread->replies, 0));
        json_array_remove(thread->replies, 0);
        json_decref(call(slack, thread, "chat.postMessage", reply, "thread_ts"));
    } else {
        thread->summary_due = false;
        json_decref(call(slack, thread, "chat.update", thread->summary, "ts"));
    }
}

static void thread_free(Thread *thread)
{
    free(thread->name);
    free(thread->timestamp);
    free(thread->phase);
    json_decref(thread->selected);
    json_decref(thread->summary);
    json_decref(thread->replies);
    free(thread);
}

/* The one with news that has waited longest. Frees those that are over. */
static Thread *next_thread(Slack *slack)
{
    Thread *next = NULL;
    MAP_EACH (&slack->threads, entry) {
        Thread *thread = entry->value;
        if (thread->summary_due || json_array_size(thread->replies))
            next = next && next->served_at <= thread->served_at ? next : thread;
        else if (thread->forgotten)
            thread_free(map_remove(&slack->threads, entry->key));
    }
    return next;
}

static void send_all(void *context)
{
    Slack *slack = context;
    while (!task_cancelled()) {
        Thread *thread = next_thread(slack);
        if (thread) {
            thread->served_at = ++slack->turns;
            send_next(slack, thread);
            continue;
        }
        slack->busy = false;
        signal_notify(&slack->idle);
        signal_wait(&slack->queued, NEVER);
    }
}

Slack *slack_new(Err *err)
{
    Slack *slack = NEW(Slack);
    slack->url = xstrdup(str_or(getenv("SLACK_API_URL"), "https://slack.com/api"));
    if (str_ends(slack->url, "/"))
        slack->url[strlen(slack->url) - 1] = '\0';
    slack->channel = xstrdup(str_or(getenv("SLACK_CHANNEL_ID"), ""));
    slack->cluster = xstrdup(str_or(getenv("CLUSTER_NAME"), ""));
    slack->token_file = xstrdup(str_or(getenv(TOKEN_VARIABLE "_FILE"), NULL));
    slack->http = http_client_new();
    if (!read_token(slack, err) ||
        (!*slack->channel && !err_input(err, "Slack needs a channel in SLACK_CHANNEL_ID"))) {
        slack_free(slack);
        return NULL;
    }
    slack->sender = task_start(send_all, slack);
    return slack;
}

void slack_free(Slack *slack)
{
    if (!slack)
        return;
    bool was_shielded = task_shield();
    if (slack->busy)
        signal_wait(&slack->idle, LAST_WORDS);
    task_unshield(was_shielded);
    task_stop(&slack->sender);
    MAP_FREE_VALUES(&slack->threads, thread_free);
    http_client_free(slack->http);
    char *texts[] = {slack->url, slack->channel, slack->cluster, slack->token, slack->token_file};
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
    free(slack);
}

void slack_on_opened(Slack *slack, void (*opened)(void *context), void *context)
{
    if (!slack)
        return;
    slack->opened = opened;
    slack->context = context;
}

static Thread *thread_new(const json_t *request)
{
    Thread *thread = NEW(Thread);
    thread->name = xstrdup(json_text(request, "metadata.name"));
    thread->timestamp = xstrdup(str_or(json_str(request, "status.threadTimestamp"), NULL));
    if (thread->timestamp)
        thread->phase = xstrdup(json_text(request, "status.phase"));
    const json_t *selected = json_at(request, "status.selectedNodes");
    thread->selected = json_is_object(selected) ? json_deep_copy(selected) : json_object();
    thread->replies = json_array();
    return thread;
}

static void queue_reply(Thread *thread, json_t *message)
{
    if (json_array_size(thread->replies) == MOST_REPLIES)
        json_array_remove(thread->replies, 0);
    json_array_append_new(thread->replies, message);
}

static void note_selected(Thread *thread, const json_t *request)
{
    AUTO_STRLIST StrList fresh = {0};
    size_t i;
    const json_t *node;
    json_array_foreach (json_at(request, "status.currentNodes"), i, node) {
        const char *name = json_text(node, "name");
        if (!json_object_get(thread->selected, name))
            strlist_add(&fresh, name);
        json_object_set_new(thread->selected, name, json_true());
    }
    if (fresh.count)
        queue_reply(thread, slack_nodes_message(&fresh));
}

void slack_report(Slack *slack, const json_t *request)
{
    if (!slack)
        return;
    const char *uid = json_text(request, "metadata.uid");
    const char *phase = json_text(request, "status.phase");
    Thread *thread = map_get(&slack->threads, uid);
    if (!thread && (str_eq(phase, PHASE_SUCCESSFUL) || str_eq(phase, PHASE_FAILED)))
        return;
    if (!thread)
        map_put(&slack->threads, uid, thread = thread_new(request));
    note_selected(thread, request);
    if (!str_eq(phase, thread->phase))
        queue_reply(thread, slack_phase_message(phase));
    str_assign(&thread->phase, phase);
    AUTO_JSON json_t *before = thread->summary;
    thread->summary = slack_summary(request, slack->cluster);
    thread->summary_due |= !json_equal(before, thread->summary);
    slack->busy = true;
    signal_notify(&slack->queued);
}

void slack_stamp(Slack *slack, json_t *request)
{
    const Thread *thread =
        slack ? map_get(&slack->threads, json_text(request, "metadata.uid")) : NULL;
    json_t *status = json_at(request, "status");
    if (!thread || !status)
        return;
    if (thread->timestamp)
        json_set_text(status, "threadTimestamp", thread->timestamp);
    if (json_object_size(thread->selected))
        json_object_set_new(status, "selectedNodes", json_deep_copy(thread->selected));
}

void slack_forget(Slack *slack, const char *uid)
{
    Thread *thread = slack ? map_get(&slack->threads, uid) : NULL;
    if (!thread)
        return;
    thread->forgotten = true;
    signal_notify(&slack->queued);
}
