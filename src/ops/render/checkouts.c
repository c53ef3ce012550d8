#include "ops/render/checkouts.h"

#include "io/file.h"

bool checkouts_check(const StrList *checkouts, Err *err)
{
    for (size_t i = 0; i < checkouts->count; i++) {
        const char *equals = strchr(checkouts->items[i], '=');
        if (!equals)
            return err_input(err, "--checkout: write it as URL=DIR");
        if (!file_is_dir(equals + 1))
            return err_input(err, "--checkout: %s is not a folder", equals + 1);
    }
    return true;
}

/* "example.com/team/shop", also for "git@example.com:team/shop.git". A "#REVISION" stays. */
static char *bare_url(const char *url, size_t len)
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

const char *checkout_for(const StrList *checkouts, const char *url)
{
    AUTO_FREE char *wanted = bare_url(url, strlen(url));
    for (size_t i = 0; i < checkouts->count; i++) {
        const char *each = checkouts->items[i], *equals = strchr(each, '=');
        AUTO_FREE char *given = bare_url(each, (size_t)(equals - each));
        if (str_eq(given, wanted))
            return equals + 1;
    }
    return NULL;
}

bool url_has_login(const char *url)
{
    return str_starts(url, "http") && strpbrk(url, "@?");
}
