/* Release: drives the sync engine from a spec, for as long as the object exists. */
#include "control/release/release.h"

#include "api/names.h"
#include "base/log.h"
#include "control/cluster/cluster.h"
#include "control/fleet/fleet.h"
#include "control/runtime/publish.h"
#include "control/runtime/tenants.h"
#include "io/loop.h"

/* A fetch that is quicker than this is not worth a status of its own. */
#define QUIET_FOR SECOND
/* After a start, all sources are listed at once. */
#define QUIET_AT_START (10 * SECOND)
/* Over all clusters; each has its own limit. */
enum { MOST_AT_ONCE = 256 };

static WaveRule wave_rule_of(const json_t *object)
{
    const json_t *wave = json_at(object, "spec.syncPolicy.waveStrategy");
    WaveRule rule = {.number = (int32_t)json_int(wave, "wave", 0)};
    Err err; /* the schema has checked these */
    if (json_str(wave, "strategy"))
        wave_strategy_parse(json_str(wave, "strategy"), &rule.strategy, &err);
    duration_at(wave, "timeout", NEVER, &rule.timeout, &err);
    return rule;
}

static void read_owner(Release *release, const json_t *object)
{
    fleet_note_member(release, true);
    const json_t *owner =
        json_find(json_at(object, "metadata.ownerReferences"), "kind", resource_fleets.kind);
    if (!str_starts(json_str(owner, "apiVersion"), resource_fleets.group))
        owner = NULL;
    free(release->fleet_key);
    release->fleet_key = owner ? reference_key(object, owner) : NULL;
    str_assign(&release->fleet_uid, json_str(owner, "uid"));
    release->fleet_spec = digest_parse(json_annotation(object, ANNOTATION_FLEET_SPEC));
    fleet_note_member(release, true);
}

static void release_changed(Managed *managed, const json_t *object)
{
    Release *release = (Release *)managed;
    Releases *shared = managed->reconciler->shared;
    shared->ordered -= release->wave.number != 0;
    release->wave = wave_rule_of(object);
    shared->ordered += release->wave.number != 0;
    if (!release->deleting)
        release->deleting_since = clock_steady();
    release->deleting = !object || json_str(object, "metadata.deletionTimestamp");
    peers_wake_followers(release);
    read_owner(release, object);
    Cluster *cluster =
        release->cluster.key ? cluster_find(managed->controller, release->cluster.key) : NULL;
    if (cluster && cluster->deleting)
        managed_wake(&cluster->managed);
    if (!object)
        return;

    release->measure.watched_since = release->measure.watched_since ?: clock_now();
    release->paused = json_bool(object, "spec.paused", false);
    release_read_override(release, object);
    int64_t generation = json_int(object, "metadata.generation", 0);
    if (generation != release->generation) {
        const char *type = json_text(object, "spec.source.type");
        AUTO_FREE char *cluster_key = reference_key(object, json_at(object, "spec.clusterRef"));
        AUTO_FREE char *source_key =
            reference_key(object, json_object_get(json_at(object, "spec.source"), type));
        release->source_kind = source_kind_named(type);
        reference_set(&release->cluster, managed, managed->controller->clusters, cluster_key);
        reference_set(&release->source, managed,
                      sources_of_kind(managed->controller, release->source_kind), source_key);
        release->generation = generation;
        release->ticket = 0;
        if (generation != json_int(object, "status.observedGeneration", 0))
            release_want_listing(release);
        release_note_change(release);
    }
    const char *request = json_annotation(object, ANNOTATION_SYNC_REQUESTED);
    if (request && !str_eq(request, release->request) &&
        !str_eq(request, json_str(object, "status.lastHandledSyncAt"))) {
        release->request_open = true;
        release_want_listing(release);
        release_note_change(release);
    }
    str_assign(&release->request, request);
}

static Millis retry_soon(const Err *err)
{
    if (err->kind != ERR_CANCELLED)
        log_warn("%s", err->text);
    return clock_now() + SECOND;
}

static void drop_syncs(Release *release)
{
    sync_free(TAKE(release->next));
    release_drop_rollback(release);
    sync_free(TAKE(release->current));
}

static void close_inventory(Release *release)
{
    drop_syncs(release);
    sync_free(TAKE(release->removal));
    if (!release->inventory)
        return;
    inventory_close(TAKE(release->inventory));
    connection_release_target(release->connection, release->user);
    connection_unref(TAKE(release->connection));
}

/* All that it has seen was seen with one identity, so another begins afresh. */
void release_open(Release *release, const json_t *object, Connection *connection)
{
    Controller *controller = release->managed.controller;
    AUTO_FREE char *user = tenant_user(controller, object);
    if (release->connection == connection && str_eq(user, release->user))
        return;
    connection_ref(connection);
    close_inventory(release);
    release->connection = connection;
    str_assign(&release->user, user);
    release->target = connection_acquire_target(connection, user);
    release->inventory = inventory_open(release->target, json_text(object, "metadata.namespace"),
                                        json_text(object, "metadata.name"));
    inventory_belongs_to_release(release->inventory);
    release->stored_tried = false;
    release->inputs = (Digest){""};
    release->must_render = true;
}

static Gate denied_gate(const Managed *referent, const char *field, const char *namespace)
{
    return gate_stop(REASON_NOT_ALLOWED,
                     "%s: %s %s does not list namespace %s in spec.allowedNamespaces", field,
                     referent->reconciler->ops->resource->kind, referent->key, namespace);
}

static Gate references_gate(Release *release, const json_t *object)
{
    const char *namespace = json_text(object, "metadata.namespace");
    const Managed *cluster =
        map_get(&release->managed.controller->clusters->objects, release->cluster.key);
    const Managed *source = (const Managed *)release_source(release);
    release->cluster_denied = cluster && !reference_is_allowed(cluster, namespace);
    release->source_denied = source && !reference_is_allowed(source, namespace);
    if (release->cluster_denied)
        return denied_gate(cluster, "spec.clusterRef", namespace);
    if (release->source_denied)
        return denied_gate(source, "spec.source", namespace);
    return gate_go();
}

static Gate cluster_gate(const Release *release, const Cluster *cluster)
{
    if (!cluster)
        return gate_wait(REASON_WAITING_FOR_CLUSTER, NEVER,
                         "spec.clusterRef: Cluster %s does not exist", release->cluster.key);
    return cluster->reachable
               ? gate_go()
               : gate_wait(REASON_WAITING_FOR_CLUSTER, NEVER, "waits for Cluster %s: %s",
                           release->cluster.key, cluster->trouble);
}

/* A namespace takes its accounts' rights with it, and then waits for its Releases to go. */
static bool has_lost_its_account(const Pass *pass, const Gate *removal)
{
    return pass->release->user && removal->answer == GATE_STOP &&
           inventory_namespace_is_ending(pass->release->inventory);
}

/* Whether its objects stay where they are. */
static bool lets_go(const Pass *pass, bool reachable)
{
    const Cluster *cluster =
        cluster_find(pass->release->managed.controller, pass->release->cluster.key);
    const json_t *policy = json_at(pass->object, "spec.deletionPolicy");
    if (json_bool(policy, "keepWorkloads", false) || (cluster && cluster->keeps_workloads))
        return true;
    return !reachable && (!json_bool(policy, "blockOnClusterUnreachable", true) ||
                          (cluster && cluster->abandons));
}

static Millis finalize(const Pass *pass, Gate way_there)
{
    Release *release = pass->release;
    bool reachable = way_there.answer == GATE_GO;
    Gate gate = gate_go();
    Err err;
    if (release->removed || !object_has_finalizer(pass->object)) {
        /* Without the finalizer it has deployed nothing, or a person has let go of it. */
    } else if (!inventory_load(release->inventory, &err)) {
        gate = gate_wait(REASON_CLUSTER_ERROR, clock_now() + 5 * SECOND, "%s", err.text);
    } else if (lets_go(pass, reachable) || inventory_is_disowned(release->inventory)) {
        if (!inventory_disown(release->inventory, &err))
            gate = gate_wait(REASON_CLUSTER_ERROR, clock_now() + 5 * SECOND, "%s", err.text);
    } else if (!reachable) {
        gate = gate_wait(way_there.reason, NEVER,
                         "%s; to let go of its objects, set "
                         "deletionPolicy.blockOnClusterUnreachable to false",
                         way_there.message);
    } else {
        gate = release_remove(pass);
        if (!cluster_find(release->managed.controller, release->cluster.key) &&
            inventory_is_elsewhere(release->inventory))
            return finalize(pass, cluster_gate(release, NULL));
    }
    if (has_lost_its_account(pass, &gate)) {
        log_warn("Release %s goes with its namespace, and leaves what it could not delete: %s",
                 release->managed.key, gate.message);
        gate = gate_go();
    }
    drop_syncs(release);
    release_flush_notes(release, pass->object);
    if (gate.answer != GATE_GO)
        return release_publish(release, pass->object, pass->settings, &gate);
    if (!release->removed)
        log_info("Release %s is deleted", release->managed.key);
    release->removed = true;
    peers_wake_followers(release);
    return managed_set_finalizer(&release->managed, pass->object, false, &err) ? NEVER
                                                                               : retry_soon(&err);
}

/* The time until which a wait for the source is kept quiet, or 0. */
static Millis quiet_until(const Release *release, const json_t *object, const Gate *gate)
{
    bool restarted = !release->current && !release->stored_tried && !release->request_open &&
                     json_int(object, "status.observedGeneration", 0) == release->generation;
    Millis left = release->changed_at + (restarted ? QUIET_AT_START : QUIET_FOR) - clock_steady();
    return str_eq(gate->reason, REASON_WAITING_FOR_SOURCE) && left > 0 ? clock_now() + left : 0;
}

static Gate make_newest(const Pass *pass)
{
    Release *release = pass->release;
    Gate gate = release_updates_place(release, pass->object);
    release_updates_choose(pass);
    if (json_at(pass->object, "pin"))
        return release_pin(pass);
    if (gate.answer == GATE_GO)
        return release_render(release, pass->object, pass->settings);
    release_give_up_render(release);
    if (gate.answer == GATE_STOP && release->request_open) {
        release->request_open = false;
        str_assign(&release->request_handled, release->request);
    }
    return gate;
}

static Millis reconcile(Release *release, json_t *object, Gate way_there)
{
    Managed *managed = &release->managed;
    release->opens_at = NEVER;
    release->updates.phase = UPDATES_UNREAD;
    release_note_awaited(release, NULL);
    release->automatic = json_bool(object, "spec.syncPolicy.automatic", true);
    CLEANUP(release_settings_clear) ReleaseSettings settings = {0};
    Pass pass = {release, object, &settings};
    Err err;
    bool valid = release_settings_read(managed->controller, object, &settings, &err);
    Gate gate = references_gate(release, object);
    if (release->deleting)
        return finalize(&pass, way_there);

    if (gate.answer == GATE_GO)
        gate = way_there;
    if (gate.answer == GATE_GO && !valid)
        gate = gate_stop(REASON_INVALID, "%s", err.text);
    if (gate.answer != GATE_GO) {
        if (release->cluster_denied || release->source_denied)
            drop_syncs(release);
        release->stored_tried = false;
        release_give_up_render(release);
        return release_publish(release, object, &settings, &gate);
    }
    if (release->pinned && !json_at(object, "pin")) {
        free(TAKE(release->pinned));
        sync_free(TAKE(release->next));
        release->must_render = true;
    }
    gate = make_newest(&pass);
    Millis quiet = quiet_until(release, object, &gate);
    if (quiet)
        return quiet;
    if (!managed_set_finalizer(managed, object, true, &err))
        return retry_soon(&err);
    gate = release_drive(&pass, gate);
    release_updates_choose(&pass);
    const Source *source = release_source(release);
    release->source_was_down = source && source->failure;
    Millis look_again = release_publish(release, object, &settings, &gate);
    release_flush_notes(release, object);
    return look_again;
}

static Millis release_reconcile(Managed *managed, json_t *object)
{
    Release *release = (Release *)managed;
    Controller *controller = managed->controller;
    const Cluster *cluster = cluster_find(controller, release->cluster.key);
    if (cluster && cluster_is_untried(cluster)) {
        slot_request_cancel(&release->slot_request);
        return NEVER; /* its check wakes us */
    }
    /* Without a way to its cluster it still has its inventory, which is kept in ours. */
    Connection *connection = connection_ref(cluster && cluster->connection ? cluster->connection
                                            : release->connection          ? release->connection
                                                                  : own_connection(controller));
    /* What it deployed here can be deleted without the Cluster; the inventory knows if it did. */
    bool needless = !cluster && release->deleting && connection == own_connection(controller);
    Gate way_there = needless ? gate_go() : cluster_gate(release, cluster);
    Millis look_again = NEVER;
    if (connection_enter(connection, managed, release->source.key, &release->slot_request)) {
        release_open(release, object, connection);
        look_again = reconcile(release, object, way_there);
        connection_leave(connection);
    }
    connection_unref(connection);
    return look_again;
}

static void release_clear(Managed *managed)
{
    Release *release = (Release *)managed;
    peers_wake_followers(release);
    release_stop_measuring(release);
    slot_request_cancel(&release->slot_request);
    close_inventory(release);
    char *texts[] = {release->fleet_key,       release->fleet_uid,        release->override,
                     release->override_token,  release->awaited_key,      release->user,
                     release->pinned,          release->rollback_handled, release->request,
                     release->request_handled, release->revision,         release->revision_id,
                     release->broken_by,       release->standing.trouble};
    for (size_t i = 0; i < COUNT(texts); i++)
        free(texts[i]);
    reference_clear(&release->cluster);
    reference_clear(&release->source);
    free(release->render_failure);
    release_updates_clear(&release->updates);
    json_decref(release->notes);
}

static size_t release_shard(const Managed *managed)
{
    return shard_of_cluster_users(managed->controller, ((const Release *)managed)->cluster.key);
}

/* The last holder may have deployed a commit that this replica has yet to hear of. */
static void releases_reassigned(Reconciler *kind, bool gained)
{
    if (gained)
        sources_forget(kind->controller);
}

const KindOps release_ops = {.resource = &resource_releases,
                             .size = sizeof(Release),
                             .shared_size = sizeof(Releases),
                             .workers = MOST_AT_ONCE,
                             .open = releases_open,
                             .reassigned = releases_reassigned,
                             .notice = release_notice,
                             .changed = release_changed,
                             .seen = release_updates_seen,
                             .shard = release_shard,
                             .reconcile = release_reconcile,
                             .clear = release_clear};
