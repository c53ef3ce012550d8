/* Input: two lines, taken as a repository's URL and a submodule's, and as OCI names and headers.
 * As a whole it is also the output of ls-remote, and of both ls-tree and a listed .gitmodules. */
#include "source/oci/syntax.h"
#include "base/str.h"
#include "source/git/refs.h"
#include "source/git/submodules.h"
#include "source/git/url.h"
#include "source/kinds.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_urls(const char *repository, const char *reference)
{
    AUTO_ADDRESS Address registry = {0};
    AUTO_ADDRESS Address home = {0};
    AUTO_ADDRESS Address reached = {0};
    Err err;
    source_kind_named("ociRegistry")->locate(&(Remote){.url = repository}, &registry, &err);
    if (!git_locate(&(Remote){.url = repository}, &home, &err))
        return;
    AUTO_FREE char *url = url_of_submodule(home.url, reference);
    if (url && git_locate_submodule(&home, url, &reached, &err) &&
        (*reached.url == '-' || str_starts(reached.url, "file:")))
        abort();
}

/* What is pinned goes into git's arguments. */
static void check_refs(const char *output)
{
    static const char *const choices[][2] = {
        {"branch", ""}, {"branch", "main"}, {"tag", "v1.0.0"}, {"semver", "*"}};
    Listing *listing = listing_new(&git_source, "https://git.test/a");
    Err err;
    git_refs_read(output, listing, &err);
    for (size_t i = 0; i < COUNT(choices); i++) {
        AUTO_JSON json_t *selector = json_pack("{ss}", choices[i][0], choices[i][1]);
        CLEANUP(revision_free) Revision revision = {0};
        if (listing_resolve(listing, selector, &revision, &err) && !is_commit_hash(revision.id))
            abort();
    }
    listing_unref(listing);
}

static void check_submodules(const uint8_t *data, size_t size)
{
    AUTO_BUF Buf records = {0};
    buf_add(&records, data, size);
    CLEANUP(submodules_free) Submodules found = {0};
    Err err;
    submodules_read(&records, &records, "https://git.test/team/a", &found, &err);
    if (found.count > SUBMODULES_MAX)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    check_refs(text);
    check_submodules(data, size);
    char *second = text;
    const char *first = strsep(&second, "\n");
    check_urls(first, str_or(second, ""));
    free(oci_challenge_parameter(first, str_or(second, "realm")));
    free(oci_token_url("https://a.test", first));
    free(oci_next_link(first));
    free(oci_version_of_tag(first));
    bool goes_into_a_url = oci_is_name(first) || oci_is_tag(first) || oci_digest_hex(first);
    if (goes_into_a_url && (strpbrk(first, "?#%") || *first == '.' || str_contains(first, "/.")))
        abort();
    return 0;
}
