/* Getting an UpdateStream's graph. Its spec may change at any wait, so a result is adopted only if
 * the origin is still the one that it came from. */
#include "control/stream/stream.h"

#include "control/runtime/tenants.h"
#include "control/source/access.h"
#include "io/file.h"

void update_stream_forget(UpdateStream *stream)
{
    if (update_stream_graph(stream))
        managed_notify(&stream->managed, NOTICE_STATE);
    stream_release(&stream->folder.stream);
    stream->folder = (LoadedStream){.serial = stream->folder.serial};
    served_graph_free(TAKE(stream->served));
    free(TAKE(stream->revision));
}

static Gate failure(const Err *err)
{
    return gate_stop(err->kind == ERR_INPUT ? REASON_GRAPH_REFUSED : REASON_FETCH_FAILED, "%s",
                     err->text);
}

static Gate load_from_server(UpdateStream *stream, const json_t *object)
{
    const Controller *controller = stream->managed.controller;
    const json_t *spec = json_at(object, "spec.cincinnati");
    Digest origin = stream->origin;
    Err err;
    AUTO_FREE char *token = NULL;
    AUTO_FREE char *ca_pem = NULL;
    if (!source_read_reference(controller, object, "spec.cincinnati.tokenRef", &resource_secrets,
                               &token, &err) ||
        !source_read_reference(controller, object, "spec.cincinnati.caRef", &resource_secrets,
                               &ca_pem, &err))
        return gate_stop(REASON_FETCH_FAILED, "%s", err.text);
    GraphServer server = {.url = json_text(spec, "url"),
                          .stream = json_text(spec, "stream"),
                          .channel = json_str(spec, "channel"),
                          .architecture = json_str(spec, "architecture"),
                          .oci = json_bool(spec, "oci", false),
                          .token = token,
                          .ca_pem = ca_pem};
    ServedGraph *served = served_graph_fetch(&server, &err);
    if (!served)
        return failure(&err);
    if (digest_eq(&origin, &stream->origin) && !served_graph_equal(served, stream->served)) {
        served_graph_free(stream->served);
        stream->served = TAKE(served);
        managed_notify(&stream->managed, NOTICE_STATE);
    }
    served_graph_free(served);
    return gate_go();
}

/* The folder's own name, which the signature covers: another stream's files do not pass for it. */
static const char *stream_name(const json_t *object)
{
    const char *path = json_text(object, "spec.gitRepository.path"), *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void recall_serial(UpdateStream *stream, const json_t *object)
{
    const char *name = stream_name(object);
    if (!str_eq(stream->name, name))
        stream->folder.serial = 0;
    str_assign(&stream->name, name);
    if (str_eq(json_str(object, "status.stream"), name))
        stream->folder.serial = MAX(stream->folder.serial, json_int(object, "status.serial", 0));
}

static bool read_folder(const Controller *controller, const json_t *object, const char *root,
                        const char *signers, LoadedStream *loaded, Err *err)
{
    GraphOrigin origin = {.root = root, .path = json_text(object, "spec.gitRepository.path")};
    if (!signers)
        return graph_stream_load(loaded, &origin, stream_name(object), err);
    AUTO_FREE char *scratch = dir_make_temp(source_cache_dir(controller->cache), err);
    if (!scratch)
        return false;
    AUTO_FREE char *file = path_join(scratch, "allowed_signers");
    origin.allowed_signers = file;
    bool ok = file_write(file, signers, strlen(signers), err) &&
              graph_stream_load(loaded, &origin, stream_name(object), err);
    dir_remove(scratch);
    return ok;
}

typedef struct {
    const UpdateStream *stream;
    const json_t *object;
    const char *signers;
    LoadedStream loaded;
} Loading;

static bool read_checkout(void *context, const Checkout *checkout, Err *err)
{
    Loading *loading = context;
    stream_release(&loading->loaded.stream);
    loading->loaded = loading->stream->folder;
    if (loading->loaded.stream)
        stream_hold(loading->loaded.stream);
    return read_folder(loading->stream->managed.controller, loading->object, checkout_dir(checkout),
                       loading->signers, &loading->loaded, err);
}

static Gate load_revision(UpdateStream *stream, const json_t *object, const Remote *remote,
                          const Revision *revision)
{
    const Controller *controller = stream->managed.controller;
    Digest origin = stream->origin;
    Err err;
    AUTO_FREE char *signers = NULL;
    if (!source_read_reference(controller, object, "spec.verify.allowedSignersRef",
                               &resource_config_maps, &signers, &err))
        return gate_stop(REASON_FETCH_FAILED, "%s", err.text);
    Loading loading = {stream, object, .signers = signers};
    ReadOutcome read =
        source_read(controller->cache, remote, revision, read_checkout, &loading, &err);
    bool ok = read == READ_OK || err_wrap(&err, "%s", revision->label);
    if (read == READ_FETCH_FAILED) {
        stream_release(&loading.loaded.stream);
        return gate_stop(REASON_FETCH_FAILED, "%s", err.text);
    }
    LoadedStream loaded = loading.loaded;
    if (ok && digest_eq(&origin, &stream->origin)) {
        if (loaded.stream != stream->folder.stream)
            managed_notify(&stream->managed, NOTICE_STATE);
        stream_release(&stream->folder.stream);
        stream->folder = loaded;
        str_assign(&stream->revision, revision->label);
        return gate_go();
    }
    stream_release(&loaded.stream);
    return ok ? gate_go() : failure(&err);
}

Gate update_stream_load_listed(UpdateStream *stream, const json_t *object, const Listing *listing)
{
    const Source *source = source_find(stream->managed.controller, &git_source, stream->source.key);
    Err err;
    CLEANUP(revision_free) Revision revision = {0};
    if (!listing_resolve(listing, json_at(object, "spec.gitRepository.ref"), &revision, &err))
        return gate_stop(REASON_FETCH_FAILED, "spec.gitRepository.ref: %s", err.text);
    AUTO_REMOTE Remote *remote = remote_copy(source->remote);
    return load_revision(stream, object, remote, &revision);
}

static Gate load_from_git(UpdateStream *stream, const json_t *object)
{
    const Controller *controller = stream->managed.controller;
    const char *key = stream->source.key, *namespace = json_text(object, "metadata.namespace");
    const Source *source = source_find(controller, &git_source, key);
    recall_serial(stream, object);
    if (!reference_may_be_used(controller, key, source ? &source->managed : NULL, namespace)) {
        update_stream_forget(stream);
        return gate_stop(REASON_NOT_ALLOWED,
                         "GitRepository %s does not exist, or does not list %s in its "
                         "spec.allowedNamespaces",
                         key, namespace);
    }
    if (!source)
        return gate_stop(REASON_FETCH_FAILED, "GitRepository %s does not exist", key);
    if (!source->tried_at)
        return gate_wait(REASON_WAITING_FOR_SOURCE, NEVER, "waits for GitRepository %s", key);
    Gate listed = source->failure
                      ? gate_stop(REASON_FETCH_FAILED, "GitRepository %s: %s", key, source->failure)
                      : gate_go();
    if (!source->listing)
        return listed;
    Gate gate = update_stream_load_listed(stream, object, source->listing);
    return gate.answer == GATE_GO ? listed : gate;
}

Gate update_stream_load(UpdateStream *stream, const json_t *object)
{
    return stream->source.key ? load_from_git(stream, object) : load_from_server(stream, object);
}
