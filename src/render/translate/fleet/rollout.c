/* A rolloutStrategy, as dependencies between a bundle's Releases. A partition with maxUnavailable N
 * is N chains of clusters, which begin when all chains of the partition before have ended. */
#include "render/translate/fleet/fleet.h"

#include "manifest/object.h"
#include "render/rancher/settings.h"

enum { AUTO_PARTITION_THRESHOLD = 200, MOST_DEPENDENCIES = 256 };

/* A number or a percentage of count, and at least 1. */
static bool read_share(const json_t *block, const char *key, const char *fallback, size_t count,
                       size_t *out, Err *err)
{
    AUTO_FREE char *text = xstrdup(str_or(json_str(block, key), fallback));
    bool is_percentage = str_ends(text, "%");
    text[strlen(text) - is_percentage] = '\0';
    int64_t number = 0;
    if (!str_to_int(text, &number) || number > INT32_MAX)
        return err_input(err, "%s: neither a number nor a percentage", key);
    size_t share = (size_t)MAX(number, 0);
    *out = MAX(is_percentage ? count * share / 100 : share, 1);
    return true;
}

static int64_t wave_of(const json_t *release)
{
    int64_t wave = 0;
    str_to_int(str_or(json_annotation(release, ANNOTATION_PREFIX "sync-wave"), "0"), &wave);
    return wave;
}

/* The wave makes the parent write them in order. Otherwise a Release could find the one before it
 * Ready, with the commit before. */
static bool follow(json_t *release, const json_t *earlier, Err *err)
{
    json_t *spec = json_at(release, "spec");
    if (!json_at(spec, "dependsOn"))
        json_object_set_new(spec, "dependsOn", json_array());
    json_array_append_new(json_at(spec, "dependsOn"),
                          json_pack("{ss}", "name", json_text(earlier, "metadata.name")));
    import_set(release, "metadata.annotations", ANNOTATION_PREFIX "sync-wave",
               json_sprintf("%d", (int)MAX(wave_of(release), wave_of(earlier) + 1)));
    return json_array_size(json_at(spec, "dependsOn")) <= MOST_DEPENDENCIES ||
           err_input(err, "maxUnavailable: over %d clusters at once, before another partition",
                     MOST_DEPENDENCIES);
}

/* ends holds the last Release of each chain so far, and gets those of this partition. */
static bool add_partition(const json_t *members, size_t width, json_t *ends, Err *err)
{
    size_t i, count = json_array_size(members);
    json_t *release;
    json_array_foreach (members, i, release) {
        if (i >= width && !follow(release, json_array_get(members, i - width), err))
            return false;
        for (size_t k = 0; i < width && k < json_array_size(ends); k++)
            if (!follow(release, json_array_get(ends, k), err))
                return false;
    }
    if (count)
        json_array_clear(ends);
    for (i = count - MIN(width, count); i < count; i++)
        json_array_append(ends, json_array_get(members, i));
    return true;
}

/* [{members, maxUnavailable}]. Fleet never updates a cluster that is in none. */
static json_t *named_partitions(const json_t *given, const json_t *clusters, const json_t *releases)
{
    json_t *partitions = json_deep_copy(given);
    for (size_t i = 0; i < json_array_size(partitions); i++)
        json_object_set_new(json_array_get(partitions, i), "members", json_array());
    for (size_t k = 0; k < json_array_size(clusters); k++) {
        json_t *home = NULL, *release = json_array_get(releases, k);
        for (size_t i = 0; !home && i < json_array_size(partitions); i++)
            if (fleet_target_matches(json_array_get(given, i), json_array_get(clusters, k)))
                home = json_array_get(partitions, i);
        if (home)
            json_array_append(json_at(home, "members"), release);
        else
            import_set(release, "spec", "paused", json_true());
    }
    return partitions;
}

static json_t *automatic_partitions(const json_t *strategy, const json_t *releases, Err *err)
{
    size_t count = json_array_size(releases), size = count;
    int64_t threshold = json_int(strategy, "autoPartitionThreshold", AUTO_PARTITION_THRESHOLD);
    if (threshold > 0 && count >= (size_t)threshold &&
        !str_eq(json_str(strategy, "autoPartitionSize"), "0") &&
        !read_share(strategy, "autoPartitionSize", "25%", count, &size, err))
        return NULL;
    json_t *partitions = json_array();
    for (size_t i = 0; i < count; i++) {
        if (i % size == 0)
            json_array_append_new(partitions, json_pack("{s[]}", "members"));
        json_array_append(json_at(json_array_get(partitions, i / size), "members"),
                          json_array_get(releases, i));
    }
    return partitions;
}

bool fleet_set_rollout(const json_t *strategy, const json_t *clusters, json_t *releases, Err *err)
{
    if (!json_object_size(strategy))
        return true;
    const json_t *given = json_at(strategy, "partitions");
    AUTO_JSON json_t *partitions = json_array_size(given)
                                       ? named_partitions(given, clusters, releases)
                                       : automatic_partitions(strategy, releases, err);
    AUTO_JSON json_t *ends = json_array();
    const char *usual = str_or(json_str(strategy, "maxUnavailable"), "100%");
    size_t i, most = 0, width = 0;
    if (!partitions ||
        !read_share(strategy, "maxUnavailable", usual, json_array_size(releases), &most, err))
        return false;
    const json_t *partition;
    json_array_foreach (partitions, i, partition) {
        const json_t *members = json_at(partition, "members");
        if (!read_share(partition, "maxUnavailable", usual, json_array_size(members), &width,
                        err) ||
            !add_partition(members, MIN(width, most), ends, err))
            return err_input(err, "partitions[%zu].%s", i, err->text);
    }
    return true;
}
