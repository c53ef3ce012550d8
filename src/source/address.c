#include "source/address.h"

#include "base/str.h"
#include "source/oci/syntax.h"

#include <ctype.h>
#include <curl/curl.h>
#include <strings.h>

static void url_cleanup(CURLU **url)
{
    curl_url_cleanup(*url);
}
#define AUTO_URL CLEANUP(url_cleanup)

static char *url_part(CURLU *url, CURLUPart part, unsigned flags)
{
    char *text = NULL;
    curl_url_get(url, part, &text, flags);
    char *copy = xstrdup(text);
    curl_free(text);
    return copy;
}

static bool has_control(const char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            return true;
    return false;
}

static bool has_space_or_control(const char *text)
{
    return strchr(text, ' ') || has_control(text);
}

/* Decoding fails on a control character. */
static bool take_login_part(CURLU *url, CURLUPart part, char **out)
{
    AUTO_FREE char *encoded = url_part(url, part, 0);
    *out = url_part(url, part, CURLU_URLDECODE);
    curl_url_set(url, part, NULL, 0);
    return *out || str_empty(encoded);
}

static bool parse_web(const char *text, Address *out, Err *err)
{
    AUTO_URL CURLU *url = curl_url();
    if (curl_url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK)
        return err_input(err, "the URL is not valid; in a password, percent-encode / ? # and @");
    AUTO_FREE char *username = NULL;
    AUTO_FREE char *password = NULL;
    if (!take_login_part(url, CURLUPART_USER, &username) ||
        !take_login_part(url, CURLUPART_PASSWORD, &password))
        return err_input(err, "the URL's user or password holds a control character");
    if (!str_empty(username) || !str_empty(password)) {
        out->username = xstrdup(str_or(username, ""));
        out->password = xstrdup(str_or(password, ""));
    }
    curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0);
    out->url = url_part(url, CURLUPART_URL, 0);
    curl_url_set(url, CURLUPART_QUERY, NULL, 0);
    out->shown = url_part(url, CURLUPART_URL, 0);
    AUTO_FREE char *scheme = url_part(url, CURLUPART_SCHEME, 0);
    AUTO_FREE char *host = url_part(url, CURLUPART_HOST, 0);
    AUTO_FREE char *port = url_part(url, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    out->origin = xasprintf("%s://%s:%s", scheme, host, port);
    return true;
}

/* [user@]host:path, which git takes for ssh. */
static bool is_scp_style(const char *text)
{
    const char *colon = strchr(text, ':');
    return colon && colon > text && colon[1] && !memchr(text, '/', (size_t)(colon - text)) &&
           !str_contains(text, "://") && colon[1] != ':' && !str_starts(text, "file:");
}

/* host is followed by the port, if the URL has a scheme, and then by the path. */
static char *ssh_origin(const char *host, bool has_scheme)
{
    const char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    size_t len = bracket ? (size_t)(bracket + 1 - host) : strcspn(host, ":/");
    const char *port = has_scheme && host[len] == ':' ? host + len + 1 : "22";
    return xasprintf("ssh://%.*s:%.*s", (int)len, host, (int)strcspn(port, "/"), port);
}

static bool parse_git(const char *text, Address *out, Err *err)
{
    bool has_scheme = str_starts(text, "ssh://") || str_starts(text, "git://");
    if (!has_scheme && !is_scp_style(text))
        return err_input(err, "a Git URL must be http://, https://, ssh://, git:// or "
                              "user@host:path");
    const char *authority = has_scheme ? text + strlen("ssh://") : text;
    const char *at = memrchr(authority, '@', strcspn(authority, "/"));
    const char *host = at ? at + 1 : authority;
    if (at && memchr(authority, ':', (size_t)(at - authority)))
        return err_input(err, "only an http or https URL can hold a password");
    if (*authority == '-' || *host == '-')
        return err_input(err, "the URL's user or host begins with \"-\"");
    if (!*host || *host == '/')
        return err_input(err, "the URL has no host");
    /* git decodes the URL and looks for brackets before it splits it, and would see another host.
     */
    size_t authority_len = strcspn(authority, has_scheme ? "/" : ":");
    if (memchr(authority, '%', authority_len) || strchr(host + 1, '[') ||
        memchr(authority, '[', (size_t)(host - authority)))
        return err_input(err, "the URL holds a \"%%\" or a \"[\" where it cannot stand");
    if (str_contains(text, "%5B") || str_contains(text, "%5b"))
        return err_input(err, "the URL holds an encoded \"[\"");
    out->url = xstrdup(text);
    out->shown = xstrdup(text);
    out->origin = str_starts(text, "git://") ? NULL : ssh_origin(host, has_scheme);
    return true;
}

bool address_parse(SourceType type, const char *url, Address *out, Err *err)
{
    *out = (Address){0};
    if (str_empty(url) || has_space_or_control(url))
        return err_input(err, "the URL is empty, or holds a space or a control character");
    if (str_starts(url, "http://") || str_starts(url, "https://"))
        return parse_web(url, out, err);
    if (type != SOURCE_GIT)
        return err_input(err, "the URL must be http:// or https://");
    return parse_git(url, out, err);
}

static bool parse_oci(const Remote *remote, Address *out, Err *err)
{
    if (!str_starts(remote->url, "oci://") || strpbrk(remote->url, "?#@"))
        return err_input(err, "the URL must be oci://HOST or oci://HOST/PATH");
    const char *rest = remote->url + strlen("oci://"), *path = rest + strcspn(rest, "/");
    AUTO_FREE char *host = xstrndup(rest, (size_t)(path - rest));
    int path_len = (int)strlen(path) - str_ends(path, "/");
    AUTO_FREE char *api = xasprintf("%s://%s/v2%.*s", remote->plain_http ? "http" : "https",
                                    oci_api_host(host), path_len, path);
    if (!*host)
        return err_input(err, "the URL has no host");
    if (!address_parse(SOURCE_OCI, api, out, err))
        return false;
    str_assign(&out->shown, remote->url);
    return true;
}

static bool parse_file(const char *url, Address *out, Err *err)
{
    if (!str_starts(url, "file:///") || has_space_or_control(url))
        return err_input(err, "a file URL must be file:///PATH, without spaces");
    out->url = xstrdup(url);
    out->shown = xstrdup(url);
    return true;
}

static bool add_login(const Remote *remote, Address *address, Err *err)
{
    if (!remote->password && !remote->token)
        return true;
    if (!str_starts(address->origin, "http"))
        return err_input(err, "a password or token needs an http, https or oci URL");
    address->is_token = !remote->password;
    str_assign(&address->username, str_or(remote->username, TOKEN_USERNAME));
    str_assign(&address->password, address->is_token ? remote->token : remote->password);
    return (!has_control(address->username) && !has_control(address->password)) ||
           err_input(err, "the user, password or token holds a control character");
}

bool address_of_remote(const Remote *remote, Address *out, Err *err)
{
    *out = (Address){0};
    bool is_file = remote->type == SOURCE_GIT && str_starts(remote->url, "file:");
    if (is_file && !remote->allow_file)
        return err_input(err, "file: URLs need the controller's flag --allow-file-sources");
    bool ok = is_file                 ? parse_file(remote->url, out, err)
              : remote_is_oci(remote) ? parse_oci(remote, out, err)
                                      : address_parse(remote->type, remote->url, out, err);
    if (ok && remote->ssh_key && !address_is_ssh(out))
        return err_input(err, "an ssh key needs an ssh URL");
    return ok && add_login(remote, out, err);
}

bool address_reached_from(const Address *home, SourceType type, const char *url, Address *out,
                          Err *err)
{
    *out = (Address){0};
    if (str_starts(home->url, "file:") && str_starts(url, "file:"))
        return parse_file(url, out, err);
    if (!address_parse(type, url, out, err))
        return false;
    out->foreign = !home->origin || !out->origin || strcasecmp(home->origin, out->origin) != 0;
    if (!out->foreign && !out->username) {
        out->username = xstrdup(home->username);
        out->password = xstrdup(home->password);
        out->is_token = home->is_token;
    }
    return true;
}

bool address_is_ssh(const Address *address)
{
    return str_starts(address->origin, "ssh://");
}

void address_free(Address *address)
{
    free(address->url);
    free(address->shown);
    free(address->origin);
    free(address->username);
    free(address->password);
    *address = (Address){0};
}

char *url_in_folder(const char *base, const char *reference)
{
    if (str_contains(reference, "://"))
        return xstrdup(reference);
    size_t len = strcspn(base, "?");
    const char *query = strchr(reference, '?') ? "" : base + len;
    while (len > 0 && base[len - 1] == '/')
        len--;
    AUTO_FREE char *folder = xasprintf("%.*s/", (int)len, base);
    AUTO_FREE char *relative = xasprintf("%s%s", reference, query);
    AUTO_URL CURLU *url = curl_url();
    if (curl_url_set(url, CURLUPART_URL, folder, 0) != CURLUE_OK ||
        curl_url_set(url, CURLUPART_URL, relative, 0) != CURLUE_OK)
        return NULL;
    return url_part(url, CURLUPART_URL, 0);
}

char *url_of_submodule(const char *repository, const char *reference)
{
    if (!str_starts(reference, "./") && !str_starts(reference, "../"))
        return xstrdup(reference);
    const char *scheme_end = strstr(repository, "://");
    const char *path = scheme_end ? strchr(scheme_end + strlen("://"), '/') : NULL;
    if (!scheme_end && (path = strchr(repository, ':')))
        path++;
    if (!path)
        return NULL;
    size_t len = strcspn(path, "?");
    for (;; reference = strchr(reference, '/') + 1) {
        while (len > 0 && path[len - 1] == '/')
            len--;
        if (str_starts(reference, "./"))
            continue;
        if (!str_starts(reference, "../"))
            break;
        if (len == 0)
            return NULL;
        while (len > 0 && path[len - 1] != '/')
            len--;
    }
    return xasprintf("%.*s%s%s", (int)(path + len - repository), repository,
                     len > 0 || *path == '/' ? "/" : "", reference);
}

bool url_is_under(const char *url, const char *base)
{
    size_t len = strlen(base) - str_ends(base, "/");
    return strncmp(url, base, len) == 0 && (url[len] == '\0' || url[len] == '/') &&
           !str_contains(url + len, "..") && !strchr(url + len, '%');
}
