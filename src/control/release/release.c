/* One reconcile of a Release, by its phase. */
#include "control/release/release.h"

#include "base/log.h"
#include "control/cluster/cluster.h"
#include "control/cluster/placement.h"
#include "control/release/context.h"
#include "io/loop.h"

#include <event2/event.h>

/* A fetch that is quicker than this is not worth a status of its own. */
#define QUIET_FOR SECOND
/* After a start, all sources are listed at once. */
#define QUIET_AT_START (10 * SECOND)
#define RETRY_AFTER (5 * SECOND)
/* Timers run on the steady clock, which does not follow the wall clock when that is set. */
#define LONGEST_SLEEP (10 * MINUTE)
/* Over all clusters; each has its own limit. */
enum { MOST_AT_ONCE = 256 };

static Millis retry_soon(const Err *err)
{
    if (err->kind != ERR_CANCELLED)
        log_warn("%s", err->text);
    return clock_now() + SECOND;
}

static Gate remove_objects(Pass *pass)
{
    Release *release = pass->release;
    Inventory *inventory = release->link.inventory;
    Err err;
    Gate gate;
    /* The inventory says where its objects are, and whether they are still its own. */
    bool loaded = inventory_load(inventory, &err);
    ReleasePhase phase = release_find_phase(pass, &gate);
    if (phase == RELEASE_DELETED)
        return gate;
    if (!loaded || (phase == RELEASE_ORPHANING && !inventory_disown(inventory, &err)))
        return gate_wait(REASON_CLUSTER_ERROR, clock_now() + RETRY_AFTER, "%s", err.text);
    if (phase != RELEASE_DELETING)
        return gate;
    gate = release_remove(pass);
    /* A namespace takes its accounts' rights with it, and then waits for its Releases to go. */
    if (gate.answer != GATE_STOP || !release->link.user ||
        !inventory_namespace_is_ending(inventory))
        return gate;
    log_warn("Release %s goes with its namespace, and leaves what it could not delete: %s",
             release->managed.key, gate.message);
    return gate_go();
}

static Millis finalize(Pass *pass, ReleasePhase phase)
{
    Release *release = pass->release;
    Gate gate =
        phase == RELEASE_DELETED || release->summary.removed ? gate_go() : remove_objects(pass);
    release_drop_syncs(release);
    release_flush_notes(pass);
    if (reason_is_about(gate.reason, TOPIC_TIME))
        message_format(gate.message, "%s; it is being deleted, and its objects go then",
                       gate.message);
    if (gate.answer != GATE_GO)
        return release_publish(pass, &gate);
    if (!release->summary.removed)
        log_info("Release %s is deleted", release->managed.key);
    summary_note_removed(release);
    Err err;
    return managed_set_finalizer(&release->managed, pass->object, false, &err) ? NEVER
                                                                               : retry_soon(&err);
}

/* The time until which a wait for the source is kept quiet, or 0. */
static Millis quiet_until(const Pass *pass, const Gate *gate)
{
    const Release *release = pass->release;
    bool restarted =
        !release->runs.current && !release->runs.resumed &&
        !sync_request_open(&release->state, pass->object) &&
        json_int(pass->object, "status.observedGeneration", 0) == release->spec.generation;
    Millis left =
        release->freshness.changed_at + (restarted ? QUIET_AT_START : QUIET_FOR) - clock_steady();
    return str_eq(gate->reason, REASON_WAITING_FOR_SOURCE) && left > 0 ? clock_now() + left : 0;
}

static Gate make_newest(Pass *pass, ReleasePhase phase)
{
    Release *release = pass->release;
    if (phase != RELEASE_PINNED)
        release_unpin(release);
    Gate gate = release_updates_place(release, pass->object);
    release_updates_choose(pass);
    if (phase == RELEASE_PINNED)
        return release_pin(pass);
    if (gate.answer == GATE_GO)
        return release_render(pass);
    release_give_up_render(release);
    const char *request = sync_request_open(&release->state, pass->object);
    if (gate.answer == GATE_STOP && request)
        sync_request_end(&release->state, request);
    return gate;
}

static Millis conclude(Pass *pass, const Gate *gate)
{
    Release *release = pass->release;
    Millis look_again = release_publish(pass, gate), due = NEVER;
    Millis placed = summary_end_placing(release);
    release_flush_notes(pass);
    Fingerprint content;
    if (member_needs_fingerprint(&release->state, gate) &&
        release_fingerprint(pass, &content, &due)) {
        member_compare(&release->state, &content);
        look_again = release_publish(pass, gate);
    }
    return MIN(look_again, MIN(due, placed));
}

static Millis reconcile(Pass *pass)
{
    Release *release = pass->release;
    Gate gate;
    Err err;
    release->updates.phase = UPDATES_UNREAD;
    release_catch_up(release);
    release_follow_context(pass);
    ReleasePhase phase = release_find_phase(pass, &gate);
    if (release->managed.deleting)
        return finalize(pass, phase);
    if (phase == RELEASE_BLOCKED) {
        if (str_eq(gate.reason, REASON_NOT_ALLOWED) || str_eq(gate.reason, REASON_NOT_TRANSLATED))
            release_drop_syncs(release);
        release_give_up_render(release);
        if (reason_has(gate.reason, CUT_OFF))
            gate.look_again = release_bind_request(pass);
        return conclude(pass, &gate);
    }
    gate = make_newest(pass, phase);
    Millis quiet = quiet_until(pass, &gate);
    if (quiet)
        return quiet;
    if (!managed_set_finalizer(&release->managed, pass->object, true, &err))
        return retry_soon(&err);
    gate = release_drive(pass, gate);
    release_updates_choose(pass);
    release_note_source_state(release);
    return conclude(pass, &gate);
}

static Millis release_reconcile(Managed *managed, json_t *object)
{
    Release *release = (Release *)managed;
    Link *link = &release->link;
    const Cluster *cluster = cluster_find(managed->controller, release->spec.cluster.key);
    if (cluster && cluster_is_untried(cluster)) {
        slot_request_cancel(&link->slot);
        return NEVER; /* its check wakes us */
    }
    /* Without a way to its cluster it still has its inventory, which is kept in ours. */
    Connection *connection = connection_ref(cluster && cluster->connection ? cluster->connection
                                            : link->connection ?: own_connection(managed->controller));
    Millis look_again = NEVER;
    if (connection_enter(connection, managed, release->spec.source.key, &link->slot)) {
        release_open(release, object, connection);
        CLEANUP(pass_clear) Pass pass = {release, .object = object};
        Err err;
        pass.invalid = pass_read_settings(&pass, managed->controller, &err) ? NULL : err.text;
        look_again = reconcile(&pass);
        inventory_rest(link->inventory);
        connection_leave(connection);
    }
    connection_unref(connection);
    return look_again == NEVER ? NEVER : MIN(look_again, clock_now() + LONGEST_SLEEP);
}

static void release_clear(Managed *managed)
{
    Release *release = (Release *)managed;
    neighbours_leave(release);
    summary_clear(release);
    readers_remove(release);
    basis_free(&release->basis);
    release_stop_measuring(release);
    slot_request_cancel(&release->link.slot);
    release_close(release);
    release_unpin(release);
    release_spec_clear(&release->spec);
    release_state_clear(&release->state);
    release_render_clear(&release->render);
    release_updates_clear(&release->updates);
    json_decref(release->outbox.notes);
    free(release->told);
}

static size_t release_shard(const Managed *managed)
{
    return shard_of_cluster_users(managed->controller,
                                  ((const Release *)managed)->spec.cluster.key);
}

/* The last holder may have deployed a commit that this replica has yet to hear of. */
static void releases_reassigned(Reconciler *kind, bool gained)
{
    if (gained)
        sources_forget(kind->controller);
}

static void release_seen(Managed *managed, const json_t *object)
{
    release_updates_seen(managed, object);
    release_read_progress((Release *)managed, object);
    /* Its status is all that tells of another replica's Release. */
    if (managed->foreign &&
        (((Release *)managed)->summary.followers.count || json_at(object, "status.approval")))
        summary_announce((Release *)managed);
}

static void releases_close(Reconciler *kind)
{
    Releases *shared = kind->shared;
    json_decref(shared->awaited);
    json_decref(shared->readers);
    map_free(&shared->neighbours);
    backlog_free(shared->backlog);
    event_free(shared->rest_timer);
}

const KindOps release_ops = {.resource = &resource_releases,
                             .size = sizeof(Release),
                             .shared_size = sizeof(Releases),
                             .workers = MOST_AT_ONCE,
                             .open = releases_open,
                             .close = releases_close,
                             .reassigned = releases_reassigned,
                             .notice = release_notice,
                             .changed = release_changed,
                             .seen = release_seen,
                             .shard = release_shard,
                             .reconcile = release_reconcile,
                             .clear = release_clear};
