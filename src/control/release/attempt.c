#include "control/release/attempt.h"

#include "render/common/source_ignore.h"
#include "render/inputs/secret_marks.h"

void attempt_clear(Attempt *attempt)
{
    remote_free(&attempt->remote);
    revision_free(&attempt->revision);
    free(attempt->ignore);
    json_decref(attempt->values);
    json_decref(attempt->project);
    json_decref(attempt->mutations);
    json_decref(attempt->lifecycle);
    decryption_free(&attempt->decryption);
    variables_free(&attempt->variables);
    redactor_free(&attempt->secrets);
    content_free(&attempt->content);
    bundle_free(&attempt->bundle);
    bundle_free(&attempt->stored);
    buf_free(&attempt->reads);
    free(attempt->selector);
    free(attempt->known_as);
}

Gate attempt_failed(const char *reason, const Attempt *attempt, const Err *err)
{
    Gate gate = gate_stop(reason, "%s", err->text);
    redactor_apply(&attempt->secrets, gate.message);
    return gate;
}

static Digest digest_of_json(json_t *owned)
{
    AUTO_JSON json_t *value = owned;
    AUTO_FREE char *text = json_to_text(value);
    return digest_of_text(text);
}

/* With the selector of its updates, as two versions may be tags of one commit. */
static Digest digest_of_inputs(const Attempt *attempt, const char *revision)
{
    Digest inputs = digest_of_json(json_pack(
        "[s,s,s,s?,O,O?]", attempt->spec.hex, remote_content_key(attempt->remote).hex, revision,
        attempt->revision.sha256, attempt->values, attempt->pass->release->updates.selector));
    if (attempt->ignore)
        digest_add_text(&inputs, attempt->ignore);
    if (attempt->project)
        digest_add_text(&inputs, digest_of_json(json_incref(attempt->project)).hex);
    if (attempt->variables)
        digest_add_text(&inputs, variables_digest(attempt->variables).hex);
    if (attempt->decryption)
        digest_add_text(&inputs, decryption_digest(attempt->decryption).hex);
    return inputs;
}

/* A translation may read any of the Release, and a registry has charts that share a version. */
static Digest digest_of_settings(const Attempt *attempt)
{
    const json_t *object = attempt->pass->object;
    bool nests = json_at(object, "spec.nestedApps");
    return digest_of_json(json_pack(
        "[s,s,O?,O?,O?,O?,O?]", digest_of_inputs(attempt, "").hex,
        attempt->pass->release->managed.key, json_at(object, "spec.source"),
        json_at(object, "spec.syncPolicy.namespaceMetadata"),
        json_at(object, "spec.syncPolicy.waitForKinds"), nests ? json_at(object, "spec") : NULL,
        nests ? json_at(object, "metadata.annotations") : NULL));
}

Gate attempt_read_inputs(Attempt *attempt)
{
    Release *release = attempt->pass->release;
    const json_t *object = attempt->pass->object;
    const Source *source = release_source(release);
    attempt->source_kind = release->spec.source_kind->resource.kind;
    Err err;
    if (!listing_resolve(source->listing, release_selector(release, object), &attempt->revision,
                         &err))
        return gate_stop(REASON_SOURCE_FAILED, "%s: %s %s: %s",
                         release->spec.source_kind->selector_path, attempt->source_kind,
                         release->spec.source.key, err.text);
    attempt->remote = remote_copy(source->remote);
    str_assign(&attempt->ignore, source->ignore);
    if (!attempt->fingerprint) {
        str_assign(&release->render.revision, attempt->revision.label);
        str_assign(&release->render.revision_id, attempt->revision.id);
    }
    secret_marks_learn(object, &attempt->secrets);
    if (attempt->pass->supposed)
        redactor_add_all(&attempt->secrets, attempt->pass->supposed->secrets);
    if (!attempt_read_references(attempt, &err))
        return attempt_failed(REASON_RENDER_FAILED, attempt, &err);
    Gate gate = attempt_read_mutations(attempt);
    if (gate.answer != GATE_GO)
        return gate;
    attempt->spec = digest_of_json(json_pack("[O?,O?,O?,O?]", json_at(object, "spec.clusterRef"),
                                             json_at(object, "spec.content"), attempt->mutations,
                                             attempt->lifecycle));
    if (json_at(object, "spec.nestedApps"))
        digest_add_text(&attempt->spec,
                        digest_of_json(json_pack("[O,O?]", json_at(object, "spec.nestedApps"),
                                                 json_at(object, "spec.serviceAccountName")))
                            .hex);
    const json_t *selector = release_selector(release, object);
    attempt->selector = selector ? json_to_text(selector) : xstrdup("{}");
    attempt->settings = digest_of_settings(attempt);
    attempt_identify(attempt);
    return gate_go();
}

void attempt_identify(Attempt *attempt)
{
    const Release *release = attempt->pass->release;
    str_assign(&attempt->known_as,
               attempt_is_known(attempt) ? release->basis->known_as : attempt->revision.id);
    attempt->inputs = digest_of_inputs(attempt, attempt->known_as);
}

Gate attempt_fetch_failed(const Attempt *attempt, Err *err)
{
    err_wrap(err, "%s %s", attempt->source_kind, attempt->pass->release->spec.source.key);
    return attempt_failed(REASON_SOURCE_FAILED, attempt, err);
}

static bool produce_from(void *context, const Checkout *checkout, Err *err)
{
    Attempt *attempt = context;
    const Release *release = attempt->pass->release;
    attempt->content.scratch = source_cache_dir(release->managed.controller->cache);
    attempt->content.root = checkout_dir(checkout);
    attempt->content.checkout = checkout;
    if (attempt->fingerprint)
        return content_fingerprint(&attempt->content, &attempt->fingerprint->objects,
                                   &attempt->fingerprint->chart, err);
    bundle_free(&attempt->bundle);
    bool ok = bundle_produce(release->link.inventory, &attempt->content, attempt->rerender,
                             &attempt->bundle, err);
    attempt->bundle.commit = json_incref(checkout_commit(checkout));
    attempt->has_reads = ok && checkout_reads(checkout, &attempt->reads);
    return ok;
}

Gate attempt_produce(Attempt *attempt)
{
    Release *release = attempt->pass->release;
    attempt->resolver = source_dependency_resolver(&release->managed);
    attempt->content = release_content(attempt->pass->object);
    content_ignore_by_source(&attempt->content, attempt->ignore);
    attempt->content.resolver = &attempt->resolver;
    attempt->content.release = attempt->pass->object;
    attempt->content.commit = attempt->revision.id;
    attempt->content.values = attempt->values;
    attempt->content.project = attempt->project;
    attempt->content.decryption = attempt->decryption;
    attempt->content.variables = attempt->variables;
    attempt->content.name =
        attempt->content.name ?: json_text(attempt->pass->object, "metadata.name");
    Err err;
    ReadOutcome read = source_read(release->managed.controller->cache, attempt->remote,
                                   &attempt->revision, produce_from, attempt, &err);
    return read == READ_OK       ? gate_go()
           : read == READ_FAILED ? attempt_failed(REASON_RENDER_FAILED, attempt, &err)
                                 : attempt_fetch_failed(attempt, &err);
}
