/* Whether a Release's render is out of date, and whether its source is ready for another. */
#include "control/release/release.h"

#include "control/runtime/tenants.h"
#include "control/source/extras.h"
#include "io/loop.h"

bool release_is_out_of_date(const Release *release)
{
    return !release->managed.deleting &&
           release->freshness.changes_seen != release->freshness.changes;
}

void release_note_change(Release *release)
{
    if (!release_is_out_of_date(release))
        release->freshness.changed_at = clock_steady();
    release->freshness.changes++;
    neighbours_enlist(release);
    release->render.fingerprinted = (Digest){""};
    if (member_doubt(&release->state))
        release->summary.membership = release->state.membership;
    releases_of(release)->fleets.hear(release, NEWS_SUMMARY);
    managed_wake(&release->managed);
}

void release_want_listing(Release *release)
{
    release->freshness.wants_listing = true;
    release->freshness.listing_after = source_last_ticket();
    release_note_change(release);
}

void release_trust_listing(Release *release)
{
    release->freshness.wants_listing = false;
}

void release_settle(Release *release, uint64_t changes)
{
    release->freshness.changes_seen = changes;
    summary_announce(release);
}

Source *release_source(const Release *release)
{
    return source_find(release->managed.controller, release->spec.source_kind,
                       release->spec.source.key);
}

void release_note_source_state(Release *release)
{
    const Source *source = release_source(release);
    release->freshness.source_was_down = source && source->failure;
}

static Gate listing_gate(const Pass *pass, const char *kind, const char *key)
{
    Release *release = pass->release;
    Freshness *freshness = &release->freshness;
    Source *source = release_source(release);
    if (!source)
        return gate_stop(REASON_SOURCE_FAILED, "spec.source: %s %s does not exist", kind, key);
    /* Again, as its spec may have changed since this reconcile looked. */
    if (!reference_is_allowed(&source->managed, json_text(pass->object, "metadata.namespace")))
        return gate_stop(REASON_NOT_ALLOWED, "spec.source: %s %s does not allow this namespace",
                         kind, key);
    bool requested = release->spec.sync_request &&
                     !str_eq(release->spec.sync_request, release->state.sync_request);
    json_t *selector = release_selector(release, pass->object);
    bool covered = source->listing && listing_covers(source->listing, selector);
    if (source_want(source, release->managed.key, selector))
        freshness->ticket = source_ask(source);
    else if (freshness->wants_listing && (requested || source->tried_at))
        freshness->ticket = source_ask_after(source, freshness->listing_after);
    freshness->wants_listing = false;
    /* Only a person's request is worth waiting out minSyncInterval for. */
    bool awaits = source->answered < freshness->ticket &&
                  (requested || !source_is_resting(source) || (source->listing && !covered));
    if (awaits || !source->tried_at)
        return gate_wait(REASON_WAITING_FOR_SOURCE, NEVER, "waits for %s %s to be fetched%s", kind,
                         key,
                         source_is_resting(source) ? ", which its minSyncInterval holds back" : "");
    if (source->failure && (!covered || requested || freshness->source_failed))
        return gate_stop(REASON_SOURCE_FAILED, "%s %s: %s", kind, key, source->failure);
    return source_files_gate(&release->managed, pass->object);
}

Gate release_source_gate(Pass *pass)
{
    Release *release = pass->release;
    Gate gate =
        listing_gate(pass, release->spec.source_kind->resource.kind, release->spec.source.key);
    if (gate.answer != GATE_WAIT)
        release->freshness.source_failed = gate.answer == GATE_STOP;
    return gate;
}

static void hear_source(Release *release, const Source *source, Notice notice)
{
    Freshness *freshness = &release->freshness;
    if (notice == NOTICE_STALE)
        freshness->ticket = source->asked;
    if (notice == NOTICE_STATE && source->is_silent)
        summary_announce(release); /* to those whose pruning it holds */
    else if (notice == NOTICE_CONTENT && release_is_left_alone(release, source))
        release_wake_later(release);
    /* A failure may be one that the source's recovery mends. */
    else if (notice != NOTICE_STATE || freshness->source_failed)
        release_note_change(release);
    else if (!slot_request_is_waiting(&release->link.slot) &&
             (release_is_out_of_date(release) ||
              freshness->source_was_down != (source->failure != NULL)))
        managed_wake(&release->managed);
}

void release_notice(Managed *managed, const Managed *referent, Notice notice)
{
    Release *release = (Release *)managed;
    if (referent->reconciler != release->spec.source.kind)
        managed_wake(managed);
    else if (notice != NOTICE_EDITED)
        hear_source(release, (const Source *)referent, notice);
}

static void on_rule_set(void *releases, const Managed *set UNUSED, Notice notice UNUSED)
{
    MAP_EACH ((Map *)releases, slot)
        managed_wake(slot->value);
}

static void on_values_source(void *releases, const Managed *source, Notice notice)
{
    json_t *readers = notice == NOTICE_CONTENT ? ((const Source *)source)->readers : NULL;
    const char *key;
    json_t *unused;
    json_object_foreach (readers, key, unused)
        if (map_get(releases, key))
            release_note_change(map_get(releases, key));
}

void releases_open(Reconciler *kind)
{
    Releases *shared = kind->shared;
    shared->rule_sets = shared->local_rule_sets =
        (KindListener){on_rule_set, .context = &kind->objects};
    shared->values = (KindListener){on_values_source, .context = &kind->objects};
    kind_listen(kind->controller->rule_sets, &shared->rule_sets);
    kind_listen(kind->controller->local_rule_sets, &shared->local_rule_sets);
    kind_listen(kind->controller->git_repositories, &shared->values);
    SOURCE_SETS_EACH (kind->controller, set)
        set->sift = set->kind == &git_source ? releases_sift : NULL;
    shared->rest_timer = renders_new_rest_timer();
}
