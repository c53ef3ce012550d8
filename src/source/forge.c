#include "source/forge.h"

#include "base/text.h"
#include "source/job.h"
#include "source/login/github_app.h"
#include "source/remote/download.h"

#include <strings.h>

#define POST_TIMEOUT (20 * SECOND)
enum { LONGEST_DESCRIPTION = 140, STATUS_BAD_REQUEST = 400, STATUS_UNPROCESSABLE = 422 };

static bool is_github(const Forge *forge)
{
    return str_eq(forge->provider, "github");
}

/* "team/shop", from a URL of any form that git takes. */
static char *project_of(const Address *repository)
{
    const char *scheme_end = strstr(repository->shown, "://");
    const char *path =
        scheme_end ? strchrnul(scheme_end + strlen("://"), '/') : strchrnul(repository->shown, ':');
    path += strspn(path, ":/");
    char *project = xstrndup(path, strlen(path) - str_ends(path, "/"));
    if (str_ends(project, ".git"))
        project[strlen(project) - strlen(".git")] = '\0';
    return project;
}

static char *api_of(const FetchJob *job, const Forge *forge)
{
    if (forge->api || job->remote->app_api)
        return xstrdup(forge->api ?: job->remote->app_api);
    const char *origin = str_or(job->address.origin, "");
    const char *host = origin + (address_is_ssh(&job->address) ? strlen("ssh://") : 0);
    AUTO_FREE char *web =
        host == origin ? xstrdup(origin)
                       : xasprintf("https://%.*s:443", (int)(strrchr(host, ':') - host), host);
    return is_github(forge) ? github_api_of(&(Address){.origin = web})
                            : xasprintf("%s/api/v4", web);
}

static char *status_url(const Address *api, const Forge *forge, char *project, const char *commit)
{
    Buf url = {0};
    buf_addf(&url, "%s%s%s", api->shown, str_ends(api->shown, "/") ? "" : "/",
             is_github(forge) ? "repos" : "projects");
    /* To GitLab the whole path is one segment. */
    for (char *segment; (segment = strsep(&project, is_github(forge) ? "/" : ""));) {
        buf_adds(&url, "/");
        buf_add_url_escaped(&url, segment);
    }
    buf_adds(&url, "/statuses/");
    buf_add_url_escaped(&url, commit);
    return buf_take(&url);
}

/* GitHub refuses a longer one, and characters of four bytes. */
static char *fit_description(const char *text)
{
    Buf fitted = {0};
    for (size_t count = 0; *text && count < LONGEST_DESCRIPTION; count++) {
        size_t width = 1;
        while (((unsigned char)text[width] & 0xc0) == 0x80)
            width++;
        if (count + 1 == LONGEST_DESCRIPTION && text[width])
            buf_adds(&fitted, "\u2026");
        else
            buf_add(&fitted, width < 4 ? text : "?", width < 4 ? width : 1);
        text += width;
    }
    return buf_take(&fitted);
}

static char *status_body(const Forge *forge, const CommitStatus *status)
{
    static const char *const states[][2] = {[COMMIT_WAITING] = {"pending", "pending"},
                                            [COMMIT_DEPLOYED] = {"success", "success"},
                                            [COMMIT_FAILED] = {"failed", "failure"},
                                            [COMMIT_DROPPED] = {"canceled", "error"}};
    AUTO_FREE char *description = fit_description(status->description);
    text_flatten(description);
    AUTO_JSON json_t *body =
        json_pack("{ssssssss*}", "state", states[status->state][is_github(forge)],
                  is_github(forge) ? "context" : "name", status->context, "description",
                  description, "target_url", forge->link);
    return json_to_text(body);
}

typedef struct {
    const Forge *forge;
    const CommitStatus *status;
    Millis *pause;
} Post;

static bool read_answer(const Post *post, const HttpReply *reply, const char *token, Err *err)
{
    AUTO_JSON json_t *answer = json_parse(buf_text(&reply->body), reply->body.len, &(Err){0});
    const char *message = json_text(answer, "message");
    /* That is how GitLab says that the commit has this state already. */
    if (reply->status / 100 == 2 || str_starts(message, "Cannot transition status"))
        return true;
    bool is_limited = reply->status == STATUS_TOO_MANY_REQUESTS ||
                      (reply->status == STATUS_FORBIDDEN && strcasestr(message, "rate limit"));
    *post->pause = reply->retry_after ?: is_limited ? MINUTE : 0;
    bool is_final = reply->status == STATUS_BAD_REQUEST || reply->status == STATUS_UNPROCESSABLE;
    (is_final ? err_input : err_set)(err, "the server answered %d: %s", reply->status,
                                     str_or(message, "no explanation"));
    remote_redact(&(Remote){.token = token}, err);
    return false;
}

static bool post_status(void *context, const FetchJob *job, Err *err)
{
    const Post *post = context;
    const char *token = post->forge->token ?: job->address.password;
    if (!token || strpbrk(token, "\r\n"))
        return err_set(err, token ? "the token holds a line break"
                                  : "the source has no token or password; set tokenRef");
    AUTO_FREE char *base = api_of(job, post->forge);
    AUTO_ADDRESS Address api = {0};
    if (!address_reached_from(&job->address, address_parse_web, base, &api, err))
        return err_set(err, "its API: %s", err->text);
    AUTO_FREE char *project = project_of(&job->address);
    AUTO_FREE char *url = status_url(&api, post->forge, project, post->status->commit);
    AUTO_FREE char *body = status_body(post->forge, post->status);
    AUTO_FREE char *login = xasprintf("Authorization: Bearer %s", token);
    const char *const headers[] = {login, "Content-Type: application/json", NULL};
    HttpTransport transport = {.ca_pem = job->roots,
                               .insecure = job->remote->insecure && !api.foreign};
    HttpRequest request = {
        "POST",      url, headers, body, strlen(body), &transport, .timeout = POST_TIMEOUT,
        .limit = MIB};
    AUTO_REPLY HttpReply reply = {0};
    return http_send(job->http, &request, &reply, err) && read_answer(post, &reply, token, err);
}

bool forge_post_status(SourceCache *cache, const Remote *remote, const Forge *forge,
                       const CommitStatus *status, Millis *pause, Err *err)
{
    *pause = 0;
    return source_run_job(cache, remote, post_status, &(Post){forge, status, pause}, err);
}
