/* The two calls of the protocol. */
#include "nodes/fleetlock/parts.h"

#include "base/log.h"
#include "io/loop.h"
#include "io/zones.h"
#include "nodes/fleetlock/identity.h"

typedef struct {
    FleetLock *lock;
    const char *id;
    LockGroup group;
    bool known;          /* the group is in the configuration */
    const json_t *nodes; /* NULL until they are needed */
    bool needs_nodes;
    char ticket[17];
    Gate gate;
} Call;

static Gate cluster_failure(const Err *err)
{
    if (err->kind != ERR_CANCELLED)
        log_warn("%s", err->text);
    return gate_wait(REASON_CLUSTER_ERROR, NEVER, "%s", err->text);
}

static Gate reboots_allowed(const Call *call, const json_t *semaphore)
{
    /* The mistake may be in a freeze. */
    if (*call->lock->config_fault)
        return gate_stop(REASON_INVALID, "the server's configuration is invalid: %s",
                         call->lock->config_fault);
    if (!call->known)
        return gate_stop(REASON_UNKNOWN_GROUP, "the server has no group %s", call->group.name);
    return semaphore_time_gate(semaphore, &call->group, zone_load, clock_now());
}

static void take(void *context, json_t *semaphore)
{
    Call *call = context;
    call->gate = gate_go();
    call->needs_nodes = false;
    if (semaphore_holder(semaphore, "id", call->id))
        return;
    call->gate = reboots_allowed(call, semaphore);
    if (call->gate.answer == GATE_GO)
        call->gate = semaphore_room_gate(semaphore, &call->group, call->id, clock_now());
    call->needs_nodes = call->gate.answer == GATE_GO && call->group.drain && !call->nodes;
    if (call->gate.answer != GATE_GO || call->needs_nodes)
        return;
    Err err;
    const json_t *node = call->group.drain ? lock_find_node(call->nodes, call->id, &err) : NULL;
    if (call->group.drain && !node) {
        call->gate = gate_stop(REASON_UNKNOWN_NODE, "%s", err.text);
        return;
    }
    random_hex(call->ticket, sizeof call->ticket - 1);
    json_object_set_new(semaphore, "slots", json_integer(call->group.slots));
    semaphore_take(semaphore, call->id, json_str(node, "metadata.name"), call->ticket, clock_now());
}

/* The client's holder, old or new. If there is none, call->gate says why. */
static json_t *hold_slot(Call *call)
{
    Err err;
    LockStore *store = &call->lock->store;
    AUTO_JSON json_t *nodes = NULL,
                     *semaphore = lock_change(store, call->group.name, take, call, &err);
    if (semaphore && call->needs_nodes) {
        json_decref(TAKE(semaphore));
        call->nodes = nodes = fleetlock_nodes(call->lock, &err);
        semaphore = nodes ? lock_change(store, call->group.name, take, call, &err) : NULL;
        call->nodes = NULL;
    }
    if (!semaphore)
        call->gate = cluster_failure(&err);
    return json_incref(semaphore_holder(semaphore, "id", call->id));
}

static void grant(void *context, json_t *semaphore)
{
    Call *call = context;
    json_t *holder = semaphore_holder(semaphore, "ticket", call->ticket);
    call->gate = holder_is(holder, HOLDER_GRANTED) ? gate_go() : reboots_allowed(call, semaphore);
    if (!holder && call->gate.answer == GATE_GO)
        call->gate = gate_wait(REASON_DRAIN_FAILED, NEVER, "its slot was freed during the drain");
    if (call->gate.answer != GATE_GO)
        return;
    json_set_text(holder, "state", HOLDER_GRANTED);
    json_object_del(holder, "waitingFor");
}

static Gate drain_and_grant(Call *call, const json_t *holder)
{
    FleetLock *lock = call->lock;
    const char *group = call->group.name;
    Gate drained = lock_worker_await(lock_worker_for(lock, group, holder), lock->settings.hold);
    if (drained.answer != GATE_GO)
        return drained;
    /* A freeze may have come while the Node was drained. */
    AUTO_JSON json_t *config = fleetlock_config(lock);
    call->known = lock_config_group(config, group, &call->group);
    snprintf(call->ticket, sizeof call->ticket, "%s", json_text(holder, "ticket"));
    Err err;
    AUTO_JSON json_t *semaphore = lock_change(&lock->store, group, grant, call, &err);
    return semaphore ? call->gate : cluster_failure(&err);
}

/* It has rebooted once on this slot, and another reboot passes every gate again. While reboots are
 * held it keeps the slot, or its update would move on though its Node is not Ready. */
static Gate free_for_another_reboot(const Call *call, const json_t *holder)
{
    FleetLock *lock = call->lock;
    Err err;
    AUTO_JSON json_t *semaphore = lock_change(&lock->store, call->group.name, NULL, NULL, &err);
    Gate gate = semaphore ? reboots_allowed(call, semaphore) : cluster_failure(&err);
    if (gate.answer == GATE_GO &&
        !lock_release(&lock->store, lock->drainer, call->group.name, holder, &err))
        return cluster_failure(&err);
    return gate;
}

static const char *client_name(const json_t *holder)
{
    return str_or(json_str(holder, "node"), json_text(holder, "id"));
}

Gate fleetlock_pre_reboot(FleetLock *lock, const char *group, const char *id)
{
    AUTO_JSON json_t *config = fleetlock_config(lock);
    Call call = {.lock = lock, .id = id};
    call.known = lock_config_group(config, group, &call.group);
    AUTO_JSON json_t *holder = hold_slot(&call);
    if (holder_is(holder, HOLDER_RETURNING)) {
        Gate freed = free_for_another_reboot(&call, holder);
        if (freed.answer != GATE_GO)
            return freed;
        json_decref(holder);
        holder = hold_slot(&call);
    }
    if (!holder)
        return call.gate;
    Gate gate = holder_is(holder, HOLDER_GRANTED) ? gate_go() : drain_and_grant(&call, holder);
    if (gate.answer == GATE_GO)
        log_info("group %s: %s may reboot", group, client_name(holder));
    return gate;
}

static void mark_returning(void *ticket, json_t *semaphore)
{
    json_t *holder = semaphore_holder(semaphore, "ticket", ticket);
    if (!holder)
        return;
    json_set_text(holder, "state", HOLDER_RETURNING);
    json_set_text(holder, "waitingFor", "its Node to be Ready");
}

Gate fleetlock_steady_state(FleetLock *lock, const char *group, const char *id)
{
    Err err;
    AUTO_JSON json_t *semaphore = lock_change(&lock->store, group, NULL, NULL, &err);
    const json_t *holder = semaphore_holder(semaphore, "id", id);
    if (!holder)
        return semaphore ? gate_go() : cluster_failure(&err);
    const char *node = json_str(holder, "node");
    bool rebooted = node && !holder_is(holder, HOLDER_DRAINING);
    AUTO_JSON json_t *nodes = rebooted ? fleetlock_nodes(lock, &err) : json_array();
    if (!nodes)
        return cluster_failure(&err);
    /* Zincati reports before the kubelet is up, and an update that breaks the kubelet must not move
     * on to the next machine. An error here would cost five minutes, so the keeper takes over. */
    if (fleetlock_node_is_away(nodes, node)) {
        AUTO_JSON json_t *marked = lock_change(&lock->store, group, mark_returning,
                                               (void *)json_text(holder, "ticket"), &err);
        return marked ? gate_go() : cluster_failure(&err);
    }
    if (!lock_release(&lock->store, lock->drainer, group, holder, &err))
        return cluster_failure(&err);
    log_info("group %s: %s is steady, and its slot is free", group, client_name(holder));
    return gate_go();
}
