/* Helm repositories over HTTP. */
#include "source/remote/download.h"

#include "base/digest.h"
#include "io/file.h"
#include "io/loop.h"
#include "source/files/unpack.h"
#include "source/helm/index.h"

#include <errno.h>
#include <strings.h>

#define INDEX_MAX_BYTES (256 * MIB)
#define ARCHIVE_MAX_BYTES (32 * MIB)

/* An index goes through a file, so that it is never in memory whole. */
typedef struct {
    FILE *file;
    size_t bytes;
} Spool;

static bool spool_data(void *context, Buf *body, Err *err)
{
    Spool *spool = context;
    spool->bytes += body->len;
    if (spool->bytes > INDEX_MAX_BYTES)
        return err_set(err, "larger than the limit of %zu MiB", INDEX_MAX_BYTES / MIB);
    if (fwrite(buf_text(body), 1, body->len, spool->file) != body->len || fflush(spool->file) != 0)
        return err_set(err, "cannot be stored: %s", strerror(errno));
    buf_drop_front(body, body->len);
    return true;
}

static Listing *download_index(const FetchJob *job, const Listing *previous, FILE *file, Err *err)
{
    const Address *address = &job->address;
    bool conditional = previous && previous->etag && str_eq(previous->base_url, address->url);
    AUTO_STRLIST StrList headers = {0};
    download_add_login(&headers, address);
    if (conditional)
        strlist_addf(&headers, "If-None-Match: %s", previous->etag);
    AUTO_FREE char *url = url_in_folder(address->url, "index.yaml");
    Spool spool = {.file = file};
    HttpRequest request = {.url = str_or(url, ""),
                           .headers = (const char *const *)headers.items,
                           .compressed = true,
                           .on_data = spool_data,
                           .context = &spool};
    AUTO_REPLY HttpReply reply = {0};
    if (!download(job, address, request, &reply, err))
        return NULL;
    if (conditional && reply.status == STATUS_NOT_MODIFIED)
        return listing_ref((Listing *)previous);
    if (!download_succeeded(&reply, err))
        return NULL;

    rewind(file);
    Listing *listing = listing_new(job->remote->kind, address->url);
    listing->etag = TAKE(reply.etag);
    if (chart_index_read(file, loop_let_others_run, listing, err))
        return listing;
    listing_unref(listing);
    return NULL;
}

static Listing *list_charts(const FetchJob *job, const Listing *previous, Err *err)
{
    AUTO_FREE char *path = path_join(job->scratch, "index.yaml");
    FILE *file = fopen(path, "w+e");
    if (!file) {
        err_set(err, "%s: %s", path, strerror(errno));
        return NULL;
    }
    Listing *listing = download_index(job, previous, file, err);
    fclose(file);
    if (!listing)
        err_wrap(err, "index.yaml");
    return listing;
}

static const char *chart_version(const ListingEntry *entry, const char *chart)
{
    return str_eq(entry->name, chart) ? entry->id : NULL;
}

/* selector is {name, version}. */
static bool resolve_chart(const Listing *listing, const json_t *selector, Revision *out, Err *err)
{
    const char *name = json_text(selector, "name"), *wanted = json_text(selector, "version");
    if (!listing_find(listing, name))
        return err_input(err, "the repository has no chart \"%s\"", name);
    const ListingEntry *entry;
    if (!listing_find_newest(listing, chart_version, name, str_or(wanted, "*"), &entry, err))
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

static bool check_digest(const Buf *archive, const char *expected, Err *err)
{
    char actual[65];
    sha256_hex(buf_text(archive), archive->len, actual);
    return str_empty(expected) || strcasecmp(actual, expected) == 0 ||
           err_set(err, "the archive has digest %s, but the index says %s", actual, expected);
}

static bool fetch_chart(const FetchJob *job, const Revision *revision, const char *dir,
                        Fetched *out, Err *err)
{
    AUTO_ADDRESS Address archive = {0};
    if (!address_reached_from(&job->address, address_parse_web, revision->url, &archive, err))
        return err_wrap(err, "the archive's URL in the index");
    AUTO_STRLIST StrList headers = {0};
    /* As helm asks. Some servers would otherwise describe the file instead. */
    strlist_add(&headers, "Accept: application/gzip,application/octet-stream");
    download_add_login(&headers, &archive);
    HttpRequest request = {.url = archive.url,
                           .headers = (const char *const *)headers.items,
                           .limit = ARCHIVE_MAX_BYTES};
    AUTO_REPLY HttpReply reply = {0};
    if (!download(job, &archive, request, &reply, err) || !download_succeeded(&reply, err))
        return err_wrap(err, "%s", archive.shown);
    Unpacked total = {0};
    bool ok = check_digest(&reply.body, revision->sha256, err) &&
              unpack_chart(buf_text(&reply.body), reply.body.len, dir, &total, err);
    *out =
        (Fetched){unpacked_disk_bytes(&total), .is_packaged_chart = true, .files = total.on_disk};
    return ok;
}

static bool locate(const Remote *remote, Address *out, Err *err)
{
    return address_parse_web(remote->url, out, err);
}

const SourceKind helm_source = {
    .resource = SOURCE_RESOURCE("HelmRegistry", "helmregistries"),
    .type = "helmRegistry",
    .selector_path = "spec.source.helmRegistry.chart",
    .version_key = "version",
    .workers = 8,
    .serves_charts = true,
    .only_charts = true,
    .locate = locate,
    .list = list_charts,
    .resolve = resolve_chart,
    .fetch = fetch_chart,
};
