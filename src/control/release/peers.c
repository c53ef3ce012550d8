/* A Release among the others: cluster waves, and objects that change hands. */
#include "control/cluster/cluster.h"
#include "control/fleet/fleet.h"
#include "gate/order.h"
#include "io/loop.h"
#include "sync/history.h"
#include "sync/object/identity.h"

/* One command deletes its Releases one by one, and may well name the lowest wave first. */
#define DELETED_TOGETHER (2 * SECOND)

static const Map *all_releases(const Release *release)
{
    return &release->managed.reconciler->objects;
}

bool release_is_out_of_date(const Release *release)
{
    return !release->deleting && release->changes_seen != release->changes;
}

void release_note_change(Release *release)
{
    if (!release_is_out_of_date(release))
        release->changed_at = clock_steady();
    release->changes++;
    fleet_note_member(release, false);
    managed_wake(&release->managed);
}

void release_want_listing(Release *release)
{
    release->wants_listing = true;
    release->wants_listing_after = source_last_ticket();
}

Source *release_source(const Release *release)
{
    return source_find(release->managed.controller, release->source_kind, release->source.key);
}

static void hear_source(Release *release, const Source *source, Notice notice)
{
    if (notice == NOTICE_STALE)
        release->ticket = source->asked;
    /* A failure may be one that the source's recovery mends. */
    if (notice != NOTICE_STATE || release->source_failed)
        release_note_change(release);
    else if (!slot_request_is_waiting(&release->slot_request) &&
             (release_is_out_of_date(release) ||
              release->source_was_down != (source->failure != NULL)))
        managed_wake(&release->managed);
}

void release_notice(Managed *managed, const Managed *referent, Notice notice)
{
    Release *release = (Release *)managed;
    if (referent->reconciler != release->source.kind)
        managed_wake(managed);
    else if (notice != NOTICE_EDITED)
        hear_source(release, (const Source *)referent, notice);
}

static void on_rule_set(void *releases, const Managed *set, Notice notice)
{
    (void)set, (void)notice;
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
}

void release_note_awaited(Release *release, const Managed *awaited)
{
    release->awaited_kind = awaited ? awaited->reconciler->ops->resource->kind : NULL;
    str_assign(&release->awaited_key, awaited ? awaited->key : NULL);
}

void peers_follow(Release *release, Release *leader)
{
    map_put(&leader->followers, release->managed.key, leader);
}

static void follow(Release *release, Release *leader)
{
    release_note_awaited(release, &leader->managed);
    peers_follow(release, leader);
}

void peers_wake_followers(Release *release)
{
    MAP_EACH (&release->followers, slot) {
        Managed *follower = map_get(all_releases(release), slot->key);
        if (follower)
            managed_wake(follower);
    }
    map_free(&release->followers);
}

/* A Release that may not use the Cluster has no say in its order. */
static bool shares_order(const Release *release, const Release *other)
{
    return str_eq(release->cluster.key, other->cluster.key) && !other->cluster_denied;
}

/* Another tenant must not hold up a prune, keep an object alive or read a status. */
static bool same_tenant(const Release *a, const Release *b)
{
    size_t namespace_len = strcspn(a->managed.key, "/") + 1;
    return !a->managed.controller->multi_tenant ||
           strncmp(a->managed.key, b->managed.key, namespace_len) == 0;
}

/* Several Clusters may stand for one API server, as during a rename. */
static bool may_share_objects(const Release *a, const Release *b)
{
    if (str_eq(a->cluster.key, b->cluster.key))
        return same_tenant(a, b);
    const Cluster *ours = cluster_find(a->managed.controller, a->cluster.key);
    const Cluster *theirs = cluster_find(b->managed.controller, b->cluster.key);
    if (ours && ours->remote)
        return theirs && theirs->remote && digest_eq(&ours->server, &theirs->server) &&
               same_tenant(a, b);
    return !(theirs && theirs->remote) && same_tenant(a, b);
}

static const char *trouble_of(const Release *other, const Release *asker)
{
    return same_tenant(other, asker) ? other->standing.trouble : "its status says why";
}

Gate peers_cluster_wave_gate(Release *release)
{
    Gate gate = gate_go();
    if (((const Releases *)release->managed.reconciler->shared)->ordered == 0) {
        release->waiting_since = 0;
        return gate;
    }
    Millis now = clock_now(), since = release->waiting_since ?: now;
    Release *awaited = NULL;
    MAP_EACH (all_releases(release), slot) {
        Release *other = slot->value;
        /* The lowest wave is named, as the others wait for it too. */
        if (other->wave.number >= release->wave.number || other->deleting ||
            !shares_order(release, other) ||
            (awaited && other->wave.number >= awaited->wave.number))
            continue;
        const Standing *standing = &other->standing;
        bool current = !release_is_out_of_date(other);
        Predecessor before = {
            other->managed.key,  other->wave.number, current && standing->applied,
            standing->assessed,  standing->healthy,  current ? trouble_of(other, release) : NULL,
            standing->applied_at};
        Gate answer = cluster_wave_gate(&release->wave, &before, since, now);
        if (answer.answer != GATE_GO) {
            gate = answer;
            awaited = other;
        }
    }
    release->waiting_since = awaited ? since : 0;
    if (awaited)
        follow(release, awaited);
    return gate;
}

Gate peers_prune_gate(Release *release)
{
    MAP_EACH (all_releases(release), slot) {
        Release *other = slot->value;
        bool broken_by_ours = other->broken_by && !other->deleting && !release->deleting &&
                              other->source_kind == &git_source &&
                              str_eq(other->broken_by, release->revision_id);
        if (other == release || !(release_is_out_of_date(other) || broken_by_ours) ||
            !may_share_objects(release, other))
            continue;
        follow(release, other);
        return gate_wait(
            REASON_WAITING_FOR_RELEASES, NEVER,
            "pruning waits for Release %s to render, in case an object has moved there%s",
            other->managed.key, broken_by_ours ? "; this commit broke its render" : "");
    }
    return gate_go();
}

/* Then it is other's deletion that waits for this one. */
static bool is_deployed_by(const Release *release, const Release *other)
{
    AUTO_JSON json_t *object = managed_object(&release->managed);
    return str_eq(json_annotation(object, ANNOTATION_RELEASE), other->managed.key);
}

Gate peers_deletion_gate(Release *release)
{
    Gate gate = gate_go();
    if (((const Releases *)release->managed.reconciler->shared)->ordered == 0)
        return gate;
    Millis grace = release->deleting_since + DELETED_TOGETHER - clock_steady();
    MAP_EACH (all_releases(release), slot) {
        Release *other = slot->value;
        if (other->removed || other->wave.number <= release->wave.number ||
            !shares_order(release, other))
            continue;
        if (other->deleting && is_deployed_by(release, other))
            continue;
        if (other->deleting) {
            follow(release, other);
            return gate_wait(REASON_WAITING_FOR_CLUSTER_WAVE, NEVER,
                             "deletion waits for Release %s (cluster wave %d) to be deleted",
                             other->managed.key, other->wave.number);
        }
        if (grace > 0)
            gate = gate_wait(REASON_DELETING, clock_now() + grace,
                             "deletion waits a moment, in case higher cluster waves go too");
    }
    return gate;
}

static const Sync *newest_render(const Release *release)
{
    return release->next ? release->next : release->current;
}

Claim peers_claim(void *release, const char *other_key, const char *key)
{
    Release *other = map_get(all_releases(release), other_key);
    if (!other)
        return CLAIM_UNKNOWN;
    follow(release, other);
    if (other->deleting)
        return CLAIM_DROPPED;
    ((Release *)release)->claim_undecided |= release_is_out_of_date(other);
    if (release_is_out_of_date(other) || other->render_failure || !newest_render(other))
        return CLAIM_UNKNOWN;
    return sync_renders(newest_render(other), key) ? CLAIM_RENDERS : CLAIM_DROPPED;
}

const char *peers_wanted_by(void *release, const char *key)
{
    const Release *own = release;
    /* Its own newest render, which waits, may have the object again. */
    if (own->stepping_outdated && own->next && !history_ends_in_rollback(own->inventory) &&
        sync_renders(own->next, key))
        return own->managed.key;
    MAP_EACH (all_releases(release), slot) {
        const Release *other = slot->value;
        const Sync *render = newest_render(other);
        if (other != release && !other->deleting && render && sync_renders(render, key) &&
            may_share_objects(release, other))
            return other->managed.key;
    }
    return NULL;
}
