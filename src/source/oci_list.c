#include "source/oci_list.h"

#include "base/semver.h"
#include "source/listing.h"
#include "source/oci_session.h"
#include "source/oci_syntax.h"

enum { TAGS_PER_PAGE = 1000, MAX_PAGES = 1000 };
#define PAGE_LIMIT (16 * MIB)

typedef struct {
    char *tag; /* NULL for a bare digest */
    char sha256[65];
} Pin;

/* A tag cannot hold the "+" of a version's build, so helm writes "_". */
static char *respell(const char *text, char from, char to)
{
    char *copy = xstrdup(text);
    for (char *at = copy; (at = strchr(at, from)); at++)
        *at = to;
    return copy;
}

static bool is_higher(const char *version, const char *than)
{
    Version ours, theirs;
    return !than || (version_parse(version, &ours) && version_parse(than, &theirs) &&
                     version_compare(&ours, &theirs) > 0);
}

static bool read_page(const Buf *body, const VersionRange *range, char **highest, Err *err)
{
    AUTO_JSON json_t *page = json_parse(buf_text(body), body->len, err);
    const json_t *tags = json_object_get(page, "tags");
    if (!json_is_array(tags) && !json_is_null(tags))
        return err_set(err, "the answer is not a list of tags");
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const char *tag = str_or(json_string_value(json_array_get(tags, i)), "");
        AUTO_FREE char *text = respell(tag, '_', '+');
        Version version;
        if (oci_is_tag(tag) && version_parse(text, &version) &&
            version_range_allows(range, &version) && is_higher(text, *highest))
            str_assign(highest, text);
    }
    return true;
}

/* Moves *url to the next page, or to NULL after the last. */
static bool turn_page(const Address *registry, const HttpReply *reply, char **url, Err *err)
{
    AUTO_FREE char *link = reply->link ? oci_next_link(reply->link) : NULL;
    AUTO_FREE char *folder = xstrndup(*url, strcspn(*url, "?"));
    free(TAKE(*url));
    if (!link)
        return true;
    *strrchr(folder, '/') = '\0';
    AUTO_FREE char *target = url_in_folder(folder, link);
    AUTO_ADDRESS Address next = {0};
    if (!address_reached_from(registry, SOURCE_OCI, target, &next, err) || next.foreign)
        return err_set(err, "the next page of tags is not at the registry");
    *url = TAKE(next.url);
    return true;
}

static bool find_highest(OciSession *session, const char *name, const VersionRange *range,
                         char **highest, Err *err)
{
    const Address *registry = &session->job->address;
    AUTO_FREE char *url = xasprintf("%s/%s/tags/list?n=%d", registry->url, name, TAGS_PER_PAGE);
    for (int pages = 0; url; pages++) {
        if (pages == MAX_PAGES)
            return err_input(err, "more than %d pages of tags", MAX_PAGES);
        AUTO_REPLY HttpReply reply = {0};
        if (!oci_get(session, url, PAGE_LIMIT, &reply, err) ||
            !read_page(&reply.body, range, highest, err) || !turn_page(registry, &reply, &url, err))
            return false;
    }
    return true;
}

static bool pin_tag(OciSession *session, const char *name, const char *version, Pin *out, Err *err)
{
    AUTO_FREE char *tag = respell(version, '+', '_');
    if (!oci_is_tag(tag)) {
        err_input(err, "not a tag");
        err->status = STATUS_NOT_FOUND;
        return false;
    }
    AUTO_JSON json_t *manifest = oci_get_manifest(session, name, tag, out->sha256, err);
    out->tag = manifest ? xstrdup(version) : NULL;
    return manifest != NULL;
}

/* version is a digest, TAG@DIGEST, a tag, or else a range. */
static bool pin(OciSession *session, const char *name, const char *version, Pin *out, Err *err)
{
    if (!oci_is_name(name))
        return err_input(err, "not a valid name in an OCI registry");
    const char *at = strchr(version, '@'), *digest = at ? at + 1 : version;
    if (oci_digest_hex(digest)) {
        /* It cannot move, but it can go, and so can the right to read it. */
        AUTO_JSON json_t *manifest = oci_get_manifest(session, name, digest, out->sha256, err);
        out->tag = at ? xstrndup(version, (size_t)(at - version)) : NULL;
        return manifest || (err->status == STATUS_NOT_FOUND &&
                            err_input(err, "the registry has no %s", digest));
    }
    if (pin_tag(session, name, version, out, err))
        return true;
    if (err->status != STATUS_NOT_FOUND)
        return false;
    AUTO_RANGE VersionRange range = {0};
    AUTO_FREE char *highest = NULL;
    if (version_range_parse(version, &range, err) &&
        !find_highest(session, name, &range, &highest, err) &&
        (highest || err->status != STATUS_NOT_FOUND))
        return false;
    return highest ? pin_tag(session, name, highest, out, err)
                   : err_input(err, "the registry has no tag that matches \"%s\"", version);
}

static bool is_denial(const Err *err)
{
    return err->status == STATUS_UNAUTHORIZED || err->status == STATUS_FORBIDDEN;
}

static bool add_selector(OciSession *session, const json_t *selector, Listing *listing,
                         size_t *denied, Err *err)
{
    bool is_chart = session->job->remote->type == SOURCE_HELM;
    const char *name = json_text(selector, "name");
    const char *version = str_or(json_str(selector, "version"), is_chart ? "*" : "latest");
    AUTO_FREE char *key = listing_selector_key(selector);
    Pin found = {0};
    bool pinned = pin(session, name, version, &found, err);
    AUTO_FREE char *tag = found.tag;
    if (pinned)
        return listing_add(listing, key, str_or(tag, ""), "", found.sha256, err);
    err_wrap(err, "%s", name);
    *denied += is_denial(err);
    return (err->kind == ERR_INPUT || is_denial(err)) &&
           listing_add(listing, key, "", err->text, "", err);
}

/* With nothing to look up, this still shows whether the registry answers and takes the login. */
static bool greet(OciSession *session, Err *err)
{
    const Address *address = &session->job->address;
    AUTO_FREE char *url = xasprintf("%s/v2/", address->origin);
    AUTO_REPLY HttpReply reply = {0};
    return oci_get(session, url, 0, &reply, err) || (is_denial(err) && !address->username);
}

Listing *oci_list(const FetchJob *job, const Listing *previous, Err *err)
{
    (void)previous;
    AUTO_OCI_SESSION OciSession session = {.job = job};
    Listing *listing = listing_new(SOURCE_OCI, job->address.url);
    size_t count = json_array_size(job->remote->wanted), denied = 0;
    bool ok = count > 0 || greet(&session, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_selector(&session, json_array_get(job->remote->wanted, i), listing, &denied, err);
    /* Registries also deny what does not exist, so only a denial of all is the login's fault. */
    if (ok && (count == 0 || denied < count))
        return listing;
    listing_unref(listing);
    return NULL;
}
