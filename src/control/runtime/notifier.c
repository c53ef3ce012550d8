#include "control/runtime/notifier.h"

#include "base/bom.h"
#include "base/log.h"
#include "base/metrics.h"
#include "control/runtime/publish.h"
#include "control/runtime/routes.h"
#include "io/file.h"
#include "io/loop.h"

/* Slack takes one message a second. What happens meanwhile goes into the next. */
#define MESSAGE_EVERY SECOND
#define SEND_TIMEOUT (10 * SECOND)
#define LAST_WORDS (3 * SECOND)
enum { MOST_QUEUED = 200, MOST_LINES = 10, MOST_TRIES = 8 };

static Metric outcomes = {"convoy_notifications_total", "Messages to Slack and webhooks.",
                          METRIC_COUNTER, .labels = {"receiver", "result"}};

typedef struct Receiver {
    const char *name, *url_file;
    json_t *routes; /* that lead here */
    json_t *(*format)(const char *sender, json_t *events, size_t omitted);
    Notifier *notifier;
    json_t *queued;
    size_t omitted;
    bool sending;
    Signal changed;
    Task *task;
} Receiver;

struct Notifier {
    const char *sender;
    HttpClient *http;
    Receiver *receivers;
    size_t count;
};

static json_t *for_webhook(const char *sender, json_t *events, size_t omitted)
{
    return json_pack("{s:i,s:s*,s:O,s:I}", "version", 1, "sender", sender, "events", events,
                     "omitted", (json_int_t)omitted);
}

static const char *headline_of(const char *category)
{
    return str_eq(category, NOTIFY_FINISHED)   ? "finished rollout of"
           : str_eq(category, NOTIFY_APPROVAL) ? "approval needed for"
           : str_eq(category, NOTIFY_ROLLBACK) ? "rollback of"
           : str_eq(category, NOTIFY_GUARD)    ? "guard of"
                                               : "failure of";
}

/* As plain_text blocks, in which Slack reads no mention, link or markup. */
static json_t *for_slack(const char *sender, json_t *events, size_t omitted)
{
    json_t *blocks = json_array();
    size_t count = json_array_size(events), shown = MIN(count, MOST_LINES);
    for (size_t i = 0; i <= shown; i++) {
        const json_t *event = json_array_get(events, i);
        AUTO_BUF Buf line = {0};
        if (i < shown)
            buf_addf(&line, "%s%s%s %s/%s: %s: %s", str_or(sender, ""), sender ? ": " : "",
                     json_text(event, "kind"), json_text(event, "namespace"),
                     json_text(event, "name"), json_text(event, "reason"),
                     json_text(event, "message"));
        else if (count + omitted > shown)
            buf_addf(&line, "and %zu more; see `convoy status -A`", count + omitted - shown);
        if (line.len)
            json_array_append_new(blocks, json_pack("{s:s,s:{s:s,s:s,s:b}}", "type", "section",
                                                    "text", "type", "plain_text", "text", line.data,
                                                    "emoji", false));
    }
    /* The text is what a phone shows, and is made only of our own words. */
    const json_t *first = json_array_get(events, 0);
    return json_pack("{s:o,s:o}", "text",
                     json_sprintf("convoy: %s a %s%s", headline_of(json_text(first, "category")),
                                  json_text(first, "kind"), count > 1 ? ", and more" : ""),
                     "blocks", blocks);
}

static bool receiver_takes(const Receiver *receiver, const json_t *object, const char *category)
{
    size_t i;
    const json_t *route;
    json_array_foreach (receiver->routes, i, route)
        if (route_takes(route, object, category))
            return true;
    return false;
}

static void hear(void *context, const json_t *object, const char *category, const char *reason,
                 const char *message)
{
    Notifier *notifier = context;
    if (notifier->count == 0)
        return;
    AUTO_JSON json_t *event = json_pack(
        "{s:s,s:s,s:s,s:s,s:s,s:s,s:s}", "time", time_text(clock_now()).text, "category", category,
        "kind", json_text(object, "kind"), "namespace", json_text(object, "metadata.namespace"),
        "name", json_text(object, "metadata.name"), "reason", reason, "message", message);
    for (size_t i = 0; i < notifier->count; i++) {
        Receiver *receiver = &notifier->receivers[i];
        if (!receiver_takes(receiver, object, category))
            continue;
        if (json_array_size(receiver->queued) < MOST_QUEUED)
            json_array_append(receiver->queued, event);
        else
            receiver->omitted++;
        signal_notify(&receiver->changed);
    }
}

static char *read_url(const char *file, Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!file_read(file, 16 * KIB, &text, err))
        return NULL;
    AUTO_FREE char *all = buf_take(&text);
    const char *url = str_trim(all + bom_length(all, strlen(all)));
    if ((str_starts(url, "https://") || str_starts(url, "http://")) && !strpbrk(url, " \t\r\n"))
        return xstrdup(url);
    err_input(err, "%s: must hold one http or https URL", file);
    return NULL;
}

/* Gives how long to wait before another try, 0 if it is delivered, or NEVER. */
static Millis post(const Receiver *receiver, const char *body, unsigned tries, Err *err)
{
    Millis delay = tries < MOST_TRIES ? backoff_delay(tries, SECOND, MINUTE) : NEVER;
    AUTO_FREE char *url = read_url(receiver->url_file, err);
    const char *const headers[] = {"Content-Type: application/json", NULL};
    HttpRequest request = {"POST",      url, headers, body, strlen(body), .timeout = SEND_TIMEOUT,
                           .limit = MIB};
    AUTO_REPLY HttpReply reply = {0};
    if (!url || !http_send(receiver->notifier->http, &request, &reply, err))
        return delay;
    if (reply.status / 100 == 2)
        return 0;
    err_set(err, "it answered %d", reply.status);
    bool may_pass = reply.status >= 500 || reply.status == HTTP_TOO_MANY_REQUESTS;
    return may_pass ? MAX(delay, MIN(reply.retry_after, MINUTE)) : NEVER;
}

static void send_queued(Receiver *receiver)
{
    AUTO_JSON json_t *message =
        receiver->format(receiver->notifier->sender, receiver->queued, receiver->omitted);
    AUTO_FREE char *body = json_to_text(message);
    json_array_clear(receiver->queued);
    receiver->omitted = 0;
    Err err;
    Millis delay;
    for (unsigned tries = 1; (delay = post(receiver, body, tries, &err)) != 0; tries++)
        if (delay == NEVER || !task_sleep(delay))
            break;
    SERIES(outcomes, receiver->name, delay ? "lost" : "sent")->value++;
    if (delay)
        log_warn("a notification to the %s receiver is lost: %s", receiver->name, err.text);
}

static void deliver(void *context)
{
    Receiver *receiver = context;
    while (!task_cancelled()) {
        if (json_array_size(receiver->queued) == 0) {
            signal_wait(&receiver->changed, NEVER);
            continue;
        }
        receiver->sending = true;
        send_queued(receiver);
        receiver->sending = false;
        signal_notify(&receiver->changed);
        task_sleep(MESSAGE_EVERY);
    }
}

static const char *kind_of(const json_t *route)
{
    return json_at(route, "slack") ? "slack" : "webhook";
}

static json_t *read_routes(const NotifyOptions *options, Err *err)
{
    AUTO_JSON json_t *wanted =
        options->categories ? categories_parse(options->categories, err) : NULL;
    if (options->categories && !wanted) {
        err_wrap(err, "--notify-on");
        return NULL;
    }
    AUTO_BUF Buf text = {0};
    const char *file = options->routes_file;
    AUTO_JSON json_t *routes = !file                              ? json_array()
                               : file_read(file, MIB, &text, err) ? routes_read(file, &text, err)
                                                                  : NULL;
    const char *const given[][2] = {{"slack", options->slack_file},
                                    {"webhook", options->webhook_file}};
    for (size_t i = 0; i < COUNT(given); i++)
        if (given[i][1])
            json_array_append_new(routes, json_pack("{sosO*}", given[i][0],
                                                    json_string_nocheck(given[i][1]), "categories",
                                                    wanted));
    size_t i;
    const json_t *route;
    json_array_foreach (routes, i, route) {
        AUTO_FREE char *url = read_url(json_text(route, kind_of(route)), err);
        if (!url)
            return NULL;
    }
    return TAKE(routes);
}

/* Routes to one file share a receiver, which gets an event once. */
static void add_route(Notifier *notifier, json_t *route)
{
    const char *kind = kind_of(route), *file = json_text(route, kind);
    Receiver *receiver = notifier->receivers, *end = receiver + notifier->count;
    while (receiver < end && !(str_eq(receiver->name, kind) && str_eq(receiver->url_file, file)))
        receiver++;
    if (receiver == end) {
        *receiver = (Receiver){kind,         file,
                               json_array(), json_at(route, "slack") ? for_slack : for_webhook,
                               notifier,     .queued = json_array()};
        receiver->task = task_start(deliver, receiver);
        notifier->count++;
    }
    json_array_append(receiver->routes, route);
}

Notifier *notifier_start(const NotifyOptions *options, Err *err)
{
    AUTO_JSON json_t *routes = read_routes(options, err);
    if (!routes)
        return NULL;
    Notifier *notifier = NEW(Notifier);
    *notifier = (Notifier){.sender = options->sender,
                           .http = json_array_size(routes) ? http_client_new() : NULL,
                           .receivers = xcalloc(json_array_size(routes), sizeof(Receiver))};
    for (size_t i = 0; i < json_array_size(routes); i++)
        add_route(notifier, json_array_get(routes, i));
    reports_listen(hear, notifier);
    return notifier;
}

void notifier_stop(Notifier *notifier)
{
    reports_listen(NULL, NULL);
    bool was_shielded = task_shield();
    Millis deadline = clock_steady() + LAST_WORDS;
    for (size_t i = 0; i < notifier->count; i++) {
        Receiver *receiver = &notifier->receivers[i];
        while ((receiver->sending || json_array_size(receiver->queued)) &&
               clock_steady() < deadline)
            signal_wait(&receiver->changed, deadline - clock_steady());
        task_stop(&receiver->task);
        json_decref(receiver->queued);
        json_decref(receiver->routes);
    }
    task_unshield(was_shielded);
    if (notifier->http)
        http_client_free(notifier->http);
    free(notifier->receivers);
    free(notifier);
}
