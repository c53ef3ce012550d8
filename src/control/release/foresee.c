#include "control/release/foresee.h"

#include "control/release/attempt.h"

bool release_is_as_deployed(Pass *pass)
{
    CLEANUP(attempt_clear) Attempt attempt = {.pass = pass};
    basis_free(&pass->release->basis);
    release_trust_listing(pass->release);
    if (release_source_gate(pass).answer != GATE_GO ||
        attempt_read_inputs(&attempt).answer != GATE_GO)
        return false;
    attempt_recall_basis(&attempt);
    if (attempt_may_be_known(&attempt))
        attempt_check_basis(&attempt);
    return attempt_is_known(&attempt);
}

static bool looked_up_secrets(const Sync *sync)
{
    return json_find(sync_lookups(sync), "kind", resource_secrets.kind);
}

Gate release_foresee(Pass *pass, bool *read_secrets)
{
    Release *release = pass->release;
    CLEANUP(attempt_clear) Attempt attempt = {.pass = pass, .rerender.unasked = true};
    Sync *sync = NULL;
    basis_free(&release->basis);
    release_trust_listing(release);
    Gate gate = release_source_gate(pass);
    if (gate.answer == GATE_GO)
        gate = attempt_read_inputs(&attempt);
    bool has_inputs = gate.answer == GATE_GO;
    if (has_inputs)
        gate = attempt_make_sync(&attempt, true, &sync);
    *read_secrets =
        has_inputs && (!sync || attempt.secrets.values.count || looked_up_secrets(sync));
    release_set_next(release, sync);
    release_settle(release, release->freshness.changes);
    return gate;
}

bool release_reads_the_same_in(Pass *pass, const Listing *listing)
{
    const Release *release = pass->release;
    const Basis *basis = release->basis;
    CLEANUP(revision_free) Revision revision = {0};
    Err err;
    if (!listing_resolve(listing, release_selector(release, pass->object), &revision, &err))
        return false;
    if (str_eq(revision.id, release->render.revision_id))
        return true;
    Checkout *checkout = basis ? source_checkout(release->managed.controller->cache,
                                                 release_source(release)->remote, &revision, &err)
                               : NULL;
    bool same = checkout && checkout_has_reads(checkout, basis->reads, basis->reads_len);
    checkout_release(checkout);
    return same;
}

static void hide(Redactor *secrets, json_t **tree)
{
    AUTO_JSON json_t *real = *tree;
    *tree = redactor_substitute(secrets, real);
}

json_t *release_render_twin(Pass *pass, Gate *gate)
{
    Pass twin = *pass;
    CLEANUP(attempt_clear)
    Attempt attempt = {.pass = &twin, .rerender = {.always = true, .without_secrets = true}};
    if ((*gate = attempt_read_inputs(&attempt)).answer != GATE_GO)
        return NULL;
    AUTO_JSON json_t *object = twin.object = json_deep_copy(pass->object);
    json_object_set_new(json_at(object, "spec"), "content",
                        redactor_substitute(&attempt.secrets, json_at(object, "spec.content")));
    hide(&attempt.secrets, &attempt.values);
    hide(&attempt.secrets, &attempt.mutations);
    hide(&attempt.secrets, &attempt.lifecycle);
    if (attempt.variables)
        variables_hide_secrets(attempt.variables);
    bool unused;
    if (attempt.decryption) {
        decryption_free(&attempt.decryption);
        attempt.decryption = decryption_without_keys(&unused);
        redactor_add(&attempt.secrets, SOPS_STAND_IN);
    }
    if ((*gate = attempt_make_bundle(&attempt)).answer != GATE_GO)
        return NULL;
    if (pass->release->runs.next)
        redactor_add_all(&attempt.bundle.secrets, sync_secrets(pass->release->runs.next));
    Err err;
    Sync *sync = sync_new(pass->release->link.inventory, &attempt.bundle, &pass->policy,
                          &(SyncHost){0}, &err);
    json_t *manifests = sync ? sync_manifests(sync) : NULL;
    if (!sync)
        *gate = attempt_failed(REASON_INVALID, &attempt, &err);
    sync_free(sync);
    return manifests;
}
