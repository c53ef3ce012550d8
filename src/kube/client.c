#include "kube/client.h"

#include "base/log.h"
#include "base/metrics.h"
#include "io/fence.h"
#include "io/loop.h"
#include "kube/credentials.h"
#include "kube/reply.h"

#include <stdio.h>

/* Just over the server's own limit of a minute, so that its explanation arrives. */
#define REQUEST_TIMEOUT (65 * SECOND)
/* A connection that is silent for this long, while requests wait on it, is probed. */
#define PROBE_AFTER (15 * SECOND)
/* A watch gets a bookmark each minute; one that stays silent for longer is started again. */
#define STREAM_IDLE (90 * SECOND)
#define RETRY_FOR (15 * SECOND)
#define RETRY_THROTTLED_FOR (2 * MINUTE)
#define UID_TRUSTED_FOR (5 * SECOND)
#define UID_TIMEOUT (10 * SECOND)
#define NOTABLE_CLOCK_STEP MINUTE
#define REPLY_LIMIT (256 * MIB)
enum { MOST_TRIES = 5, LEAST_WINDOW = 2, MOST_WARNINGS = 1000 };

struct Kube {
    Kube *base; /* if set, all below but acting_as is unused */
    StrList acting_as;
    KubeConfig config;
    Credentials *credentials;
    HttpClient *http;
    double window;
    Millis shrunk_at;
    size_t in_window;
    Signal window_opened;
    size_t under_way; /* streams too */
    Millis busy_since;
    Signal became_busy;
    Task *prober;
    bool suspended;
    Millis server_offset; /* from the steady clock */
    char *expected_uid;
    Millis uid_seen_at, broken_at; /* the latter: when a stream last ended, or a request was lost */
    Mutex checking_uid;
    Map warnings_shown;
};

static Metric requests_sent = {"convoy_kube_requests_total",
                               "Requests to API servers; code 0 is no reply.", METRIC_COUNTER,
                               .labels = {"method", "code"}};

/* --request-timeout also shortens the waits that find a dead connection. */
static Millis patience(const Kube *kube, Millis usual, int timeouts)
{
    Millis given = kube->config.request_timeout;
    return given ? MIN(usual, given * timeouts) : usual;
}

static void show_warnings(Kube *kube, const Redactor *redactor, const char *header)
{
    AUTO_STRLIST StrList texts = {0};
    warnings_parse(header, &texts);
    for (size_t i = 0; i < texts.count && kube->warnings_shown.count < MOST_WARNINGS; i++) {
        AUTO_FREE char *text =
            redactor ? redactor_mask(redactor, texts.items[i]) : xstrdup(texts.items[i]);
        if (!map_put(&kube->warnings_shown, text, kube))
            log_warn("the API server says: %s", text);
    }
}

static void note_date(Kube *kube, Millis date, Millis sent_at)
{
    Millis before = kube->server_offset;
    kube->server_offset = server_clock_offset(before, date, sent_at, clock_steady());
    if (!kube->config.sets_clock)
        return;
    clock_follow(kube->server_offset);
    Millis step = llabs(kube->server_offset - before);
    if (step >= NOTABLE_CLOCK_STEP)
        log_warn("the clock here is %s %s the API server's, which is used instead",
                 duration_text((step + MINUTE / 2) / MINUTE * MINUTE).text,
                 kube->server_offset < before ? "ahead of" : "behind");
}

static void note_reply(Kube *kube, const KubeRequest *request, const HttpReply *reply,
                       Millis sent_at)
{
    char code[16];
    snprintf(code, sizeof code, "%d", reply->status);
    SERIES(requests_sent, str_or(request->method, "GET"), code)->value++;
    /* A 5xx may come from a load balancer, with a clock of its own. */
    if (reply->date && reply->status < 500)
        note_date(kube, reply->date, sent_at);
    show_warnings(kube, request->redactor, reply->warnings);
}

bool kube_cluster_uid(Kube *kube, char **out, Err *err)
{
    KubeRequest request = {.path = "/api/v1/namespaces/kube-system",
                           .accept = ACCEPT_METADATA,
                           .timeout = UID_TIMEOUT,
                           .once = true,
                           .urgent = true};
    AUTO_JSON json_t *namespace = kube_call(kube, &request, err);
    *out = xstrdup(json_str(namespace, "metadata.uid"));
    return namespace || err->status == HTTP_FORBIDDEN || err->status == HTTP_NOT_FOUND;
}

void kube_expect_uid(Kube *kube, const char *uid, Millis seen_at)
{
    str_assign(&kube->expected_uid, uid);
    kube->uid_seen_at = seen_at;
}

static bool uid_is_in_doubt(const Kube *kube)
{
    return kube->expected_uid && !kube->suspended &&
           (kube->uid_seen_at <= kube->broken_at ||
            clock_steady() > kube->uid_seen_at + UID_TRUSTED_FOR);
}

/* An address can come to lead to another cluster, which a client notices only as a reconnection. */
static bool check_uid(Kube *kube, bool *differs, Err *err)
{
    if (!mutex_lock(&kube->checking_uid, err))
        return false;
    Millis asked_at = clock_steady();
    AUTO_FREE char *uid = NULL;
    bool asks = uid_is_in_doubt(kube), ok = !asks || kube_cluster_uid(kube, &uid, err);
    *differs = uid && !str_eq(uid, kube->expected_uid);
    if (asks && ok && !*differs)
        kube->uid_seen_at = asked_at;
    mutex_unlock(&kube->checking_uid);
    return *differs ? err_set(err, "%s is another cluster than before", kube->config.server) : ok;
}

/* One try. http brings what is special about it; *serial says which identity was used. */
static bool exchange(Kube *kube, const KubeRequest *request, HttpRequest http, HttpReply *reply,
                     unsigned *serial, Err *err)
{
    if (!request->urgent && uid_is_in_doubt(kube) && !check_uid(kube, &reply->hopeless, err)) {
        reply->unsent = true;
        return false;
    }
    if (kube->suspended && !request->urgent) {
        reply->hopeless = reply->unsent = true;
        return err_set(err, "cannot reach %s", kube->config.server);
    }
    Identity identity;
    if (!credentials_get(kube->credentials, &identity, err)) {
        reply->hopeless = true;
        return false;
    }
    const char *method = str_or(request->method, "GET");
    http.fenced = !request->unfenced && !str_eq(method, "GET");
    if (http.fenced && !fence_allows(err)) {
        reply->hopeless = reply->unsent = true;
        return false;
    }
    *serial = identity.serial;
    const KubeConfig *config = &kube->config;
    AUTO_STRLIST StrList headers = {0};
    strlist_addf(&headers, "Accept: %s", str_or(request->accept, "application/json"));
    if (http.body)
        strlist_addf(&headers, "Content-Type: %s",
                     str_or(request->content_type, "application/json"));
    if (identity.authorization)
        strlist_add(&headers, identity.authorization);
    const StrList *acting_as = request->acting_as ?: &config->impersonation;
    for (size_t i = 0; i < acting_as->count; i++)
        strlist_add(&headers, acting_as->items[i]);

    AUTO_FREE char *url = xasprintf("%s%s", config->server, request->path);
    http.method = request->method;
    http.url = url;
    http.headers = (const char *const *)headers.items;
    http.transport = &(HttpTransport){.ca_pem = config->ca_pem,
                                      .cert_pem = identity.cert_pem,
                                      .key_pem = identity.key_pem,
                                      .server_name = config->tls_server_name,
                                      .proxy_url = config->proxy_url,
                                      .insecure = config->insecure};
    http.limit = REPLY_LIMIT;
    http.single_server = true;
    http.timeout = request->timeout ?: config->request_timeout ?: REQUEST_TIMEOUT;

    if (kube->under_way++ == 0) {
        kube->busy_since = clock_steady();
        signal_notify(&kube->became_busy);
    }
    Millis sent_at = clock_steady();
    bool answered = http_send(kube->http, &http, reply, err);
    kube->under_way--;
    if (!answered || http.on_data)
        kube->broken_at = clock_steady();
    note_reply(kube, request, reply, sent_at);
    log_debug("%s %s: %d", method, request->path, reply->status);
    if (!answered)
        return reply->status ? false : err_wrap(err, "cannot reach %s", config->server);
    if (reply->status / 100 == 2)
        return true;
    AUTO_JSON json_t *status = json_parse(reply->body.data, reply->body.len, err);
    return status_to_error(reply->status, status, buf_text(&reply->body), err);
}

Millis kube_silent_for(const Kube *kube)
{
    return clock_steady() - MAX(http_client_heard_at(kube->http), kube->busy_since);
}

/* The probe shares the connection with the silent requests; if it too gets nothing, that is dead.
 */
static void probe_connection(void *context)
{
    Kube *kube = context;
    Millis period = patience(kube, kube->config.probe_after ?: PROBE_AFTER, 1);
    while (!task_cancelled()) {
        if (kube->under_way == 0) {
            signal_wait(&kube->became_busy, NEVER);
        } else if (kube_silent_for(kube) < period) {
            task_sleep(period - kube_silent_for(kube));
        } else {
            Err err;
            kube_do(
                kube,
                &(KubeRequest){.path = "/version", .timeout = period, .once = true, .urgent = true},
                &err);
            if (!task_cancelled() && kube_silent_for(kube) >= period) {
                http_client_reset(kube->http, "the connection went silent");
                kube->busy_since = clock_steady();
            }
        }
    }
}

Kube *kube_new(KubeConfig *config)
{
    Kube *kube = NEW(Kube);
    kube->config = *config;
    *config = (KubeConfig){0};
    kube->credentials = credentials_new(&kube->config);
    kube->http = http_client_new();
    kube->window = KUBE_WINDOW;
    kube->server_offset = clock_now() - clock_steady();
    kube->prober = task_start(probe_connection, kube);
    return kube;
}

Kube *kube_new_as(Kube *base, const char *user, const StrList *groups)
{
    Kube *kube = NEW(Kube);
    kube->base = base;
    strlist_addf(&kube->acting_as, "Impersonate-User: %s", user);
    for (size_t i = 0; groups && i < groups->count; i++)
        strlist_addf(&kube->acting_as, "Impersonate-Group: %s", groups->items[i]);
    return kube;
}

static KubeRequest as_user(const Kube *kube, const KubeRequest *request)
{
    KubeRequest impersonating = *request;
    impersonating.acting_as = &kube->acting_as;
    return impersonating;
}

void kube_free(Kube *kube)
{
    if (!kube)
        return;
    if (kube->base) {
        strlist_free(&kube->acting_as);
        free(kube);
        return;
    }
    task_stop(&kube->prober);
    http_client_free(kube->http);
    credentials_free(kube->credentials);
    kube_config_free(&kube->config);
    free(kube->expected_uid);
    map_free(&kube->warnings_shown);
    free(kube);
}

void kube_reconnect(Kube *kube)
{
    http_client_reset(kube->http, "the connection was closed");
}

void kube_suspend(Kube *kube)
{
    kube->suspended = true;
    kube_reconnect(kube);
}

void kube_resume(Kube *kube)
{
    kube->suspended = false;
}

const KubeConfig *kube_config(const Kube *kube)
{
    return kube->base ? kube_config(kube->base) : &kube->config;
}

Millis kube_server_time(const Kube *kube)
{
    return kube->base ? kube_server_time(kube->base) : clock_steady() + kube->server_offset;
}

static bool window_has_slot(const Kube *kube)
{
    return kube->in_window < (size_t)kube->window;
}

/* False if cancelled. The request counts as in the window either way, until window_leave. */
static bool window_enter(Kube *kube)
{
    bool has_slot = window_has_slot(kube);
    if (!has_slot && signal_wait(&kube->window_opened, NEVER))
        return true;
    kube->in_window++;
    return has_slot;
}

/* Slots are handed over, or the tasks of a large Release would take back each one that they left,
 * before the request that has waited longest could run. */
static void window_leave(Kube *kube)
{
    kube->in_window--;
    for (; window_has_slot(kube) && !LIST_EMPTY(&kube->window_opened.waiters); kube->in_window++)
        signal_notify_one(&kube->window_opened);
}

/* A request keeps its slot while it waits for another try, so that no new one takes it. But the
 * window may have shrunk meanwhile. */
static bool window_reenter(Kube *kube)
{
    if (kube->in_window <= (size_t)kube->window)
        return true;
    window_leave(kube);
    return window_enter(kube);
}

/* Requests that were in flight together are refused together; that counts once. */
static void window_adjust(Kube *kube, int status, Millis sent_at)
{
    if (status == HTTP_TOO_MANY_REQUESTS && sent_at > kube->shrunk_at) {
        kube->window = MAX(kube->window / 2, LEAST_WINDOW);
        kube->shrunk_at = clock_steady();
    } else if (status / 100 == 2) {
        kube->window = MIN(kube->window + 1 / kube->window, KUBE_WINDOW);
    }
}

/* How long to wait before another try, or NEVER. */
static Millis retry_delay(const HttpReply *reply, const Err *err, unsigned tries, Millis spent)
{
    Millis delay = MAX(reply->retry_after, backoff_delay(tries, 100, 5 * SECOND));
    if (err->status == HTTP_TOO_MANY_REQUESTS)
        return spent + delay < RETRY_THROTTLED_FOR ? delay : NEVER;
    bool may_pass = err->status >= 500 || (err->status == 0 && !reply->hopeless);
    /* One slow failure, such as a dead connection, still gets its second try. */
    bool has_time = tries == 1 ? delay < RETRY_FOR : spent + delay < RETRY_FOR;
    return may_pass && has_time && tries < MOST_TRIES ? delay : NEVER;
}

static bool send_with_retries(Kube *kube, const KubeRequest *request, HttpReply *reply, Err *err)
{
    AUTO_FREE char *encoded = request->body ? json_to_text(request->body) : NULL;
    HttpRequest http = {.body = encoded ? encoded : request->body_text};
    http.body_len = http.body ? strlen(http.body) : 0;
    http.compressed = !http.body && !kube->config.disable_compression;
    Millis started_at = clock_steady();
    for (unsigned tries = 1;; tries++) {
        unsigned serial = 0;
        Millis sent_at = clock_steady();
        bool ok = exchange(kube, request, http, reply, &serial, err);
        if (request->repeated)
            *request->repeated |= reply->resent;
        /* A disruption budget also answers 429, which says nothing of the server's load. */
        if (ok || !str_contains(buf_text(&reply->body), "\"DisruptionBudget\""))
            window_adjust(kube, reply->status, sent_at);
        if (ok)
            return true;
        Millis delay = retry_delay(reply, err, tries, clock_steady() - started_at);
        if (err->status == HTTP_UNAUTHORIZED && credentials_refused(kube->credentials, serial) &&
            tries < 3)
            delay = 0;
        if (delay == NEVER || request->once)
            return false;
        if (!task_sleep(delay) || (!request->urgent && !window_reenter(kube)))
            return err_cancelled(err);
        if (request->repeated)
            *request->repeated |= !reply->unsent && reply->status / 100 != 4;
        http_reply_free(reply);
    }
}

bool kube_send(Kube *kube, const KubeRequest *request, HttpReply *reply, Err *err)
{
    if (kube->base) {
        KubeRequest impersonating = as_user(kube, request);
        return kube_send(kube->base, &impersonating, reply, err);
    }
    *reply = (HttpReply){0};
    if (request->urgent)
        return send_with_retries(kube, request, reply, err);
    bool ok =
        window_enter(kube) ? send_with_retries(kube, request, reply, err) : err_cancelled(err);
    window_leave(kube);
    return ok;
}

json_t *kube_call(Kube *kube, const KubeRequest *request, Err *err)
{
    AUTO_REPLY HttpReply reply = {0};
    if (!kube_send(kube, request, &reply, err))
        return NULL;
    json_t *value = reply_parse(&reply.body, err);
    if (!value)
        err_wrap(err, "the reply of %s", kube_config(kube)->server);
    return value;
}

bool kube_do(Kube *kube, const KubeRequest *request, Err *err)
{
    AUTO_REPLY HttpReply reply = {0};
    return kube_send(kube, request, &reply, err);
}

bool kube_get(Kube *kube, const char *path, const char *accept, json_t **out, Err *err)
{
    *out = kube_call(kube, &(KubeRequest){.path = path, .accept = accept}, err);
    return *out || (err->status == HTTP_NOT_FOUND && !status_is_unserved(err));
}

bool kube_stream(Kube *kube, const KubeRequest *request,
                 bool (*on_data)(void *context, Buf *body, Err *err), void *context, bool *answered,
                 Err *err)
{
    if (kube->base) {
        KubeRequest impersonating = as_user(kube, request);
        return kube_stream(kube->base, &impersonating, on_data, context, answered, err);
    }
    AUTO_REPLY HttpReply reply = {0};
    HttpRequest http = {
        .on_data = on_data, .context = context, .idle_timeout = patience(kube, STREAM_IDLE, 3)};
    unsigned serial = 0;
    bool ok = exchange(kube, request, http, &reply, &serial, err);
    *answered = reply.status != 0;
    if (ok)
        return true;
    if (err->status == HTTP_UNAUTHORIZED)
        credentials_refused(kube->credentials, serial);
    if (reply.retry_after)
        task_sleep(MIN(reply.retry_after, MINUTE));
    return false;
}
