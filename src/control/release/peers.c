/* A Release among the others of its Cluster: tenants and cluster waves. */
#include "control/release/release.h"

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

static RosterVerdict is_unapplied(const Release *release, const Release *other)
{
    if (other->summary.applied && !release_is_out_of_date(other))
        return ROSTER_STRIKE;
    return !other->managed.deleting && peers_share_order(release, other) ? ROSTER_FOUND
                                                                         : ROSTER_PASS;
}

static RosterVerdict is_unhealthy(const Release *release, const Release *other)
{
    const Summary *summary = &other->summary;
    if (summary->applied && summary->assessed && summary->healthy && !release_is_out_of_date(other))
        return ROSTER_STRIKE;
    return !other->managed.deleting && peers_share_order(release, other) ? ROSTER_FOUND
                                                                         : ROSTER_PASS;
}

/* One of the lowest wave that is not done stands for all. */
static void observe_lower_waves(const Release *release, ReleaseFacts *facts)
{
    const Release *other = NULL;
    for (ClusterWave *wave = LIST_FIRST(&release->standing.wave->cluster->waves);
         !other && wave->number < release->spec.wave.number; wave = LIST_NEXT(wave, link))
        other = release->spec.wave.strategy == WAIT_FOR_APPLIED
                    ? roster_find(wave, AMONG_UNAPPLIED, is_unapplied, release)
                    : roster_find(wave, AMONG_UNHEALTHY, is_unhealthy, release);
    if (!other)
        return;
    const Summary *summary = &other->summary;
    bool current = !release_is_out_of_date(other);
    const char *trouble =
        peers_same_tenant(other, release) ? summary->trouble : "its status says why";
    Predecessor *found = NULL;
    *ARRAY_PUSH(found, facts->predecessor_count) =
        (Predecessor){other->managed.key, other->spec.wave.number, current && summary->applied,
                      summary->assessed,  summary->healthy,        current ? trouble : NULL,
                      summary->applied_at};
    facts->predecessors = found;
}

/* Then it is other's deletion that waits for this one. */
static bool is_deployed_by(const Release *release, const Release *other)
{
    return str_eq(release->spec.deployer, other->managed.key);
}

static RosterVerdict is_successor(const Release *release, const Release *other)
{
    return other->summary.removed || !peers_share_order(release, other) ||
                   (other->managed.deleting && is_deployed_by(release, other))
               ? ROSTER_PASS
               : ROSTER_FOUND;
}

static RosterVerdict is_deleting_successor(const Release *release, const Release *other)
{
    return other->managed.deleting && !other->summary.removed ? is_successor(release, other)
                                                              : ROSTER_STRIKE;
}

static void observe_higher_waves(const Release *release, ReleaseFacts *facts)
{
    for (ClusterWave *wave = release->standing.wave;
         !facts->successor_deleting && (wave = LIST_NEXT(wave, link));) {
        const Release *other = roster_find(wave, AMONG_DELETING, is_deleting_successor, release)
                                   ?: roster_find(wave, AMONG_ALL, is_successor, release);
        if (!other)
            continue;
        facts->successor = other->managed.key;
        facts->successor_wave = other->spec.wave.number;
        facts->successor_deleting = other->managed.deleting;
    }
}

void peers_observe(const Release *release, ReleaseFacts *facts)
{
    if (facts->move & (MOVE_SYNC | MOVE_RENDER) && release->standing.wave)
        observe_lower_waves(release, facts);
    if (facts->move == MOVE_DELETE && release->standing.wave)
        observe_higher_waves(release, facts);
    if (facts->move == MOVE_PRUNE)
        handover_observe(release, facts);
}
