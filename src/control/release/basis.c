/* Tells whether a render would give what the last one gave, from what that has read. */
#include "control/release/attempt.h"

#include "base/codec.h"
#include "source/files/program.h"

void basis_free(Basis **slot)
{
    Basis *basis = TAKE(*slot);
    if (!basis)
        return;
    free(basis->known_as);
    free(basis->selector);
    free(basis->id);
    free(basis->label);
    free(basis);
}

static Basis *basis_new(const Attempt *attempt, const Buf *reads, const char *known_as,
                        const char *id)
{
    Basis *basis = xcalloc(1, sizeof *basis + reads->len);
    basis->settings = attempt->settings;
    basis->known_as = xstrdup(known_as);
    basis->id = xstrdup(id);
    basis->reads_len = reads->len;
    memcpy(basis->reads, buf_text(reads), reads->len);
    return basis;
}

bool basis_is_current(const Release *release)
{
    return release->basis && *release->render.inputs.hex && !release->runs.pinned &&
           digest_eq(&release->basis->inputs, &release->render.inputs);
}

static bool has_settings(const Basis *basis, const Attempt *attempt)
{
    return basis && digest_eq(&basis->settings, &attempt->settings);
}

bool attempt_is_known(const Attempt *attempt)
{
    const Basis *basis = attempt->pass->release->basis;
    return has_settings(basis, attempt) && str_eq(basis->id, attempt->revision.id);
}

bool attempt_may_be_known(const Attempt *attempt)
{
    const Basis *basis = attempt->pass->release->basis;
    return has_settings(basis, attempt) && basis->reads_len && !attempt_is_known(attempt);
}

/* Another version of convoy, or of a renderer, may render otherwise. A plan only asks whether the
 * commit touches what was read. */
static bool load_stored(const Attempt *attempt, Bundle *out)
{
    Err met_again_by_the_sync;
    return inventory_load_last_sync(attempt->pass->release->link.inventory, out,
                                    &met_again_by_the_sync) &&
           str_eq(json_str(out->basis, "settings"), attempt->settings.hex) &&
           (attempt->pass->supposed ||
            str_eq(json_str(out->basis, "programs"), programs_identity().hex));
}

void attempt_recall_basis(Attempt *attempt)
{
    AUTO_BUF Buf reads = {0};
    const Bundle *stored = &attempt->stored;
    if (!load_stored(attempt, &attempt->stored) ||
        !base64_decode(json_text(stored->basis, "reads"), &reads)) {
        bundle_free(&attempt->stored);
        return;
    }
    attempt->pass->release->basis = basis_new(attempt, &reads, json_text(stored->basis, "knownAs"),
                                              json_text(stored->basis, "revision"));
}

bool attempt_take_stored(Attempt *attempt)
{
    Bundle *stored = &attempt->stored;
    if (!attempt_is_known(attempt) || !(stored->basis || load_stored(attempt, stored)) ||
        !str_eq(json_str(stored->basis, "knownAs"), attempt->pass->release->basis->known_as))
        return false;
    attempt->bundle = *stored;
    *stored = (Bundle){0};
    return true;
}

Gate attempt_check_basis(Attempt *attempt)
{
    Release *release = attempt->pass->release;
    Basis *basis = release->basis; /* only this task replaces it */
    Err err;
    Checkout *checkout = source_checkout(release->managed.controller->cache, attempt->remote,
                                         &attempt->revision, &err);
    if (!checkout)
        return attempt_fetch_failed(attempt, &err);
    if (checkout_has_reads(checkout, basis->reads, basis->reads_len))
        str_assign(&basis->id, attempt->revision.id);
    checkout_release(checkout);
    return gate_go();
}

void attempt_leave_basis(Attempt *attempt)
{
    Release *release = attempt->pass->release;
    Basis *basis = attempt->has_reads ? basis_new(attempt, &attempt->reads, attempt->known_as,
                                                  attempt->revision.id)
                                      : NULL;
    basis_free(&release->basis);
    release->basis = basis;
    if (!basis)
        return;
    /* A chart's stored render is found by its inputs. What was looked up may have changed. */
    bool may_stand_in = !*attempt->bundle.render.inputs.hex && !attempt->bundle.chart.lookups;
    AUTO_BUF Buf reads = {0};
    base64_encode(basis->reads, basis->reads_len, &reads);
    attempt->bundle.basis =
        json_pack("{ssss*ssssss}", "settings", attempt->settings.hex, "programs",
                  may_stand_in ? programs_identity().hex : NULL, "knownAs", basis->known_as,
                  "revision", basis->id, "reads", buf_text(&reads));
}

static void show_revision(Release *release)
{
    const Basis *basis = release->basis;
    Sync *newest = release_newest(release);
    str_assign(&release->render.revision, basis->label);
    str_assign(&release->render.revision_id, basis->id);
    if (newest && !sync_is_stored(newest))
        sync_set_revision(newest, basis->label);
}

void attempt_confirm_basis(const Attempt *attempt)
{
    Release *release = attempt->pass->release;
    Basis *basis = release->basis;
    if (!attempt_is_known(attempt))
        return;
    if (release_newest(release) &&
        !str_eq(sync_revision(release_newest(release)), attempt->revision.label))
        release_note_same_render(release);
    basis->inputs = release->render.inputs;
    basis->sift = 0;
    basis->is_ahead = false;
    str_assign(&basis->selector, attempt->selector);
    str_assign(&basis->label, attempt->revision.label);
    show_revision(release);
}

void release_catch_up(Release *release)
{
    Basis *basis = release->basis;
    const Source *source = release_source(release);
    /* The source has yet to tell of a listing that is being sifted. */
    if (!basis || !basis->is_ahead ||
        (source && source->is_sifting && basis->sift == source->sifts))
        return;
    basis->is_ahead = false;
    if (basis_is_current(release))
        show_revision(release);
}
