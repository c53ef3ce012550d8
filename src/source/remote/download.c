#include "source/remote/download.h"

#include "base/codec.h"
#include "io/file.h"
#include "io/loop.h"

#include <curl/curl.h>

enum { MOST_TRIES = 4 };
#define FIRST_PAUSE ((Millis)500)
#define LONGEST_PAUSE (5 * SECOND)

typedef struct {
    Millis until; /* by the steady clock */
    Err refusal;
} Hold;

char *download_roots(const char *ca_pem)
{
    Buf roots = {0};
    buf_addf(&roots, "%s\n", ca_pem);
    const char *system =
        str_or(getenv("SSL_CERT_FILE"), curl_version_info(CURLVERSION_NOW)->cainfo);
    Err none_installed;
    if (system)
        file_read(system, 16 * MIB, &roots, &none_installed);
    return buf_take(&roots);
}

void download_add_basic_login(StrList *headers, const Address *address)
{
    if (!address->username)
        return;
    AUTO_FREE char *pair = xasprintf("%s:%s", address->username, address->password);
    AUTO_BUF Buf encoded = {0};
    base64_encode(pair, strlen(pair), &encoded);
    strlist_addf(headers, "Authorization: Basic %s", buf_text(&encoded));
}

void download_add_login(StrList *headers, const Address *address)
{
    if (address->is_token)
        strlist_addf(headers, "Authorization: Bearer %s", address->password);
    else
        download_add_basic_login(headers, address);
}

static bool asks_for_pause(const HttpReply *reply)
{
    return reply->status == STATUS_TOO_MANY_REQUESTS ||
           (reply->status == STATUS_UNAVAILABLE && reply->retry_after);
}

bool download_patiently(HttpClient *http, const HttpRequest *request, HttpReply *reply, Err *err)
{
    for (unsigned tries = 1; http_send(http, request, reply, err); tries++) {
        if (!asks_for_pause(reply) || reply->retry_after > LONGEST_PAUSE || tries == MOST_TRIES)
            return true;
        if (!task_sleep(MAX(reply->retry_after, backoff_delay(tries, FIRST_PAUSE, LONGEST_PAUSE))))
            return err_cancelled(err);
        http_reply_free(reply);
    }
    return false;
}

static void drop_holds_until(Map *holds, Millis time)
{
    MAP_EACH (holds, entry)
        if (((const Hold *)entry->value)->until <= time)
            free(map_remove(holds, entry->key));
}

void download_holds_free(Map *holds)
{
    drop_holds_until(holds, NEVER);
    map_free(holds);
}

static const Hold *add_hold(Map *holds, const char *key, const HttpReply *reply)
{
    Hold *hold = NEW(Hold);
    hold->until = clock_steady() + reply->retry_after;
    err_set(&hold->refusal, "the server answered %d, and wants no request before %s", reply->status,
            time_text(clock_now() + reply->retry_after).text);
    hold->refusal.status = reply->status;
    drop_holds_until(holds, clock_steady());
    free(map_put(holds, key, hold));
    return hold;
}

bool download(const FetchJob *job, const Address *address, HttpRequest request, HttpReply *reply,
              Err *err)
{
    HttpTransport transport = {.ca_pem = job->roots,
                               .insecure = job->remote->insecure && !address->foreign};
    request.transport = &transport;
    request.timeout = 5 * MINUTE;
    request.idle_timeout = MINUTE;
    request.follow_redirects = true;
    /* A limit may be that of one login, which must not hold up another's sources. */
    AUTO_FREE char *key = xasprintf("%s %s", remote_key(job->remote).hex, address->origin);
    const Hold *hold = map_get(job->holds, key);
    if (!hold || hold->until <= clock_steady()) {
        if (!download_patiently(job->http, &request, reply, err))
            return false;
        if (!asks_for_pause(reply) || !reply->retry_after)
            return true;
        hold = add_hold(job->holds, key, reply);
    }
    *err = hold->refusal;
    return false;
}

bool download_succeeded(const HttpReply *reply, Err *err)
{
    if (reply->status == STATUS_OK)
        return true;
    err_set(err, "the server answered %d", reply->status);
    err->status = reply->status;
    return false;
}
