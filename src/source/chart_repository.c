/* Helm repositories over HTTP. */
#include "source/fetcher.h"

#include "base/codec.h"
#include "base/digest.h"
#include "io/file.h"
#include "io/task.h"
#include "source/chart_archive.h"
#include "source/chart_index.h"

#include <errno.h>
#include <strings.h>

#define INDEX_MAX_BYTES (256 * MIB)
#define ARCHIVE_MAX_BYTES (32 * MIB)

enum { HTTP_OK = 200, HTTP_NOT_MODIFIED = 304 };

/* An index goes through a file, so that it is never in memory whole. */
typedef struct {
    FILE *file;
    size_t bytes;
} Spool;

static void add_login(StrList *headers, const Address *address)
{
    if (!address->username)
        return;
    AUTO_FREE char *pair = xasprintf("%s:%s", address->username, address->password);
    AUTO_BUF Buf encoded = {0};
    base64_encode(pair, strlen(pair), &encoded);
    strlist_addf(headers, "Authorization: Basic %s", buf_text(&encoded));
}

static HttpRequest download_request(const char *url, const StrList *headers)
{
    return (HttpRequest){.url = url,
                         .headers = (const char *const *)headers->items,
                         .timeout = 5 * MINUTE,
                         .idle_timeout = MINUTE,
                         .follow_redirects = true};
}

static bool check_status(const HttpReply *reply, Err *err)
{
    return reply->status == HTTP_OK || err_set(err, "the server answered %d", reply->status);
}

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

static bool let_others_run(Err *err)
{
    return task_sleep(0) || err_cancelled(err);
}

static Listing *download_index(const FetchJob *job, const Listing *previous, FILE *file, Err *err)
{
    const Address *address = &job->address;
    bool conditional = previous && previous->etag && str_eq(previous->base_url, address->url);
    AUTO_STRLIST StrList headers = {0};
    add_login(&headers, address);
    if (conditional)
        strlist_addf(&headers, "If-None-Match: %s", previous->etag);
    AUTO_FREE char *url = url_in_folder(address->url, "index.yaml");
    Spool spool = {.file = file};
    HttpRequest request = download_request(str_or(url, ""), &headers);
    request.compressed = true;
    request.on_data = spool_data;
    request.context = &spool;
    AUTO_REPLY HttpReply reply = {0};
    if (!http_send(job->http, &request, &reply, err))
        return NULL;
    if (conditional && reply.status == HTTP_NOT_MODIFIED)
        return listing_ref((Listing *)previous);
    if (!check_status(&reply, err))
        return NULL;

    rewind(file);
    Listing *listing = listing_new(SOURCE_HELM, address->url);
    listing->etag = TAKE(reply.etag);
    if (chart_index_read(file, let_others_run, listing, err))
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

static bool check_digest(const Buf *archive, const char *expected, Err *err)
{
    char actual[65];
    sha256_hex(buf_text(archive), archive->len, actual);
    return str_empty(expected) || strcasecmp(actual, expected) == 0 ||
           err_set(err, "the archive has digest %s, but the index says %s", actual, expected);
}

static bool fetch_chart(const FetchJob *job, const Revision *revision, const char *dir,
                        size_t *bytes, Err *err)
{
    AUTO_ADDRESS Address archive = {0};
    if (!address_parse(SOURCE_HELM, revision->url, &archive, err))
        return err_wrap(err, "the archive's URL in the index");
    /* An index may point anywhere, and the repository's password is for the repository alone. */
    bool same_origin = str_eq(archive.origin, job->address.origin);
    AUTO_STRLIST StrList headers = {0};
    add_login(&headers, same_origin && !archive.username ? &job->address : &archive);
    HttpRequest request = download_request(archive.url, &headers);
    request.limit = ARCHIVE_MAX_BYTES;
    AUTO_REPLY HttpReply reply = {0};
    if (!http_send(job->http, &request, &reply, err) || !check_status(&reply, err))
        return err_wrap(err, "%s", archive.shown);
    return check_digest(&reply.body, revision->sha256, err) &&
           chart_archive_unpack(buf_text(&reply.body), reply.body.len, dir, bytes, err);
}

const Fetcher chart_fetcher = {list_charts, fetch_chart};
