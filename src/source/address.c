#include "source/address.h"

#include "base/str.h"

#include <ctype.h>
#include <curl/curl.h>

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

static bool has_space_or_control(const char *text)
{
    for (; *text; text++)
        if (*text == ' ' || iscntrl((unsigned char)*text))
            return true;
    return false;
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
    out->url = xstrdup(text);
    out->shown = xstrdup(text);
    return true;
}

bool address_parse(SourceType type, const char *url, Address *out, Err *err)
{
    *out = (Address){0};
    if (str_empty(url) || has_space_or_control(url))
        return err_input(err, "the URL is empty, or holds a space or a control character");
    if (str_starts(url, "http://") || str_starts(url, "https://"))
        return parse_web(url, out, err);
    if (type == SOURCE_HELM)
        return err_input(err, "a Helm URL must be http:// or https://");
    return parse_git(url, out, err);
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
