#include "source/git/url.h"

#include "base/str.h"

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

bool git_url_parse(const char *text, Address *out, Err *err)
{
    if (url_is_web(text))
        return address_parse_web(text, out, err);
    *out = (Address){0};
    if (!url_is_well_formed(text, err))
        return false;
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

static bool parse_file(const char *url, Address *out, Err *err)
{
    *out = (Address){0};
    if (!str_starts(url, "file:///") || !url_is_well_formed(url, err))
        return err_input(err, "a file URL must be file:///PATH, without spaces");
    out->url = xstrdup(url);
    out->shown = xstrdup(url);
    return true;
}

bool git_locate(const Remote *remote, Address *out, Err *err)
{
    if (!str_starts(remote->url, "file:"))
        return git_url_parse(remote->url, out, err);
    return remote->allow_file
               ? parse_file(remote->url, out, err)
               : err_input(err, "file: URLs need the controller's flag --allow-file-sources");
}

bool git_locate_submodule(const Address *home, const char *url, Address *out, Err *err)
{
    return str_starts(home->url, "file:") && str_starts(url, "file:")
               ? parse_file(url, out, err)
               : address_reached_from(home, git_url_parse, url, out, err);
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

char *git_url_bare(const char *url, size_t len)
{
    size_t address = MIN(len, strcspn(url, "#"));
    AUTO_FREE char *copy = str_lower(xstrndup(url, address));
    char *scheme_end = strstr(copy, "://"), *host = scheme_end ? scheme_end + 3 : copy;
    char *at = memchr(host, '@', strcspn(host, "/"));
    host = at ? at + 1 : host;
    if (!scheme_end && strchr(host, ':'))
        *strchr(host, ':') = '/';
    while (str_ends(host, "/"))
        host[strlen(host) - 1] = '\0';
    size_t kept = strlen(host) - (str_ends(host, ".git") ? strlen(".git") : 0);
    return xasprintf("%.*s%.*s", (int)kept, host, (int)(len - address), url + address);
}
