/* Input: two lines, taken as a repository's URL and a submodule's, and as OCI names and headers. */
#include "base/str.h"
#include "source/address.h"
#include "source/oci_syntax.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_urls(const char *repository, const char *reference)
{
    AUTO_ADDRESS Address registry = {0};
    AUTO_ADDRESS Address home = {0};
    AUTO_ADDRESS Address reached = {0};
    Err err;
    address_of_remote(&(Remote){.type = SOURCE_OCI, .url = repository}, &registry, &err);
    if (!address_of_remote(&(Remote){.url = repository}, &home, &err))
        return;
    AUTO_FREE char *url = url_of_submodule(home.url, reference);
    if (url && address_reached_from(&home, SOURCE_GIT, url, &reached, &err) &&
        (*reached.url == '-' || str_starts(reached.url, "file:")))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    char *second = text;
    const char *first = strsep(&second, "\n");
    check_urls(first, str_or(second, ""));
    free(oci_challenge_parameter(first, str_or(second, "realm")));
    free(oci_next_link(first));
    bool goes_into_a_url = oci_is_name(first) || oci_is_tag(first) || oci_digest_hex(first);
    if (goes_into_a_url && (strpbrk(first, "?#%") || *first == '.' || str_contains(first, "/.")))
        abort();
    return 0;
}
