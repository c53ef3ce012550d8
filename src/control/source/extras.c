#include "control/source/extras.h"

#include "control/runtime/tenants.h"

enum { MUTATION_FILE_MAX_BYTES = 1 << 20 };

static const Source *values_source(const Managed *release, const json_t *object, const json_t *ref,
                                   Gate *refusal)
{
    AUTO_FREE char *key = reference_key(object, ref);
    const char *namespace = json_text(object, "metadata.namespace");
    Source *source = source_find(release->controller, &git_source, key);
    if (source)
        source_add_reader(source, release->key);
    if (!reference_may_be_used(release->controller, key, source ? &source->managed : NULL,
                               namespace)) {
        *refusal = gate_stop(REASON_SOURCE_FAILED,
                             "GitRepository %s does not exist, or does not list %s in its "
                             "spec.allowedNamespaces",
                             key, namespace);
        return NULL;
    }
    if (!source)
        *refusal = gate_stop(REASON_SOURCE_FAILED, "GitRepository %s does not exist", key);
    return source;
}

static Gate file_gate(const Managed *release, const json_t *object, const json_t *ref)
{
    Gate gate = gate_go();
    const Source *source = values_source(release, object, ref, &gate);
    if (source && !source->tried_at)
        return gate_wait(REASON_WAITING_FOR_SOURCE, NEVER,
                         "waits for GitRepository %s to be fetched", source->managed.key);
    return gate;
}

Gate source_files_gate(const Managed *release, const json_t *object)
{
    Gate gate = gate_go();
    size_t i;
    const json_t *entry, *content = json_at(object, "spec.content");
    json_array_foreach (json_at(json_object_get(content, json_text(content, "type")), "values"), i,
                        entry)
        if (gate.answer == GATE_GO && json_at(entry, "gitRepository"))
            gate = file_gate(release, object, json_at(entry, "gitRepository"));
    json_array_foreach (json_at(object, "mutations"), i, entry)
        if (gate.answer == GATE_GO && str_eq(json_str(entry, "from.kind"), "GitRepository") &&
            !str_contains(json_text(entry, "from.name"), "{{"))
            gate = file_gate(release, object, json_at(entry, "from"));
    return gate;
}

static bool read_values_file(const char *root, const char *path, bool optional,
                             const Decryption *decryption, json_t *values, Err *err)
{
    AUTO_NODE Node file = {0};
    AUTO_BUF Buf text = {0};
    if (!node_find(root, path, &file, err) || !node_read(&file, MANIFEST_MAX_BYTES, &text, err))
        return optional && file.missing;
    AUTO_JSON json_t *document = decrypt_values(decryption, file.shown, &text, err);
    if (json_is_object(document))
        json_array_append(values, document);
    return document != NULL;
}

typedef struct {
    const json_t *paths;
    bool optional;
    const Decryption *decryption;
    json_t *values;
} ValuesFiles;

static bool read_from_checkout(void *context, const Checkout *checkout, Err *err)
{
    ValuesFiles *files = context;
    json_array_clear(files->values);
    for (size_t i = 0; i < json_array_size(files->paths); i++)
        if (!read_values_file(checkout_dir(checkout),
                              json_string_value(json_array_get(files->paths, i)), files->optional,
                              files->decryption, files->values, err))
            return false;
    return true;
}

static bool read_revision(const Source *source, const json_t *ref, CheckoutReadFn *read,
                          void *context, Err *err)
{
    if (!source->listing)
        return err_set(err, "%s", str_or(source->failure, "it has not been fetched yet"));
    CLEANUP(revision_free) Revision revision = {0};
    if (!listing_resolve(source->listing, source_selector(source, json_at(ref, "ref")), &revision,
                         err))
        return false;
    /* The source may change or go while this waits. */
    AUTO_REMOTE Remote *remote = remote_copy(source->remote);
    return source_read(source->managed.controller->cache, remote, &revision, read, context, err) ==
           READ_OK;
}

static bool read_repository(const Managed *release, const json_t *object, const json_t *ref,
                            CheckoutReadFn *read, void *context, Err *err)
{
    AUTO_FREE char *key = reference_key(object, ref);
    Gate refusal;
    const Source *source = values_source(release, object, ref, &refusal);
    if (!source)
        return err_input(err, "%s", refusal.message);
    return read_revision(source, ref, read, context, err) || err_wrap(err, "GitRepository %s", key);
}

bool source_read_values(const Managed *release, const json_t *object, const json_t *ref,
                        const Decryption *decryption, json_t *values, Err *err)
{
    AUTO_JSON json_t *found = json_array();
    ValuesFiles files = {json_at(ref, "paths"), json_bool(ref, "optional", false), decryption,
                         found};
    return read_repository(release, object, ref, read_from_checkout, &files, err) &&
           json_array_extend(values, found) == 0;
}

typedef struct {
    const char *path;
    Buf *text;
} OneFile;

static bool read_one_file(void *context, const Checkout *checkout, Err *err)
{
    OneFile *wanted = context;
    AUTO_NODE Node file = {0};
    buf_resize(wanted->text, 0);
    return node_find(checkout_dir(checkout), wanted->path, &file, err) &&
           node_read(&file, MUTATION_FILE_MAX_BYTES, wanted->text, err);
}

bool source_read_file(const Managed *release, const json_t *object, const json_t *ref, Buf *out,
                      Err *err)
{
    return read_repository(release, object, ref, read_one_file,
                           &(OneFile){json_text(ref, "path"), out}, err);
}

/* The longest URL wins, and then the first name, so that the choice is the same each time. */
static bool is_better_match(const Source *source, const Source *than)
{
    if (!than || strlen(source->url) != strlen(than->url))
        return !than || strlen(source->url) > strlen(than->url);
    return strcmp(source->managed.key, than->managed.key) < 0;
}

static const Source *matching_registry(const Managed *release, const char *repository)
{
    size_t prefix_len = strcspn(release->key, "/") + 1;
    const char *alias = chart_repository_alias(repository);
    const Source *best = NULL;
    SOURCE_SETS_EACH (release->controller, set) {
        if (!set->kind->serves_charts)
            continue;
        MAP_EACH (&set->reconciler->objects, slot) {
            const Source *source = slot->value;
            if (strncmp(slot->key, release->key, prefix_len) == 0 &&
                (alias ? str_eq(slot->key + prefix_len, alias)
                       : url_is_under(repository, source->url)) &&
                is_better_match(source, best))
                best = source;
        }
    }
    return best;
}

static Remote *remote_for(void *release, const char *repository, Err *err)
{
    const Source *registry = matching_registry(release, repository);
    const char *alias = chart_repository_alias(repository);
    if (!registry && alias) {
        err_input(err, "the Release's namespace has no registry named %s", alias);
        return NULL;
    }
    if (registry && !registry->remote) {
        err_set(err, "%s %s: %s", registry->managed.reconciler->ops->resource->kind,
                registry->managed.key, str_or(registry->failure, "it has not been read yet"));
        return NULL;
    }
    Remote remote = registry ? *registry->remote : (Remote){0};
    remote.kind = &helm_source;
    if (!alias)
        remote.url = repository;
    return remote_copy(&remote);
}

DependencyResolver source_dependency_resolver(Managed *release)
{
    return (DependencyResolver){release->controller->cache, remote_for, release};
}
