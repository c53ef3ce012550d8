#include "control/runtime/shards.h"

#include "api/names.h"
#include "control/cluster/cluster.h"
#include "control/fleet/fleet.h"
#include "io/loop.h"

#include <event2/event.h>

#define ANNOTATION_SHARD "convoy.kumodo.io/shard"
#define NO_SHARD SIZE_MAX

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

size_t release_shard(const Tracked *release)
{
    const char *key = ((const Release *)release)->cluster_key;
    const Cluster *cluster = key ? cluster_find(release->controller, key) : NULL;
    return !cluster ? 0 : cluster->placement.settled ? cluster->placement.shard : NO_SHARD;
}

bool controller_holds(const Controller *controller, size_t shard)
{
    return controller->shard_count == 0 || (shard != NO_SHARD && controller->held & SHARD(shard));
}

bool controller_stands_by(const Controller *controller)
{
    return controller->shard_count > 0 && !controller->held;
}

/* The last holder may have deployed a commit that this replica has yet to hear of. */
static void forget_listings(const Controller *controller)
{
    const Reconciler *kinds[] = {controller->git_repositories, controller->helm_registries,
                                 controller->oci_registries};
    for (size_t i = 0; i < COUNT(kinds); i++)
        MAP_EACH (&kinds[i]->objects, slot)
            source_forget(slot->value);
}

static void shards_reassign(Controller *controller)
{
    if (controller->shard_count == 0)
        return;
    KindSlot kinds[KIND_COUNT];
    controller_kinds(controller, kinds);
    for (size_t i = 0; i < KIND_COUNT; i++)
        if (reconciler_reassign(*kinds[i].slot) && kinds[i].ops == &release_ops)
            forget_listings(controller);
    MAP_EACH (&controller->fleets->objects, slot)
        fleets_note_change(controller, slot->key);
}

static void on_move(evutil_socket_t fd, short what, void *controller)
{
    (void)fd, (void)what;
    shards_reassign(controller);
}

void shards_note_move(Controller *controller)
{
    if (controller->move_timer && !evtimer_pending(controller->move_timer, NULL))
        loop_set_timer(controller->move_timer, 0);
}

static void hold(void *context, ShardSet shards)
{
    Controller *controller = context;
    controller->held = shards;
    shards_reassign(controller);
    if (controller->leading && !(shards & SHARD(0)))
        task_cancel(controller->leading);
    signal_notify(&controller->held_changed);
}

static bool is_winding_down(void *context)
{
    Controller *controller = context;
    KindSlot kinds[KIND_COUNT];
    controller_kinds(controller, kinds);
    for (size_t i = 0; i < KIND_COUNT; i++)
        if (queue_is_cancelling((*kinds[i].slot)->queue))
            return true;
    return controller->leading && !controller_holds(controller, 0);
}

bool placement_write(Controller *controller, const json_t *cluster, const char *server,
                     json_t *status)
{
    if (controller->shard_count < 2)
        return true;
    const char *known = json_str(cluster, "status.serverDigest");
    json_set_text(status, "serverDigest", str_or(server, known));
    Placement placement = placement_of(controller, cluster);
    bool may_place = !evtimer_pending(controller->move_timer, NULL) &&
                     !is_winding_down(controller) && str_eq(str_or(server, known), known);
    if (!placement.settled && may_place)
        json_object_set_new(status, "shard",
                            json_pack("{s:I,s:I}", "number", (json_int_t)placement.wanted, "of",
                                      (json_int_t)controller->shard_count));
    else
        json_object_set(status, "shard", json_at(cluster, "status.shard"));
    return placement.settled || may_place;
}

bool shards_open(Controller *controller, const ControllerOptions *options, Err *err)
{
    if (controller->shard_count == 0)
        return true;
    controller->move_timer = evtimer_new(loop_base(), on_move, controller);
    controller->leases = leases_open(controller->kube, &options->election,
                                     &(LeaseHandlers){controller, hold, is_winding_down}, err);
    return controller->leases != NULL;
}

void shards_close(Controller *controller)
{
    leases_close(TAKE(controller->leases));
    if (controller->move_timer)
        event_free(TAKE(controller->move_timer));
}
