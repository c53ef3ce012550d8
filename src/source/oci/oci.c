/* Charts and artifacts in an OCI registry. */
#include "source/files/unpack.h"
#include "source/oci/list.h"
#include "source/oci/session.h"
#include "source/oci/syntax.h"

#include <strings.h>

#define CHART_CONFIG "application/vnd.cncf.helm.config.v1+json"
#define TITLE "org.opencontainers.image.title"

enum { MAX_LAYERS = 256 };

typedef struct {
    OciSession session;
    const char *name, *dir;
    Unpacked total;
} Pull;

static bool download_layer(Pull *pull, const json_t *layer, HttpReply *reply, Err *err)
{
    const char *digest = json_text(layer, "digest"), *expected = oci_digest_hex(digest);
    int64_t size = json_int(layer, "size", -1);
    if (!expected)
        return err_input(err, "its digest is not SHA-256");
    if (size < 0 || (uint64_t)size > UNPACK_MAX_BYTES)
        return err_input(err, "its size is missing or over %zu MiB", UNPACK_MAX_BYTES / MIB);
    AUTO_FREE char *url =
        xasprintf("%s/%s/blobs/%s", pull->session.job->address.url, pull->name, digest);
    if (!oci_get(&pull->session, url, (size_t)size, reply, err))
        return false;
    char actual[65];
    sha256_hex(buf_text(&reply->body), reply->body.len, actual);
    return str_eq(actual, expected) ||
           err_set(err, "it has digest sha256:%s, but the manifest says %s", actual, digest);
}

static bool is_archive(const json_t *layer)
{
    const char *type = json_text(layer, "mediaType");
    return str_ends(type, "tar+gzip") || str_ends(type, "tar.gzip");
}

/* oras pushes a file as it is, under a title. Passing a layer over would drop its objects. */
static bool pull_layer(Pull *pull, const json_t *layer, bool is_chart, Err *err)
{
    const char *title = json_string_value(json_object_get(json_at(layer, "annotations"), TITLE));
    if (!is_archive(layer) && !title)
        return err_input(err, "%s is neither tar+gzip nor a file with a title",
                         json_text(layer, "mediaType"));
    AUTO_REPLY HttpReply reply = {0};
    if (!download_layer(pull, layer, &reply, err))
        return false;
    const char *bytes = buf_text(&reply.body);
    if (!is_archive(layer))
        return unpack_file(title, bytes, reply.body.len, pull->dir, &pull->total, err);
    return is_chart ? unpack_chart(bytes, reply.body.len, pull->dir, &pull->total, err)
                    : unpack_archive(bytes, reply.body.len, pull->dir, &pull->total, err);
}

static bool describes_chart(const json_t *manifest)
{
    return str_eq(json_str(manifest, "config.mediaType"), CHART_CONFIG);
}

static bool pull_layers(Pull *pull, const json_t *manifest, Err *err)
{
    const json_t *layers = json_at(manifest, "layers");
    bool is_chart = describes_chart(manifest);
    if (json_at(manifest, "manifests"))
        return err_input(err, "it is an index of images; name one of them by its digest");
    if (!is_chart && pull->session.job->remote->kind->only_charts)
        return err_input(err, "it is not a Helm chart");
    size_t count = json_array_size(layers);
    if (count == 0 || count > MAX_LAYERS)
        return err_input(err, "it must have from 1 to %d layers", MAX_LAYERS);
    for (size_t i = 0; i < count; i++) {
        const json_t *layer = json_array_get(layers, i);
        /* Beside a chart stands only its provenance. */
        if ((!is_chart || is_archive(layer)) && !pull_layer(pull, layer, is_chart, err))
            return err_wrap(err, "layer %zu", i + 1);
    }
    return true;
}

static bool archive_has_digest(const json_t *manifest, const char *sha256)
{
    const json_t *layers = json_at(manifest, "layers");
    bool found = false;
    for (size_t i = 0; i < json_array_size(layers); i++) {
        const json_t *layer = json_array_get(layers, i);
        if (!is_archive(layer))
            continue;
        if (strcasecmp(str_or(oci_digest_hex(json_text(layer, "digest")), ""), sha256) != 0)
            return false;
        found = true;
    }
    return found;
}

/* expected, unless empty, is the digest of the manifest or of its only archive. */
static bool pull_artifact(Pull pull, const char *reference, const char *expected, Fetched *out,
                          Err *err)
{
    char sha256[65];
    AUTO_JSON json_t *manifest = oci_get_manifest(&pull.session, pull.name, reference, sha256, err);
    bool ok = manifest &&
              (!expected || !*expected || strcasecmp(sha256, expected) == 0 ||
               archive_has_digest(manifest, expected) ||
               err_set(err, "the chart does not have digest %s, as the index says", expected)) &&
              pull_layers(&pull, manifest, err);
    oci_session_end(&pull.session);
    *out = (Fetched){unpacked_disk_bytes(&pull.total), describes_chart(manifest),
                     pull.total.on_disk, .mount = NULL};
    return ok;
}

/* For which a Helm repository's index gives oci://HOST/NAME:TAG. */
static bool fetch_indexed_chart(const FetchJob *job, const Revision *revision, const char *dir,
                                Fetched *out, Err *err)
{
    AUTO_FREE char *parts = xstrdup(revision->url + strlen("oci://"));
    char *rest = parts;
    const char *host = strsep(&rest, "/"), *name = strsep(&rest, ":@");
    if (rest && strchr(rest, '@'))
        rest = strchr(rest, '@') + 1;
    AUTO_FREE char *reference = rest ? oci_tag_of_version(rest) : NULL;
    if (!reference || strpbrk(host, "@?#") || !oci_is_name(name) ||
        !(oci_is_tag(reference) || oci_digest_hex(reference)))
        return err_input(err, "the chart's URL in the index is not oci://HOST/NAME:TAG");
    AUTO_FREE char *url = xasprintf("https://%s/v2", oci_api_host(host));
    AUTO_ADDRESS Address registry = {0};
    if (!address_reached_from(&job->address, address_parse_web, url, &registry, err))
        return err_wrap(err, "the chart's URL in the index");
    Remote remote = *job->remote;
    remote.insecure &= !registry.foreign;
    FetchJob there = *job;
    there.remote = &remote;
    there.address = registry;
    return pull_artifact((Pull){.session.job = &there, .name = name, .dir = dir}, reference,
                         revision->sha256, out, err) ||
           err_wrap(err, "%s", revision->url);
}

static bool fetch_artifact(const FetchJob *job, const Revision *revision, const char *dir,
                           Fetched *out, Err *err)
{
    if (revision->url)
        return fetch_indexed_chart(job, revision, dir, out, err);
    if (!oci_is_name(str_or(revision->name, "")) || !oci_digest_hex(revision->id))
        return err_input(err, "not a name and a digest");
    return pull_artifact((Pull){.session.job = job, .name = revision->name, .dir = dir},
                         revision->id, NULL, out, err);
}

/* For oci://HOST/PATH, out->url is that of /v2/PATH. */
static bool locate(const Remote *remote, Address *out, Err *err)
{
    if (!str_starts(remote->url, "oci://") || strpbrk(remote->url, "?#@"))
        return err_input(err, "the URL must be oci://HOST or oci://HOST/PATH");
    const char *rest = remote->url + strlen("oci://"), *path = rest + strcspn(rest, "/");
    AUTO_FREE char *host = xstrndup(rest, (size_t)(path - rest));
    int path_len = (int)strlen(path) - str_ends(path, "/");
    AUTO_FREE char *api = xasprintf("%s://%s/v2%.*s", remote->plain_http ? "http" : "https",
                                    oci_api_host(host), path_len, path);
    if (!*host)
        return err_input(err, "the URL has no host");
    if (!address_parse_web(api, out, err))
        return false;
    str_assign(&out->shown, remote->url);
    return true;
}

const SourceKind oci_source = {
    .resource = SOURCE_RESOURCE("OCIRegistry", "ociregistries"),
    .type = "ociRegistry",
    .selector_path = "spec.source.ociRegistry.artifact",
    .version_key = "version",
    .workers = 8,
    .serves_charts = true,
    .scheme = "oci://",
    .locate = locate,
    .list = oci_list,
    .covers = oci_covers,
    .resolve = oci_resolve,
    .fetch = fetch_artifact,
};
