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
    return &release->tracked.reconciler->objects;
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
    tracked_wake(&release->tracked);
}

void release_want_listing(Release *release)
{
    release->wants_listing = true;
    release->wants_listing_after = release->tracked.controller->last_ticket;
}

Source *release_source(const Release *release)
{
    return source_find(release->tracked.controller, release->source_kind, release->source_key);
}

static bool uses_source(const Release *release, const Source *source)
{
    return release->source_kind == source->tracked.reconciler->ops &&
           str_eq(release->source_key, source->tracked.key);
}

void releases_hear_source(const Source *source, bool news)
{
    MAP_EACH (&source->tracked.controller->releases->objects, slot) {
        Release *release = slot->value;
        if (!uses_source(release, source))
            continue;
        /* A failure may be one that the source's recovery mends. */
        if (news || release->source_failed)
            release_note_change(release);
        else if (!turn_is_waiting(&release->turn) &&
                 (release_is_out_of_date(release) ||
                  release->source_was_down != (source->failure != NULL)))
            tracked_wake(&release->tracked);
    }
}

void releases_await_source(const Source *source, uint64_t ticket)
{
    MAP_EACH (&source->tracked.controller->releases->objects, slot) {
        Release *release = slot->value;
        if (uses_source(release, source)) {
            release->ticket = ticket;
            release_note_change(release);
        }
    }
}

void releases_wake_all(Controller *controller)
{
    MAP_EACH (&controller->releases->objects, slot)
        tracked_wake(slot->value);
}

void releases_wake_on(Controller *controller, const char *cluster_key)
{
    MAP_EACH (&controller->releases->objects, slot)
        if (str_eq(((const Release *)slot->value)->cluster_key, cluster_key))
            tracked_wake(slot->value);
}

Tracked **releases_on(const Controller *controller, const char *cluster_key, size_t *count)
{
    Tracked **found = NULL;
    *count = 0;
    MAP_EACH (&controller->releases->objects, slot) {
        const Release *release = slot->value;
        if (str_eq(release->cluster_key, cluster_key) && !release->cluster_denied)
            *ARRAY_PUSH(found, *count) = slot->value;
    }
    tracked_sort(found, *count);
    return found;
}

void release_note_awaited(Release *release, const Tracked *awaited)
{
    release->awaited_kind = awaited ? awaited->reconciler->ops->resource->kind : NULL;
    str_assign(&release->awaited_key, awaited ? awaited->key : NULL);
}

void peers_follow(Release *release, Release *leader)
{
    map_put(&leader->followers, release->tracked.key, leader);
}

static void follow(Release *release, Release *leader)
{
    release_note_awaited(release, &leader->tracked);
    peers_follow(release, leader);
}

void peers_wake_followers(Release *release)
{
    MAP_EACH (&release->followers, slot) {
        Tracked *follower = map_get(all_releases(release), slot->key);
        if (follower)
            tracked_wake(follower);
    }
    map_free(&release->followers);
}

/* A Release that may not use the Cluster has no say in its order. */
static bool shares_order(const Release *release, const Release *other)
{
    return str_eq(release->cluster_key, other->cluster_key) && !other->cluster_denied;
}

/* Another tenant must not hold up a prune, keep an object alive or read a status. */
static bool same_tenant(const Release *a, const Release *b)
{
    size_t namespace_len = strcspn(a->tracked.key, "/") + 1;
    return !a->tracked.controller->multi_tenant ||
           strncmp(a->tracked.key, b->tracked.key, namespace_len) == 0;
}

/* Several Clusters may stand for one API server, as during a rename. */
static bool may_share_objects(const Release *a, const Release *b)
{
    if (str_eq(a->cluster_key, b->cluster_key))
        return same_tenant(a, b);
    const Cluster *ours = cluster_find(a->tracked.controller, a->cluster_key);
    const Cluster *theirs = cluster_find(b->tracked.controller, b->cluster_key);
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
    if (release->tracked.controller->ordered_releases == 0) {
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
            other->tracked.key,  other->wave.number, current && standing->applied,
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
                              other->source_kind == &git_repository_ops &&
                              str_eq(other->broken_by, release->revision_id);
        if (other == release || !(release_is_out_of_date(other) || broken_by_ours) ||
            !may_share_objects(release, other))
            continue;
        follow(release, other);
        return gate_wait(
            REASON_WAITING_FOR_RELEASES, NEVER,
            "pruning waits for Release %s to render, in case an object has moved there%s",
            other->tracked.key, broken_by_ours ? "; this commit broke its render" : "");
    }
    return gate_go();
}

/* Then it is other's deletion that waits for this one. */
static bool is_deployed_by(const Release *release, const Release *other)
{
    AUTO_JSON json_t *object = tracked_object(&release->tracked);
    return str_eq(json_annotation(object, ANNOTATION_RELEASE), other->tracked.key);
}

Gate peers_deletion_gate(Release *release)
{
    Gate gate = gate_go();
    if (release->tracked.controller->ordered_releases == 0)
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
                             other->tracked.key, other->wave.number);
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
        return own->tracked.key;
    MAP_EACH (all_releases(release), slot) {
        const Release *other = slot->value;
        const Sync *render = newest_render(other);
        if (other != release && !other->deleting && render && sync_renders(render, key) &&
            may_share_objects(release, other))
            return other->tracked.key;
    }
    return NULL;
}
