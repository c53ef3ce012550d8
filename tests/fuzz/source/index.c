/* Input: a Helm repository's index.yaml. */
#include "source/helm/index.h"
#include "base/str.h"
#include "source/kinds.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "r");
    if (!file)
        return 0;
    Listing *listing = listing_new(&helm_source, "https://charts.test/stable?key=1");
    Err err;
    if (chart_index_read(file, NULL, listing, &err) && listing->count > 0) {
        const ListingEntry *last = &listing->entries[listing->count - 1];
        AUTO_JSON json_t *selector =
            json_pack("{s:s, s:s}", "name", last->name, "version", last->id);
        Revision revision = {0};
        /* An exact version never gives another. */
        if (listing_resolve(listing, selector, &revision, &err) && !str_eq(revision.id, last->id))
            abort();
        revision_free(&revision);
    }
    listing_unref(listing);
    fclose(file);
    return 0;
}
