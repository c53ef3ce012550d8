/* A Release among the others: cluster waves, and objects that change hands. */
#include "control/release/release.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "sync/object/identity.h"

/* How far apart the effects of one commit on a Fleet may be. */
#define ONE_CHANGE MINUTE
enum { MOST_DEPLOYERS = 64 };

static const Map *all_releases(const Release *release)
{
    return &release->managed.reconciler->objects;
}

bool peers_share_order(const Release *release, const Release *other)
{
    return str_eq(release->spec.cluster.key, other->spec.cluster.key) && !other->summary.barred;
}

bool peers_same_tenant(const Release *a, const Release *b)
{
    size_t namespace_len = strcspn(a->managed.key, "/") + 1;
    return !a->managed.controller->multi_tenant ||
           strncmp(a->managed.key, b->managed.key, namespace_len) == 0;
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

static void observe_lower_waves(const Release *release, ReleaseFacts *facts)
{
    Predecessor *found = NULL;
    MAP_EACH (all_releases(release), slot) {
        const Release *other = slot->value;
        if (other->spec.wave.number >= release->spec.wave.number || other->managed.deleting ||
            !peers_share_order(release, other))
            continue;
        const Summary *summary = &other->summary;
        bool current = !release_is_out_of_date(other);
        const char *trouble =
            peers_same_tenant(other, release) ? summary->trouble : "its status says why";
        *ARRAY_PUSH(found, facts->predecessor_count) =
            (Predecessor){other->managed.key, other->spec.wave.number, current && summary->applied,
                          summary->assessed,  summary->healthy,        current ? trouble : NULL,
                          summary->applied_at};
    }
    facts->predecessors = found;
}

/* Then it is other's deletion that waits for this one. */
static bool is_deployed_by(const Release *release, const Release *other)
{
    return str_eq(release->spec.deployer, other->managed.key);
}

static void observe_higher_waves(const Release *release, ReleaseFacts *facts)
{
    MAP_EACH (all_releases(release), slot) {
        const Release *other = slot->value;
        if (facts->successor_deleting || other->summary.removed ||
            other->spec.wave.number <= release->spec.wave.number ||
            !peers_share_order(release, other) ||
            (other->managed.deleting && is_deployed_by(release, other)))
            continue;
        facts->successor = other->managed.key;
        facts->successor_wave = other->spec.wave.number;
        facts->successor_deleting = other->managed.deleting;
    }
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

static void observe_unrendered(const Release *release, ReleaseFacts *facts)
{
    MAP_EACH (all_releases(release), slot) {
        const Release *other = slot->value;
        bool broken = is_broken_beside(release, other);
        bool places = other->summary.placing_until && !other->managed.deleting;
        if (other != release && (broken || places || release_is_out_of_date(other)) &&
            may_share_objects(release, other)) {
            facts->unrendered = other->managed.key;
            facts->unrendered_is_broken = broken;
            return;
        }
    }
}

void peers_observe(const Release *release, ReleaseFacts *facts)
{
    if (facts->move & (MOVE_SYNC | MOVE_RENDER) && releases_of(release)->ordered)
        observe_lower_waves(release, facts);
    if (facts->move == MOVE_DELETE && releases_of(release)->ordered)
        observe_higher_waves(release, facts);
    if (facts->move == MOVE_PRUNE)
        observe_unrendered(release, facts);
}

Claim peers_claim(void *release, const char *other_key, const char *key)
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

const char *peers_wanted_by(void *release, const char *key)
{
    const Release *own = release;
    const Runs *runs = &own->runs;
    /* Its own newest render, which waits, may have the object again. */
    if (runs->step && runs->step->newest && runs->next &&
        !history_ends_in_rollback(own->link.inventory) && sync_renders(runs->next, key))
        return own->managed.key;
    MAP_EACH (all_releases(release), slot) {
        const Release *other = slot->value;
        const Sync *render = release_newest(other);
        if (other != release && !other->managed.deleting && render && sync_renders(render, key) &&
            may_share_objects(release, other))
            return other->managed.key;
    }
    return NULL;
}
