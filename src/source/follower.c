#include "source/follower.h"

#include "base/bom.h"
#include "io/file.h"
#include "source/fetch.h"
#include "source/git/url.h"
#include "source/kinds.h"

#define CREDENTIAL_LIMIT MIB

struct GitFollower {
    GitFollowed followed;
    SourceCache *cache;
    Checkout *checkout;
    Revision revision;
};

/* Leaves *out alone if there is no such file. */
static bool read_credential(const char *dir, const char *name, const char **out, Err *err)
{
    AUTO_FREE char *path = path_join(dir, name);
    AUTO_BUF Buf text = {0};
    if (!file_exists(path))
        return true;
    if (!file_read(path, CREDENTIAL_LIMIT, &text, err))
        return false;
    if (strlen(buf_text(&text)) != text.len)
        return err_input(err, "%s: not text", path);
    buf_drop_front(&text, bom_length(text.data, text.len));
    /* ssh refuses a key with CRLF, and a last line break is no part of a password. */
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] != '\r')
            text.data[len++] = text.data[i];
    while (len > 0 && text.data[len - 1] == '\n')
        len--;
    if (len == 0)
        return err_input(err, "%s: empty", path);
    *out = xstrndup(text.data, len);
    return true;
}

static Remote *read_remote(const GitFollowed *followed, Err *err)
{
    AUTO_REMOTE Remote *remote =
        remote_copy(&(Remote){.kind = &git_source, .url = followed->url, .allow_file = true});
    const char *dir = followed->credentials;
    if (!dir)
        return TAKE(remote);
    const struct {
        const char *name, **text;
    } files[] = {{"username", &remote->username},
                 {"password", &remote->password},
                 {"token", &remote->token},
                 {"identity", &remote->ssh_key},
                 {"known_hosts", &remote->known_hosts},
                 {"ca.crt", &remote->ca_pem}};
    bool any = false;
    for (size_t i = 0; i < COUNT(files); i++) {
        if (!read_credential(dir, files[i].name, files[i].text, err))
            return NULL;
        any |= *files[i].text != NULL;
    }
    if (!any) {
        err_input(err, "%s: holds none of username, password, token, identity, known_hosts, ca.crt",
                  dir);
        return NULL;
    }
    return TAKE(remote);
}

static bool check_address(const GitFollowed *followed, Err *err)
{
    AUTO_ADDRESS Address address = {0};
    if (!git_url_parse(followed->url, &address, err))
        return false;
    if (address.username)
        return err_input(err, "the URL holds a login, which every user of this machine can see; "
                              "put it in the folder of credentials");
    AUTO_REMOTE Remote *remote = read_remote(followed, err);
    if (remote && address_is_ssh(&address) && (!remote->ssh_key || !remote->known_hosts))
        return err_input(err, "ssh needs identity and known_hosts in the folder of credentials");
    return remote != NULL;
}

GitFollower *git_follower_open(const GitFollowed *followed, Err *err)
{
    if (!check_address(followed, err))
        return NULL;
    SourceCache *cache =
        source_cache_open(str_or(followed->cache_dir, str_or(getenv("TMPDIR"), "/tmp")), err);
    if (!cache)
        return NULL;
    GitFollower *follower = NEW(GitFollower);
    *follower = (GitFollower){.followed = *followed, .cache = cache};
    return follower;
}

void git_follower_close(GitFollower *follower)
{
    if (!follower)
        return;
    checkout_release(follower->checkout);
    revision_free(&follower->revision);
    source_cache_close(follower->cache);
    free(follower);
}

static bool find_newest(GitFollower *follower, const Remote *remote, Revision *out, Err *err)
{
    AUTO_JSON json_t *selector = json_object();
    json_set_text(selector, "branch", follower->followed.branch);
    Listing *listing = source_list(follower->cache, remote, NULL, err);
    bool ok = listing && listing_resolve(listing, selector, out, err);
    listing_unref(listing);
    return ok;
}

bool git_follower_update(GitFollower *follower, Err *err)
{
    AUTO_REMOTE Remote *remote = read_remote(&follower->followed, err);
    CLEANUP(revision_free) Revision newest = {0};
    bool listed = remote && find_newest(follower, remote, &newest, err);
    Err damage;
    if (follower->checkout && !checkout_verify(follower->checkout, &damage))
        checkout_release(TAKE(follower->checkout));
    if (!listed)
        return false;
    if (follower->checkout && str_eq(newest.id, follower->revision.id))
        return true;
    Checkout *checkout = source_checkout(follower->cache, remote, &newest, err);
    if (!checkout)
        return false;
    checkout_release(follower->checkout);
    revision_free(&follower->revision);
    follower->checkout = checkout;
    follower->revision = newest;
    newest = (Revision){0};
    return true;
}

const char *git_follower_dir(const GitFollower *follower)
{
    return follower->checkout ? checkout_dir(follower->checkout) : NULL;
}

const char *git_follower_label(const GitFollower *follower)
{
    return follower->revision.label;
}
