#include "source/git/refs.h"

#include "base/str.h"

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
    bool wanted =
        str_eq(name, "HEAD") || str_starts(name, "refs/heads/") || str_starts(name, "refs/tags/");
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
