#include "source/login/docker_config.h"

#include "base/codec.h"
#include "base/str.h"

#include <fnmatch.h>

typedef struct {
    char *host; /* with its port */
    char *path; /* with a slash at each end */
} Location;

static void location_free(Location *location)
{
    free(location->host);
    free(location->path);
}
#define AUTO_LOCATION CLEANUP(location_free)

/* `docker login` writes a bare host, or a URL that ends in the version of the API. */
static Location location_of(const char *name)
{
    static const char *const hub[] = {"index.docker.io", "registry-1.docker.io"};
    const char *scheme_end = strstr(name, "://");
    const char *host = scheme_end ? scheme_end + strlen("://") : name;
    const char *path = host + strcspn(host, "/?#");
    Location out = {str_lower(xstrndup(host, (size_t)(path - host))),
                    xasprintf("%s%s", path, str_ends(path, "/") ? "" : "/")};
    if (str_ends(out.host, ":443"))
        out.host[strlen(out.host) - strlen(":443")] = '\0';
    if (STR_IN(out.host, hub))
        str_assign(&out.host, "docker.io");
    if (str_eq(out.path, "/v1/") || str_eq(out.path, "/v2/"))
        str_assign(&out.path, "/");
    return out;
}

static size_t count_parts(const char *host)
{
    size_t count = 1;
    for (; *host; host++)
        count += *host == '.' || *host == ':';
    return count;
}

/* 0 if it does not fit. As for the kubelet, a "*" stands for one label of the host. */
static size_t fit(const Location *entry, const Location *wanted)
{
    bool exact = str_eq(entry->host, wanted->host);
    bool same_host = exact || (count_parts(entry->host) == count_parts(wanted->host) &&
                               fnmatch(entry->host, wanted->host, 0) == 0);
    return same_host && str_starts(wanted->path, entry->path) ? 2 * strlen(entry->path) + exact : 0;
}

static bool read_entry(const json_t *entry, Remote *remote, Err *err)
{
    if (*json_text(entry, "identitytoken"))
        return err_input(err,
                         "an identitytoken is not supported; use a password or an access token");
    if (*json_text(entry, "registrytoken")) {
        remote->token = xstrdup(json_text(entry, "registrytoken"));
        return true;
    }
    AUTO_BUF Buf pair = {0};
    if (!*json_text(entry, "auth"))
        buf_addf(&pair, "%s:%s", json_text(entry, "username"), json_text(entry, "password"));
    else if (!base64_decode(json_text(entry, "auth"), &pair))
        return err_input(err, "auth is not base64");
    const char *text = buf_text(&pair), *colon = strchr(text, ':');
    if (!colon || !colon[1])
        return err_input(err, "it has no password; credential helpers are not run");
    remote->username = xstrndup(text, (size_t)(colon - text));
    /* `echo user:password | base64` adds a line break. */
    remote->password = xstrndup(colon + 1, strcspn(colon + 1, "\r\n"));
    return true;
}

/* These hand out their tokens on another host, which Docker's config has no place for. */
static const char *known_token_service(const char *host)
{
    return str_eq(host, "docker.io")             ? "https://auth.docker.io"
           : str_eq(host, "registry.gitlab.com") ? "https://gitlab.com"
                                                 : NULL;
}

bool docker_config_apply(const char *text, Remote *remote, Err *err)
{
    /* Its error could quote a password. */
    json_error_t syntax;
    AUTO_JSON json_t *config = json_loads(text, 0, &syntax);
    if (!config)
        return err_input(err, "line %d: not JSON", syntax.line);
    if (!json_is_object(json_at(config, "auths")))
        return err_input(err, "it has no mapping named auths");
    AUTO_LOCATION Location wanted = location_of(remote->url);
    const char *name, *best = NULL;
    const json_t *entry;
    size_t best_fit = 0;
    json_object_foreach (json_at(config, "auths"), name, entry) {
        AUTO_LOCATION Location location = location_of(name);
        if (fit(&location, &wanted) > best_fit) {
            best_fit = fit(&location, &wanted);
            best = name;
        }
    }
    if (!best)
        return true;
    if (!remote->token_service)
        remote->token_service = xstrdup(known_token_service(wanted.host));
    return read_entry(json_object_get(json_at(config, "auths"), best), remote, err) ||
           err_wrap(err, "the entry for %s", wanted.host);
}
