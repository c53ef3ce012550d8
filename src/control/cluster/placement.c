#include "control/cluster/placement.h"

#include "control/cluster/cluster.h"

#define ANNOTATION_SHARD "convoy.kumodo.io/shard"

static size_t shard_by_hash(const Controller *controller, const char *text)
{
    Digest spread = digest_of_text(text);
    spread.hex[8] = '\0';
    return strtoul(spread.hex, NULL, 16) % controller->shard_count;
}

/* Releases hand objects over in memory, so Clusters that stand for one API server stay together. */
static size_t wanted_shard(const Controller *controller, const json_t *cluster, size_t present)
{
    int64_t chosen;
    if (str_to_int(str_or(json_annotation(cluster, ANNOTATION_SHARD), ""), &chosen) && chosen >= 0)
        return (size_t)chosen % controller->shard_count;
    if (!str_eq(json_str(cluster, "spec.connectionMode"), "agentless"))
        return 0;
    const char *server = json_str(cluster, "status.serverDigest");
    return server ? shard_by_hash(controller, server) : present;
}

Placement placement_of(const Controller *controller, const json_t *cluster)
{
    if (controller->shard_count < 2 || !cluster)
        return (Placement){.settled = true};
    size_t stored = (size_t)json_int(cluster, "status.shard.number", -1);
    bool placed = stored < controller->shard_count &&
                  json_int(cluster, "status.shard.of", 0) == (int64_t)controller->shard_count;
    size_t shard = placed ? stored : shard_by_hash(controller, json_text(cluster, "metadata.uid"));
    size_t wanted = wanted_shard(controller, cluster, shard);
    return (Placement){shard, wanted, placed && wanted == shard};
}

size_t shard_of_cluster(const Controller *controller, const char *key)
{
    const Cluster *cluster = key ? cluster_find(controller, key) : NULL;
    return cluster ? cluster->placement.shard : 0;
}

size_t shard_of_cluster_users(const Controller *controller, const char *key)
{
    const Cluster *cluster = key ? cluster_find(controller, key) : NULL;
    return !cluster ? 0 : cluster->placement.settled ? cluster->placement.shard : NO_SHARD;
}

bool placement_write(Controller *controller, const json_t *cluster, const char *server,
                     json_t *status)
{
    if (controller->shard_count < 2)
        return true;
    const char *known = json_str(cluster, "status.serverDigest");
    json_set_text(status, "serverDigest", str_or(server, known));
    Placement placement = placement_of(controller, cluster);
    bool may_place = shards_are_settled(controller) && str_eq(str_or(server, known), known);
    if (!placement.settled && may_place)
        json_object_set_new(status, "shard",
                            json_pack("{s:I,s:I}", "number", (json_int_t)placement.wanted, "of",
                                      (json_int_t)controller->shard_count));
    else
        json_object_set(status, "shard", json_at(cluster, "status.shard"));
    return placement.settled || may_place;
}
