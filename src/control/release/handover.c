/* Objects that move from one Release to another, which neither may prune meanwhile. */
#include "control/release/release.h"

#include "control/cluster/cluster.h"
#include "sync/object/identity.h"

/* How far apart the effects of one commit on a Fleet may be. */
#define ONE_CHANGE MINUTE
enum { MOST_DEPLOYERS = 64 };

static const Map *all_releases(const Release *release)
{
    return &release->managed.reconciler->objects;
}

/* Several Clusters may stand for one API server, as during a rename. */
static bool may_share_objects(const Release *a, const Release *b)
{
    if (str_eq(a->spec.cluster.key, b->spec.cluster.key))
        return peers_same_tenant(a, b);
    const Cluster *ours = cluster_find(a->managed.controller, a->spec.cluster.key);
    const Cluster *theirs = cluster_find(b->managed.controller, b->spec.cluster.key);
    if (ours && ours->remote)
        return theirs && theirs->remote && digest_eq(&ours->server, &theirs->server) &&
               peers_same_tenant(a, b);
    return !(theirs && theirs->remote) && peers_same_tenant(a, b);
}

static const Inventory *deployers_inventory(const Release *release)
{
    const Release *deployer =
        release->spec.deployer ? map_get(all_releases(release), release->spec.deployer) : NULL;
    return deployer ? deployer->link.inventory : NULL;
}

/* The label of the revision for which it prunes, or for which its deployer has deleted it. */
static const char *cause_of_pruning(const Release *release)
{
    if (!release->managed.deleting)
        return history_last(release->link.inventory)->revision;
    const Inventory *deployer = deployers_inventory(release);
    return deployer ? history_revision_at(deployer, release->spec.deleted_at + SECOND) : NULL;
}

/* By its newest revision, or by the one that its sync began with: later commits may have left its
 * objects as they are. The label of a revision ends in the start of the commit's id. */
static bool has_broken(const Release *release, const Release *other)
{
    const char *commit = other->state.broken_by;
    if (!commit || other->spec.source_kind != &git_source)
        return false;
    const char *began_with = strrchr(str_or(cause_of_pruning(release), ""), '@');
    return (!release->managed.deleting && str_eq(commit, release->render.revision_id)) ||
           (began_with && str_starts(commit, began_with + 1));
}

/* A commit that renames an app or splits it makes a new Release, which may be held, or fail. */
static bool has_spoilt(const Release *release, const Release *other)
{
    const Summary *summary = &other->summary;
    if (!summary->unrenderable_since)
        return false;
    Millis at = summary->applied_at ? summary->unrenderable_since : other->spec.created_at;
    if (other->spec.fleet_key)
        return release->managed.deleting &&
               str_eq(release->spec.fleet_key, other->spec.fleet_key) &&
               llabs(at - release->spec.deleted_at) <= ONE_CHANGE;
    const Inventory *deployer = deployers_inventory(other);
    const char *cause = cause_of_pruning(release);
    /* The API server's times are in whole seconds. */
    return deployer && cause &&
           (str_eq(cause, history_revision_at(deployer, at)) ||
            str_eq(cause, history_revision_at(deployer, at + SECOND)));
}

/* A commit that removes an app also removes its folder, and so breaks it. */
static bool is_on_its_way_out(const Release *release)
{
    for (int depth = 0; depth < MOST_DEPLOYERS && release->spec.deployer; depth++) {
        const Release *deployer = map_get(all_releases(release), release->spec.deployer);
        if (!deployer || deployer == release)
            return false;
        const char *key = release->managed.key, *slash = strchr(key, '/');
        AUTO_FREE char *namespace = xstrndup(key, (size_t)(slash - key));
        AUTO_FREE ObjectId *id =
            object_id_new(resource_releases.group, resource_releases.kind, namespace, slash + 1);
        const Sync *render = release_newest(deployer);
        if (deployer->managed.deleting || (render && !sync_renders(render, id->key)))
            return true;
        release = deployer;
    }
    return false;
}

static bool is_broken_beside(const Release *release, const Release *other)
{
    return !other->managed.deleting && (has_broken(release, other) || has_spoilt(release, other)) &&
           !is_on_its_way_out(other);
}

/* A commit to one repository cannot have moved an object to a Release of another, whose host does
 * not even say whether it has a new one. */
static bool awaits_silent_host(const Release *release, const Release *other)
{
    const Source *ours = release_source(release), *theirs = release_source(other);
    return theirs && theirs->is_silent && !(ours && str_eq(ours->url, theirs->url));
}

static RosterVerdict may_take_over(const Release *release, const Release *other)
{
    bool out_of_date = release_is_out_of_date(other);
    bool places = other->summary.placing_until && !other->managed.deleting;
    if (!out_of_date && !places && !other->state.broken_by && !other->summary.unrenderable_since)
        return ROSTER_STRIKE;
    return other != release && may_share_objects(release, other) &&
                   (places || is_broken_beside(release, other) ||
                    (out_of_date && !awaits_silent_host(release, other)))
               ? ROSTER_FOUND
               : ROSTER_PASS;
}

void handover_observe(const Release *release, ReleaseFacts *facts)
{
    MAP_EACH (&releases_of(release)->neighbours, slot) {
        ClusterWave *wave;
        LIST_FOREACH (wave, &((Neighbours *)slot->value)->waves, link) {
            const Release *other = roster_find(wave, AMONG_UNRENDERED, may_take_over, release);
            if (!other)
                continue;
            facts->unrendered = other->managed.key;
            facts->unrendered_is_broken = is_broken_beside(release, other);
            return;
        }
    }
}

Claim handover_claim(void *release, const char *other_key, const char *key)
{
    Release *other = map_get(all_releases(release), other_key);
    Step *step = ((Release *)release)->runs.step;
    if (!other)
        return CLAIM_UNKNOWN;
    summary_follow(other, release);
    if (other->managed.deleting)
        return CLAIM_DROPPED;
    if (step && release_is_out_of_date(other)) {
        step->claim_undecided = true;
        pass_note_wait(step->pass, REASON_WAITING_FOR_RELEASES,
                       (ObjectRef){resource_releases.kind, other_key}, NEVER);
    }
    if (release_is_out_of_date(other) || other->render.failure || !release_newest(other))
        return CLAIM_UNKNOWN;
    return sync_renders(release_newest(other), key) ? CLAIM_RENDERS : CLAIM_DROPPED;
}

static bool is_newest_of_peer(void *release, void *holder, const Sync *render)
{
    const Release *other = holder;
    return other != release && !other->managed.gone && !other->managed.deleting &&
           render == release_newest(other) && may_share_objects(release, other);
}

const char *handover_wanted_by(void *release, const char *key)
{
    const Release *own = release;
    const Runs *runs = &own->runs;
    /* Its own newest render, which waits, may have the object again. */
    if (runs->step && runs->step->newest && runs->next &&
        !history_ends_in_rollback(own->link.inventory) && sync_renders(runs->next, key))
        return own->managed.key;
    const Release *other = sync_find_holder(key, is_newest_of_peer, release);
    return other ? other->managed.key : NULL;
}
