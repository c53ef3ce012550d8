/* Pins a selector to one revision of a listing. No I/O. */
#include "source/fetch.h"

#include "base/semver.h"
#include "base/str.h"
#include "source/address.h"
#include "source/listing.h"

#define HEADS "refs/heads/"
#define TAGS "refs/tags/"

/* The version that an entry offers to this search, or NULL. */
typedef const char *VersionOfFn(const ListingEntry *entry, const char *chart);

static const char *tag_version(const ListingEntry *entry, const char *chart)
{
    (void)chart;
    return str_starts(entry->name, TAGS) ? entry->name + strlen(TAGS) : NULL;
}

static const char *chart_version(const ListingEntry *entry, const char *chart)
{
    return str_eq(entry->name, chart) ? entry->id : NULL;
}

/* *out is NULL if nothing matches. A version that is spelled just as asked wins, as in helm. */
static bool find_newest(const Listing *listing, VersionOfFn *version_of, const char *chart,
                        const char *wanted, const ListingEntry **out, Err *err)
{
    AUTO_RANGE VersionRange range = {0};
    bool is_range = version_range_parse(wanted, &range, err);
    Version newest = {0}, version;
    *out = NULL;
    for (size_t i = 0; i < listing->count; i++) {
        const char *text = version_of(&listing->entries[i], chart);
        if (text && chart && str_eq(text, wanted)) {
            *out = &listing->entries[i];
            return true;
        }
        if (text && version_parse(text, &version) && version_range_allows(&range, &version) &&
            (!*out || version_compare(&version, &newest) > 0)) {
            *out = &listing->entries[i];
            newest = version;
        }
    }
    return is_range;
}

static const ListingEntry *find_name(const Listing *listing, const char *name)
{
    for (size_t i = 0; i < listing->count; i++)
        if (str_eq(listing->entries[i].name, name))
            return &listing->entries[i];
    return NULL;
}

static bool pin_commit(const char *name, const char *commit, Revision *out)
{
    out->id = xstrdup(commit);
    out->name = xstrdup(name);
    out->label = xasprintf("%s%s%.7s", str_or(name, ""), name ? "@" : "", commit);
    return true;
}

static bool resolve_ref(const Listing *listing, const char *what, const char *prefix,
                        const char *name, Revision *out, Err *err)
{
    if (!is_ref_name(name))
        return err_input(err, "\"%s\" is not a valid name for a %s", name, what);
    AUTO_FREE char *full_name = xasprintf("%s%s", prefix, name);
    const ListingEntry *entry = find_name(listing, full_name);
    return entry ? pin_commit(name, entry->id, out)
                 : err_input(err, "the repository has no %s \"%s\"", what, name);
}

static bool resolve_commit(const char *text, Revision *out, Err *err)
{
    AUTO_FREE char *commit = str_lower(xstrdup(text));
    return is_commit_hash(commit) ? pin_commit(NULL, commit, out)
                                  : err_input(err, "commit \"%s\" is not a full hash", text);
}

static bool resolve_tag_range(const Listing *listing, const char *range, Revision *out, Err *err)
{
    const ListingEntry *entry;
    if (!find_newest(listing, tag_version, NULL, range, &entry, err))
        return false;
    return entry ? pin_commit(tag_version(entry, NULL), entry->id, out)
                 : err_input(err, "the repository has no tag that matches \"%s\"", range);
}

static bool resolve_default_branch(const Listing *listing, Revision *out, Err *err)
{
    const ListingEntry *head = find_name(listing, "HEAD");
    if (!head)
        return err_input(err, "the repository %s",
                         listing->count ? "has no default branch; name one" : "is empty");
    const char *branch = listing->default_branch;
    return pin_commit(str_starts(branch, HEADS) ? branch + strlen(HEADS) : NULL, head->id, out);
}

static bool resolve_git(const Listing *listing, const json_t *selector, Revision *out, Err *err)
{
    const char *branch = json_text(selector, "branch"), *tag = json_text(selector, "tag");
    const char *commit = json_text(selector, "commit"), *range = json_text(selector, "semver");
    if (!!*branch + !!*tag + !!*commit + !!*range > 1)
        return err_input(err, "give only one of branch, tag, commit and semver");
    if (*branch)
        return resolve_ref(listing, "branch", HEADS, branch, out, err);
    if (*tag)
        return resolve_ref(listing, "tag", TAGS, tag, out, err);
    if (*commit)
        return resolve_commit(commit, out, err);
    if (*range)
        return resolve_tag_range(listing, range, out, err);
    return resolve_default_branch(listing, out, err);
}

static bool resolve_chart(const Listing *listing, const json_t *selector, Revision *out, Err *err)
{
    const char *name = json_text(selector, "name"), *wanted = json_text(selector, "version");
    if (!find_name(listing, name))
        return err_input(err, "the repository has no chart \"%s\"", name);
    const ListingEntry *entry;
    if (!find_newest(listing, chart_version, name, str_or(wanted, "*"), &entry, err))
        return err_wrap(err, "chart %s", name);
    if (!entry && !*wanted)
        return err_input(err, "chart %s has no stable version", name);
    if (!entry)
        return err_input(err, "chart %s has no version that matches \"%s\"", name, wanted);
    out->url = *entry->url ? url_in_folder(listing->base_url, entry->url) : NULL;
    if (!out->url)
        return err_input(err, "chart %s %s has no valid URL in the index", name, entry->id);
    out->id = xstrdup(entry->id);
    out->name = xstrdup(name);
    out->label = xasprintf("%s-%s", name, entry->id);
    out->sha256 = xstrdup(str_or(entry->sha256, NULL));
    return true;
}

static const ListingEntry *find_selector(const Listing *listing, const json_t *selector)
{
    AUTO_FREE char *key = listing_selector_key(selector);
    return find_name(listing, key);
}

bool listing_covers(const Listing *listing, const json_t *selector)
{
    return listing->type != SOURCE_OCI || find_selector(listing, selector);
}

static bool resolve_oci(const Listing *listing, const json_t *selector, Revision *out, Err *err)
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

/* A version written as a number must not read as "none given". */
static bool check_selector(const json_t *selector, Err *err)
{
    static const char *const keys[] = {"branch", "tag", "commit", "semver", "name", "version"};
    for (size_t i = 0; i < COUNT(keys); i++) {
        const json_t *value = json_object_get(selector, keys[i]);
        if (value && !json_is_null(value) && !json_is_string(value))
            return err_input(err, "%s must be a string", keys[i]);
    }
    return true;
}

bool listing_resolve(const Listing *listing, const json_t *selector, Revision *out, Err *err)
{
    *out = (Revision){0};
    if (!check_selector(selector, err))
        return false;
    if (listing->type == SOURCE_OCI)
        return resolve_oci(listing, selector, out, err);
    return listing->type == SOURCE_GIT ? resolve_git(listing, selector, out, err)
                                       : resolve_chart(listing, selector, out, err);
}

void revision_free(Revision *revision)
{
    free(revision->id);
    free(revision->name);
    free(revision->label);
    free(revision->url);
    free(revision->sha256);
    *revision = (Revision){0};
}
