#include "source/git/about.h"

#include "base/str.h"

/* They are stored with each sync in the history. */
enum { LONGEST_SUBJECT = 160, LONGEST_AUTHOR = 80 };

static void set_start_of(json_t *about, const char *key, const char *text, size_t len, size_t most)
{
    bool is_cut = len > most;
    for (len = MIN(len, most); is_cut && len > 0 && (text[len] & 0xc0) == 0x80;)
        len--;
    AUTO_FREE char *shown = xasprintf("%.*s%s", (int)len, text, is_cut ? "..." : "");
    str_make_printable(shown);
    json_set_text(about, key, str_trim(shown));
}

/* NULL where no web page is known. */
static char *page_of(const char *repository, const char *id)
{
    bool is_web = str_starts(repository, "https://") || str_starts(repository, "http://");
    const char *scheme_end = strstr(repository, "://");
    if (!is_web && (scheme_end ? !str_starts(repository, "ssh://") : !strchr(repository, ':')))
        return NULL;
    const char *host = scheme_end ? scheme_end + strlen("://") : repository;
    const char *at = memchr(host, '@', strcspn(host, "/"));
    host = at ? at + 1 : host;
    const char *after_host = host + strcspn(host, scheme_end ? "/" : ":");
    AUTO_FREE char *path = xstrdup(after_host + strspn(after_host, ":/"));
    while (str_ends(path, "/"))
        path[strlen(path) - 1] = '\0';
    size_t kept = strlen(path) - (str_ends(path, ".git") ? strlen(".git") : 0);
    return xasprintf("%s://%.*s/%.*s/%s/%s", str_starts(repository, "http://") ? "http" : "https",
                     (int)strcspn(host, is_web ? "/" : ":/"), host, (int)kept, path,
                     str_starts(host, "bitbucket.org") ? "commits" : "commit", id);
}

json_t *commit_about(const char *id, const char *object, const char *repository)
{
    json_t *about = json_pack("{ss}", "id", id);
    const char *body = strstr(object, "\n\n"), *author = strstr(object, "\nauthor ");
    if (author && (!body || author < body)) {
        author += strlen("\nauthor ");
        set_start_of(about, "author", author, strcspn(author, "<\n"), LONGEST_AUTHOR);
    }
    if (body) {
        body += strspn(body, "\r\n");
        set_start_of(about, "subject", body, strcspn(body, "\r\n"), LONGEST_SUBJECT);
    }
    AUTO_FREE char *url = page_of(repository, id);
    json_set_text(about, "url", url);
    return about;
}
