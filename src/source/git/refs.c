#include "source/git/refs.h"

#include "base/semver.h"
#include "base/str.h"

#include <ctype.h>

#define HEADS "refs/heads/"
#define TAGS "refs/tags/"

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

/* "HASH\tNAME", "HASH\tNAME^{}" for the commit under the tag just listed, or "ref: NAME\tHEAD". */
static bool add_ref_line(Listing *listing, char *line, Err *err)
{
    char *name = line;
    const char *value = strsep(&name, "\t");
    if (str_starts(value, "ref: ") && str_eq(name, "HEAD"))
        str_assign(&listing->default_branch, value + strlen("ref: "));
    if (!name || !is_commit_hash(value))
        return true;
    if (str_ends(name, "^{}")) {
        name[strlen(name) - strlen("^{}")] = '\0';
        if (listing->count > 0 && str_eq(listing->entries[listing->count - 1].name, name))
            free(listing->entries[--listing->count].name);
    }
    bool wanted = str_eq(name, "HEAD") || str_starts(name, HEADS) || str_starts(name, TAGS);
    return !wanted || listing_add(listing, name, value, "", "", err);
}

bool git_refs_read(const char *output, Listing *listing, Err *err)
{
    AUTO_FREE char *lines = xstrdup(output);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        if (!add_ref_line(listing, line, err))
            return false;
    return true;
}

static const char *tag_version(const ListingEntry *entry, const char *chart)
{
    (void)chart;
    return str_starts(entry->name, TAGS) ? entry->name + strlen(TAGS) : NULL;
}

static bool pin_commit(const char *name, const char *commit, Revision *out)
{
    out->id = xstrdup(commit);
    out->name = xstrdup(name);
    out->label = xasprintf("%s%s%.7s", str_or(name, ""), name ? "@" : "", commit);
    return true;
}

static bool pin_entry(const char *name, const ListingEntry *entry, Revision *out)
{
    out->url = xstrdup(str_or(entry->url, NULL));
    return pin_commit(name, entry->id, out);
}

static bool resolve_ref(const Listing *listing, const char *what, const char *prefix,
                        const char *name, Revision *out, Err *err)
{
    if (!is_ref_name(name))
        return err_input(err, "\"%s\" is not a valid name for a %s", name, what);
    AUTO_FREE char *full_name = xasprintf("%s%s", prefix, name);
    const ListingEntry *entry = listing_find(listing, full_name);
    return entry ? pin_entry(name, entry, out)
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
    if (!listing_find_newest(listing, tag_version, NULL, range, &entry, err))
        return false;
    return entry ? pin_commit(tag_version(entry, NULL), entry->id, out)
                 : err_input(err, "the repository has no tag that matches \"%s\"", range);
}

static bool resolve_default_branch(const Listing *listing, Revision *out, Err *err)
{
    const ListingEntry *head = listing_find(listing, "HEAD");
    if (!head)
        return err_input(err, "the repository %s",
                         listing->count ? "has no default branch; name one" : "is empty");
    const char *branch = listing->default_branch;
    return pin_entry(str_starts(branch, HEADS) ? branch + strlen(HEADS) : NULL, head, out);
}

/* In Argo CD's order. "1.x" is a branch only while no tag is in that range. */
static bool resolve_revision(const Listing *listing, const char *name, Revision *out, Err *err)
{
    Version version;
    const ListingEntry *entry = NULL;
    if (!version_parse(name, &version) &&
        listing_find_newest(listing, tag_version, NULL, name, &entry, &(Err){0}) && entry)
        return pin_commit(tag_version(entry, NULL), entry->id, out);
    return resolve_ref(listing, "branch or tag", HEADS, name, out, err) ||
           resolve_ref(listing, "branch or tag", TAGS, name, out, err);
}

bool git_refs_resolve(const Listing *listing, const json_t *selector, Revision *out, Err *err)
{
    const char *branch = json_text(selector, "branch"), *tag = json_text(selector, "tag");
    const char *commit = json_text(selector, "commit"), *range = json_text(selector, "semver");
    const char *revision = json_text(selector, "revision");
    if (!!*branch + !!*tag + !!*commit + !!*range + !!*revision > 1)
        return err_input(err, "give only one of branch, tag, commit, semver and revision");
    if (*revision)
        return resolve_revision(listing, revision, out, err);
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

Listing *git_refs_with_branch_at(const Listing *listing, const char *branch, const Revision *at)
{
    AUTO_FREE char *ref = xasprintf(HEADS "%s", branch);
    Listing *moved = listing_new(listing->kind, listing->base_url);
    moved->default_branch = xstrdup(listing->default_branch);
    for (size_t i = 0; i < listing->count; i++) {
        const ListingEntry *entry = &listing->entries[i];
        bool moves = str_eq(entry->name, ref) ||
                     (str_eq(entry->name, "HEAD") && str_eq(listing->default_branch, ref));
        listing_add(moved, entry->name, moves ? at->id : entry->id,
                    moves ? str_or(at->url, "") : "", "", &(Err){0});
    }
    return moved;
}
