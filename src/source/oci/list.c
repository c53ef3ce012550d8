#include "source/oci/list.h"

#include "base/semver.h"
#include "source/oci/session.h"
#include "source/oci/syntax.h"

enum { TAGS_PER_PAGE = 1000, MAX_PAGES = 1000 };
#define PAGE_LIMIT (16 * MIB)

typedef struct {
    char *tag; /* NULL for a bare digest */
    char sha256[65];
} Pin;

static bool has_three_parts(const char *version)
{
    size_t dots = 0;
    for (const char *at = version; *at && *at != '-' && *at != '+'; at++)
        dots += *at == '.';
    return dots == 2;
}

/* Beside whole versions, "1234567" is more likely a commit than the highest of them. */
static bool is_better(const char *version, const char *than)
{
    if (than && has_three_parts(version) != has_three_parts(than))
        return has_three_parts(version);
    Version ours, theirs;
    return !than || (version_parse(version, &ours) && version_parse(than, &theirs) &&
                     version_compare(&ours, &theirs) > 0);
}

static void note_highest(const json_t *tags, const VersionRange *range, char **highest)
{
    for (size_t i = 0; i < json_array_size(tags); i++) {
        AUTO_FREE char *text =
            oci_version_of_tag(str_or(json_string_value(json_array_get(tags, i)), ""));
        Version version;
        if (text && version_parse(text, &version) && version_range_allows(range, &version) &&
            is_better(text, *highest))
            str_assign(highest, text);
    }
}

/* A registry need not send a link, so a full page may have another after it. NULL if not full. */
static char *guess_link(const json_t *tags)
{
    const char *last = json_string_value(json_array_get(tags, TAGS_PER_PAGE - 1));
    if (json_array_size(tags) != TAGS_PER_PAGE || !last || !oci_is_tag(last))
        return NULL;
    return xasprintf("list?n=%d&last=%s", TAGS_PER_PAGE, last);
}

/* As a registry may whose own links hold something other than a tag. */
static bool refuses_guess(const Err *err)
{
    return err->status / 100 == 4 && err->status != STATUS_TOO_MANY_REQUESTS;
}

/* Moves *url to the next page, or to NULL after the last. */
static bool turn_page(const Address *registry, const char *link, char **url, Err *err)
{
    AUTO_FREE char *current = TAKE(*url);
    AUTO_FREE char *folder = xstrndup(current, strcspn(current, "?"));
    if (!link)
        return true;
    *strrchr(folder, '/') = '\0';
    AUTO_FREE char *target = url_in_folder(folder, link);
    AUTO_ADDRESS Address next = {0};
    if (!address_reached_from(registry, address_parse_web, target, &next, err) || next.foreign)
        return err_set(err, "the next page of tags is not at the registry");
    /* One that does not page at all gives the same tags again. */
    if (!str_eq(next.url, current))
        *url = TAKE(next.url);
    return true;
}

static bool find_highest(OciSession *session, const char *name, const VersionRange *range,
                         char **highest, Err *err)
{
    const Address *registry = &session->job->address;
    AUTO_FREE char *url = xasprintf("%s/%s/tags/list?n=%d", registry->url, name, TAGS_PER_PAGE);
    bool guessed = false;
    for (int pages = 0; url; pages++) {
        if (pages == MAX_PAGES)
            return err_input(err, "more than %d pages of tags", MAX_PAGES);
        AUTO_REPLY HttpReply reply = {0};
        if (!oci_get(session, url, PAGE_LIMIT, &reply, err))
            return guessed && refuses_guess(err);
        AUTO_JSON json_t *page = json_parse(buf_text(&reply.body), reply.body.len, err);
        const json_t *tags = json_object_get(page, "tags");
        if (!json_is_array(tags) && !json_is_null(tags))
            return err_set(err, "the answer is not a list of tags");
        note_highest(tags, range, highest);
        AUTO_FREE char *link = reply.link ? oci_next_link(reply.link) : NULL;
        guessed = !link;
        if (guessed)
            link = guess_link(tags);
        if (!turn_page(registry, link, &url, err))
            return false;
    }
    return true;
}

static bool pin_tag(OciSession *session, const char *name, const char *version, Pin *out, Err *err)
{
    AUTO_FREE char *tag = oci_tag_of_version(version);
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

/* An entry's name is this key, its id the tag, and sha256 the digest; or else url says why there is
 * none. */
static char *selector_key(const json_t *selector)
{
    return xasprintf("%s\n%s", json_text(selector, "name"), json_text(selector, "version"));
}

static bool add_selector(OciSession *session, const json_t *selector, Listing *listing,
                         size_t *denied, Err *err)
{
    bool is_chart = session->job->remote->kind->only_charts;
    const char *name = json_text(selector, "name");
    const char *version = str_or(json_str(selector, "version"), is_chart ? "*" : "latest");
    AUTO_FREE char *key = selector_key(selector);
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
    Listing *listing = listing_new(&oci_source, job->address.url);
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

static const ListingEntry *find_selector(const Listing *listing, const json_t *selector)
{
    AUTO_FREE char *key = selector_key(selector);
    return listing_find(listing, key);
}

bool oci_covers(const Listing *listing, const json_t *selector)
{
    return find_selector(listing, selector) != NULL;
}

bool oci_resolve(const Listing *listing, const json_t *selector, Revision *out, Err *err)
{
    const char *name = json_text(selector, "name");
    const ListingEntry *entry = find_selector(listing, selector);
    if (!entry)
        return err_set(err, "%s has not been looked up yet", name);
    if (!*entry->sha256)
        return err_input(err, "%s", entry->url);
    out->id = xasprintf("sha256:%s", entry->sha256);
    out->name = xstrdup(name);
    out->label = xasprintf("%s%s%s@%.7s", name, *entry->id ? ":" : "", entry->id, entry->sha256);
    return true;
}
