#include "ops/render/checkouts.h"

#include "io/file.h"
#include "source/git/url.h"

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

const char *checkout_for(const StrList *checkouts, const char *url)
{
    AUTO_FREE char *wanted = git_url_bare(url, strlen(url));
    for (size_t i = 0; i < checkouts->count; i++) {
        const char *each = checkouts->items[i], *equals = strchr(each, '=');
        AUTO_FREE char *given = git_url_bare(each, (size_t)(equals - each));
        if (str_eq(given, wanted))
            return equals + 1;
    }
    return NULL;
}

bool url_has_login(const char *url)
{
    return str_starts(url, "http") && strpbrk(url, "@?");
}
