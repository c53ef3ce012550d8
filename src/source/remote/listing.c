#include "source/remote/listing.h"

#include "base/semver.h"
#include "base/str.h"
#include "source/remote/kind.h"

Listing *listing_new(const SourceKind *kind, const char *base_url)
{
    Listing *listing = NEW(Listing);
    *listing = (Listing){.holders = 1, .kind = kind, .base_url = xstrdup(base_url)};
    return listing;
}

bool listing_add(Listing *listing, const char *name, const char *id, const char *url,
                 const char *sha256, Err *err)
{
    if (listing->count == LISTING_MAX_ENTRIES)
        return err_set(err, "lists more than %d refs or versions", LISTING_MAX_ENTRIES);
    ListingEntry *entry = ARRAY_PUSH(listing->entries, listing->count);
    entry->name = xasprintf("%s%c%s%c%s%c%s", name, 0, id, 0, url, 0, sha256);
    entry->id = entry->name + strlen(name) + 1;
    entry->url = entry->id + strlen(id) + 1;
    entry->sha256 = entry->url + strlen(url) + 1;
    return true;
}

Listing *listing_ref(Listing *listing)
{
    if (listing)
        listing->holders++;
    return listing;
}

void listing_unref(Listing *listing)
{
    if (!listing || --listing->holders > 0)
        return;
    for (size_t i = 0; i < listing->count; i++)
        free(listing->entries[i].name);
    free(listing->entries);
    free(listing->base_url);
    free(listing->default_branch);
    free(listing->etag);
    free(listing);
}

bool listing_equal(const Listing *a, const Listing *b)
{
    if (a == b || !a || !b)
        return a == b;
    if (a->kind != b->kind || a->count != b->count || !str_eq(a->base_url, b->base_url) ||
        !str_eq(a->default_branch, b->default_branch))
        return false;
    for (size_t i = 0; i < a->count; i++) {
        const ListingEntry *x = &a->entries[i], *y = &b->entries[i];
        if (!str_eq(x->name, y->name) || !str_eq(x->id, y->id) || !str_eq(x->url, y->url) ||
            !str_eq(x->sha256, y->sha256))
            return false;
    }
    return true;
}

const ListingEntry *listing_find(const Listing *listing, const char *name)
{
    for (size_t i = 0; i < listing->count; i++)
        if (str_eq(listing->entries[i].name, name))
            return &listing->entries[i];
    return NULL;
}

bool listing_find_newest(const Listing *listing, VersionOfFn *version_of, const char *chart,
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

/* A version written as a number must not read as "none given". */
static bool check_selector(const json_t *selector, Err *err)
{
    static const char *const keys[] = {"branch",   "tag",  "commit", "semver",
                                       "revision", "name", "version"};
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
    return check_selector(selector, err) && listing->kind->resolve(listing, selector, out, err);
}

bool listing_covers(const Listing *listing, const json_t *selector)
{
    return !listing->kind->covers || listing->kind->covers(listing, selector);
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
