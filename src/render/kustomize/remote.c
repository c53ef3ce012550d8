#include "render/kustomize/remote.h"

#include "source/git/refs.h"
#include "source/kinds.h"

#define HTTPS "https://"

/* Past that many names; or the end. */
static const char *skip_names(const char *at, int count)
{
    for (; count > 0 && *at; count--)
        at = strchrnul(at + 1, '/');
    return at;
}

/* NULL where nothing marks it as a repository. */
static const char *end_of_repository(const char *host, bool has_ref)
{
    const char *mark;
    if ((mark = strstr(host, "/_git/")))
        return skip_names(mark, 2);
    if ((mark = strstr(host, "//")))
        return mark;
    if ((mark = strstr(strchrnul(host, '/'), ".git/")) || str_ends(host, ".git"))
        return mark ? mark + strlen(".git") : host + strlen(host);
    bool is_file = str_ends(host, ".yaml") || str_ends(host, ".yml") || str_ends(host, ".json") ||
                   str_contains(host, "/download/");
    return !is_file && (has_ref || str_starts(host, "github.com/")) ? skip_names(host, 3) : NULL;
}

static char *ref_of(const char *query)
{
    AUTO_FREE char *copy = xstrdup(query);
    char *ref = NULL;
    for (char *rest = copy, *pair; (pair = strsep(&rest, "&"));)
        if (str_starts(pair, "ref=") || (!ref && str_starts(pair, "version=")))
            str_assign(&ref, strchr(pair, '=') + 1);
    return ref;
}

bool remote_base_parse(const char *entry, RemoteBase *out, Err *err)
{
    *out = (RemoteBase){0};
    entry += str_starts(entry, "git::") ? strlen("git::") : 0;
    if (!str_starts(entry, HTTPS) && !str_starts(entry, "github.com/"))
        return err_input(err, "only https URLs are fetched");
    entry += str_starts(entry, HTTPS) ? strlen(HTTPS) : 0;
    if (strcspn(entry, "@") < strcspn(entry, "/"))
        return err_input(err, "a URL may not hold a login");
    const char *query = strchrnul(entry, '?');
    AUTO_FREE char *host = xstrndup(entry, (size_t)(query - entry));
    AUTO_FREE char *ref = ref_of(query + (*query == '?'));
    const char *end = end_of_repository(host, ref != NULL);
    if (!end) {
        out->url = xasprintf(HTTPS "%s", entry);
        return true;
    }
    out->url = xasprintf(HTTPS "%.*s", (int)(end - host), host);
    out->path = xstrdup(end + strspn(end, "/"));
    out->ref = xstrdup(str_or(ref, ""));
    return true;
}

void remote_base_free(RemoteBase *base)
{
    free(base->url);
    free(base->path);
    free(base->ref);
}

static bool resolve_as(const Listing *listing, const char *what, const char *ref, Revision *out,
                       Err *err)
{
    AUTO_JSON json_t *selector = json_pack("{s:s}", what, ref);
    return listing_resolve(listing, selector, out, err);
}

Checkout *remote_base_checkout(SourceCache *cache, const RemoteBase *base, Err *err)
{
    Remote remote = {.kind = &git_source, .url = base->url};
    Listing *listing = source_list(cache, &remote, NULL, err);
    CLEANUP(revision_free) Revision revision = {0};
    const char *ref = str_eq(base->ref, "HEAD") ? "" : base->ref;
    bool pinned = listing && (resolve_as(listing, is_commit_hash(ref) ? "commit" : "tag", ref,
                                         &revision, err) ||
                              resolve_as(listing, "branch", ref, &revision, err) ||
                              err_input(err, "%s has no tag or branch \"%s\"", base->url, ref));
    listing_unref(listing);
    return pinned ? source_checkout(cache, &remote, &revision, err) : NULL;
}
