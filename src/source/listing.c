#include "source/listing.h"

#include "base/str.h"

#include <ctype.h>

Listing *listing_new(SourceType type, const char *base_url)
{
    Listing *listing = NEW(Listing);
    *listing = (Listing){.holders = 1, .type = type, .base_url = xstrdup(base_url)};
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
    if (a->type != b->type || a->count != b->count || !str_eq(a->base_url, b->base_url) ||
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

char *listing_selector_key(const json_t *selector)
{
    return xasprintf("%s\n%s", json_text(selector, "name"), json_text(selector, "version"));
}

bool is_commit_hash(const char *text)
{
    size_t len = text ? strspn(text, "0123456789abcdef") : 0;
    return (len == 40 || len == 64) && !text[len];
}

bool is_ref_name(const char *text)
{
    if (str_empty(text) || *text == '-' || strpbrk(text, " ~^:?*[\\") || strstr(text, ".."))
        return false;
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            return false;
    return true;
}
