/* An index of Releases, so that a gate does not look at each. */
#include "control/release/release.h"

static bool is_on(const Release *release, Roster roster)
{
    return release->standing.links[roster].le_prev != NULL;
}

static void strike(Release *release, Roster roster)
{
    if (is_on(release, roster))
        LIST_REMOVE(release, standing.links[roster]);
    release->standing.links[roster].le_prev = NULL;
}

void neighbours_leave(Release *release)
{
    ClusterWave *wave = TAKE(release->standing.wave);
    for (Roster roster = 0; roster < ROSTERS; roster++)
        strike(release, roster);
    if (!wave || !LIST_EMPTY(&wave->rosters[AMONG_ALL]))
        return;
    Neighbours *cluster = wave->cluster;
    LIST_REMOVE(wave, link);
    free(wave);
    if (!LIST_EMPTY(&cluster->waves))
        return;
    map_remove(&releases_of(release)->neighbours, cluster->key);
    free(cluster->key);
    free(cluster);
}

static ClusterWave *wave_for(const Release *release)
{
    Map *all = &releases_of(release)->neighbours;
    Neighbours *cluster = map_get(all, release->spec.cluster.key);
    if (!cluster) {
        cluster = NEW(Neighbours);
        cluster->key = xstrdup(release->spec.cluster.key);
        map_put(all, cluster->key, cluster);
    }
    ClusterWave *wave, *lower = NULL;
    LIST_FOREACH (wave, &cluster->waves, link)
        lower = wave->number <= release->spec.wave.number ? wave : lower;
    if (lower && lower->number == release->spec.wave.number)
        return lower;
    wave = NEW(ClusterWave);
    *wave = (ClusterWave){.cluster = cluster, .number = release->spec.wave.number};
    if (lower)
        LIST_INSERT_AFTER(lower, wave, link);
    else
        LIST_INSERT_HEAD(&cluster->waves, wave, link);
    return wave;
}

void neighbours_enlist(Release *release)
{
    ClusterWave *wave = release->standing.wave;
    bool exists = !release->managed.gone && release->spec.cluster.key;
    if (wave && (!exists || wave->number != release->spec.wave.number ||
                 !str_eq(wave->cluster->key, release->spec.cluster.key)))
        neighbours_leave(release);
    if (!exists)
        return;
    wave = release->standing.wave = release->standing.wave ?: wave_for(release);
    for (Roster roster = 0; roster < ROSTERS; roster++)
        if (!is_on(release, roster))
            LIST_INSERT_HEAD(&wave->rosters[roster], release, standing.links[roster]);
}

const Release *roster_find(ClusterWave *wave, Roster roster, RosterTest *test, const Release *asker)
{
    for (Release *other = LIST_FIRST(&wave->rosters[roster]), *next; other; other = next) {
        next = LIST_NEXT(other, standing.links[roster]);
        RosterVerdict verdict = test(asker, other);
        if (verdict == ROSTER_FOUND)
            return other;
        if (verdict == ROSTER_STRIKE)
            strike(other, roster);
    }
    return NULL;
}
