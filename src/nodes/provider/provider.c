#include "nodes/provider/provider.h"

#include "base/bom.h"
#include "io/fence.h"
#include "io/file.h"
#include "io/loop.h"

#include <curl/curl.h>

enum { MOST_TRIES = 4 };
#define FIRST_PAUSE ((Millis)100)
#define LONGEST_PAUSE (10 * SECOND)

bool cloud_retry(CloudTry *attempt, void *context, Err *err)
{
    for (unsigned tries = 1;; tries++) {
        Millis asked = 0;
        if (attempt(context, &asked, err))
            return true;
        if (err->kind != ERR_FAILED || tries == MOST_TRIES)
            return false;
        Millis pause = backoff_delay(tries, FIRST_PAUSE, LONGEST_PAUSE);
        if (!task_sleep(MAX(pause, MIN(asked, LONGEST_PAUSE))))
            return err_cancelled(err);
    }
}

bool cloud_send(HttpClient *http, const HttpRequest *request, HttpReply *reply, Err *err)
{
    if (!fence_allows(err))
        return false;
    HttpRequest fenced = *request;
    fenced.fenced = true;
    if (http_send(http, &fenced, reply, err))
        return true;
    if (reply->hopeless)
        err->kind = ERR_INPUT;
    return false;
}

bool cloud_status_passes(int status)
{
    return status == 408 || status == 429 || status >= 500;
}

CloudGroup *cloud_add_group(CloudGroups *groups, const char *name)
{
    CloudGroup *group = ARRAY_PUSH(groups->items, groups->count);
    group->name = xstrdup(name);
    return group;
}

CloudInstance *cloud_add_instance(CloudGroup *group, const char *provider_id, const char *state,
                                  MachineStage stage, int64_t weight)
{
    group->capacity += stage <= MACHINE_IN_SERVICE ? weight : 0;
    CloudInstance *instance = ARRAY_PUSH(group->instances, group->count);
    *instance = (CloudInstance){xstrdup(provider_id), str_printable_copy(state), stage, weight,
                                .can_withdraw = stage == MACHINE_IN_SERVICE};
    return instance;
}

MachineStage cloud_stage_of(const char *state)
{
    if (str_eq(state, "InService"))
        return MACHINE_IN_SERVICE;
    if (str_ends(state, "Standby") || str_starts(state, "Warmed:"))
        return MACHINE_ON_STANDBY;
    return str_starts(state, "Terminat") || str_starts(state, "Detach") ? MACHINE_LEAVING
                                                                        : MACHINE_STARTING;
}

json_t *cloud_version_new(const char *image, const char *kubernetes)
{
    return str_empty(image) ? NULL
                            : json_pack("{ssss*}", "image", image, "kubernetesVersion",
                                        str_or(kubernetes, NULL));
}

char *cloud_read_token(const char *path, Err *err)
{
    AUTO_BUF Buf text = {0};
    if (!file_read(path, 64 * KIB, &text, err))
        return NULL;
    bool is_text = text.len && strlen(text.data) == text.len;
    const char *token = is_text ? str_trim(text.data + bom_length(text.data, text.len)) : "";
    if (!str_empty(token) && !strpbrk(token, "\r\n"))
        return xstrdup(token);
    err_input(err, "%s does not hold one line with a token", path);
    return NULL;
}

UrlKind cloud_url_kind(const char *url, char **host)
{
    CURLU *parsed = curl_url();
    char *scheme = NULL, *name = NULL;
    UrlKind kind = URL_INVALID;
    if (!curl_url_set(parsed, CURLUPART_URL, url, CURLU_DISALLOW_USER) &&
        !curl_url_get(parsed, CURLUPART_SCHEME, &scheme, 0) &&
        !curl_url_get(parsed, CURLUPART_HOST, &name, 0)) {
        if (str_eq(scheme, "https"))
            kind = URL_TLS;
        else if (str_eq(scheme, "http"))
            kind = http_host_is_loopback(name) ? URL_LOOPBACK : URL_PLAIN;
    }
    if (host && kind != URL_INVALID)
        *host = xstrdup(name);
    curl_free(scheme);
    curl_free(name);
    curl_url_cleanup(parsed);
    return kind;
}
