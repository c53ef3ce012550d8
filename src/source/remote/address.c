#include "source/remote/address.h"

#include "base/str.h"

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

bool url_is_well_formed(const char *url, Err *err)
{
    return (!str_empty(url) && !strchr(url, ' ') && !has_control(url)) ||
           err_input(err, "the URL is empty, or holds a space or a control character");
}

bool url_is_web(const char *url)
{
    return str_starts(url, "http://") || str_starts(url, "https://");
}

/* Decoding fails on a control character. */
static bool take_login_part(CURLU *url, CURLUPart part, char **out)
{
    AUTO_FREE char *encoded = url_part(url, part, 0);
    *out = url_part(url, part, CURLU_URLDECODE);
    curl_url_set(url, part, NULL, 0);
    return *out || str_empty(encoded);
}

bool address_parse_web(const char *text, Address *out, Err *err)
{
    *out = (Address){0};
    if (!url_is_well_formed(text, err))
        return false;
    if (!url_is_web(text))
        return err_input(err, "the URL must be http:// or https://");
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

bool address_add_login(Address *address, const Remote *remote, Err *err)
{
    if (remote->ssh_key && !address_is_ssh(address))
        return err_input(err, "an ssh key needs an ssh URL");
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

bool address_reached_from(const Address *home, UrlParser *parse, const char *url, Address *out,
                          Err *err)
{
    if (!parse(url, out, err))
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

bool url_is_under(const char *url, const char *base)
{
    size_t len = strlen(base) - str_ends(base, "/");
    return strncmp(url, base, len) == 0 && (url[len] == '\0' || url[len] == '/') &&
           !str_contains(url + len, "..") && !strchr(url + len, '%');
}
